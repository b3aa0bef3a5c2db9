import sys
from pathlib import Path

import openpyxl
import pytest

from prostaflow.errors import UserError
from prostaflow.pipeline.loading import load_study
from prostaflow.study.paths import case_folder
from support import command, write_study

OURS = {"cases": "ours/cases.csv", "labels": {"pz": 1, "cg": 2}}


def model(**settings):
    return {"models": {"m": {"recipe": "compact"} | settings}}


def setup(**keys):
    return {"setups": {"cv": {"train": ["ours"], "test": ["ours"]} | keys}}


def cohort(**keys):
    return {"cohorts": {"ours": OURS | keys}}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"fold": 3}, "unknown key `fold`. Did you mean `folds`"),
        ({"folds": 7}, "folds: 7 folds need as many patients, but cohort `ours` has 6"),
        ({"folds": 1}, "folds: .*greater than or equal to 2"),
        ({"task": "lesions"}, "task: .*'cascade' or 'regions'"),
        ({"name": "../up"}, "name: .*names a folder"),
        ({"models": {}}, "models: "),
        ({"models": {"m": "compact"}}, "models.m: expected keys"),
        ({"models": {"a b": {"recipe": "compact"}}}, "models.a b: .*names a folder"),
        ({"models": {"m": {"recipe": "compact"}, "M": {"recipe": "compact"}}}, "upper and lower case"),
        ({"store": "results/s/store"}, "store: .* is inside results/s"),
        ({"paper": "znet2019"}, "paper: `znet2019` needs `task: gland`"),
        ({"patients_per_fold": 6}, "no patient in fold 1"),
        (model(recipe="unet"), "models.m.recipe: no recipe is named `unet`"),
        (model(epoch=3), "models.m: unknown key `epoch`. Did you mean `epochs`"),
        (model(epochs=0), "models.m.epochs: "),
        (model(width="wide"), "models.m.width: .*'wide'"),
        (model(learning_rate="nan"), "models.m.learning_rate: "),
        (model(size=70), "models.m.size: .*multiple of 16"),
        (model(backend="jax"), "models.m.backend: "),
        (model(bridge="crop"), "models.m.bridge: `compact` has no use"),
        (model(recipe="whole-gland", epochs=1), "models.m.epochs: `whole-gland` has no use"),
        (model(recipe="rundo-pix2pix", size=144), "models.m.size: `depth: 8` needs"),
        (model(recipe="rundo-unet", pretrain="theirs"), "models.m.pretrain: no cohort is named `theirs`"),
        (model(recipe="rundo-unet", pretrain="ours"), "models.m.pretrain: every patient of `ours` is tested"),
        (model(recipe="mask-only") | {"task": "gland"}, "models.m.recipe: .*needs a given gland"),
        (model(frame="gland") | {"task": "gland"}, "models.m.frame: .*needs a given gland"),
        (model(pixel_mm=1), "models.m.pixel_mm: .*fit_to_cohort: false"),
        (model(component_rule="surest", one_component=False), "models.m.component_rule: .*one_component: true"),
        (model(batch_size=12), "models.m.batch_size: .*multiple"),
        (model(recipe="znet", budget=2), "models.m.budget: `znet` has no use"),
        (model(recipe="znet", optimiser="muon"), "models.m.optimiser: "),
        (model(gland_stage=3) | {"task": "cascade"}, "models.m.gland_stage: expected settings"),
        (cohort(labels={"gland": 1}) | {"task": "cascade"}, "no case with zones to train on"),
        (setup(split="none"), "setups.cv: `split: none` trains on all of `ours`"),
        (setup(test=[]), "setups.cv: give `test`"),
        (setup(split="leave_one_out"), "setups.cv: `leave_one_out` needs several"),
        (setup(test=["our"]), "setups.cv.test: no cohort is named `our`. Did you mean `ours`"),
        (setup(train=["ours", "ours"]), "setups.cv.train: 'ours' is listed twice"),
        (setup(holdout=["c9"]), "setups.cv.holdout: no training cohort has a case 'c9'"),
        (setup(holdout=[f"c{n}" for n in range(6)]), "setups.cv.train: fold 0 has no case to train on"),
        (cohort(label=1), "cohorts.ours: unknown key `label`"),
        (cohort(labels={}), "cohorts.ours: labels: the zones task needs"),
        (cohort(labels={"pz": 1, "cg": 1}), "one number two meanings"),
        (cohort(labels={"tz": 1}), "cohorts.ours.labels.tz: "),
        (cohort(layout="promise12"), "either `cases` or `layout`"),
        (cohort(cases="nowhere.csv"), "cohorts.ours: .*nowhere.csv cannot be read"),
        (cohort(where={"site": "a"}), "where: the table has no column `site`"),
        (cohort(where={"case": "c77"}), "where: no row has case = 'c77'"),
        (cohort(exclude={"c9": "blurred"}), "exclude: no case is named 'c9'"),
        ({"cohorts": {"ours": {"layout": "promise12", "path": "ours"}}}, "holds no CaseNN.mhd"),
        ({"cohorts": {"ours": {"layout": "promise12", "path": "data"}}}, "does not exist.*prostaflow fetch"),
        ({"cohorts": {"ours": {"layout": "i2cvb"}}}, "needs `path`"),
    ],
)
def test_an_impossible_study_is_refused_by_the_keys_name(study_of, keys, message):
    with pytest.raises(UserError, match=message):
        study_of(**keys)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"case": "a"}, {"case": "a"}], "'a' is listed twice"),
        ([{"case": "a"}, {"case": ""}], "line 3.*`case` must hold an id"),
        (
            [{"case": "a", "image": "gone.nii"}, {"case": "b", "mask": ""}],
            r"(?s)line 2, case 'a'.*gone.nii.*line 3, case 'b'",
        ),
        ([{"case": "a", "fold": "1"}, {"case": "b", "fold": "2"}], "numbered 0 to 1"),
        ([{"case": case, "patient": case[0], "fold": case[1]} for case in ("a0", "a1", "b1")], "are one patient"),
        ([{"case": case, "ID": case[0]} for case in ("a0", "a1", "b1")], "rename it to `patient`"),
        ([{"case": case, "patient": "1.23457E+11"} for case in "ab"], "line 2: a spreadsheet has rounded `patient`"),
        ([{"case": case, "patient": "N/A"} for case in "ab"], "'N/A' in several rows, which names nobody"),
        ([{"case": "a", "confirm": "ok"}, {"case": "b", "confirm": "paired by name"}], "'b': `confirm` still says"),
        ([{"case": "a0", "patient": "a"}, {"case": "a1", "patient": ""}], "line 3, case .a1.: `patient` is empty"),
    ],
)
def test_a_faulty_table_is_refused_by_line_and_case(study_of, rows, message):
    with pytest.raises(UserError, match=message):
        study_of(rows)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: a\nname: b", "line 2: `name` is given twice"),
        ("a: [1\n", "not valid YAML"),
        ("", "holds no keys"),
        ("a:\n\tb: 1", "line 2"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)), "past the limit"),
        ("a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{y: *a{n}}}\n" for n in range(2000)), "20 levels"),
        ("a: " + "[" * 100_000, "line 1: .* 20 levels"),
        ("a: &a [*a]", "lies within itself"),
    ],
    ids=range(8),
)
def test_faulty_yaml_is_refused(tmp_path, text, message):
    (tmp_path / "study.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        load_study(tmp_path / "study.yaml")


def test_ids_that_look_like_numbers_or_truth_values_stay_text(study_of, tmp_path):
    study_of([{"case": case} for case in ("010", "8", "no", "NA", "1.10", "1.1")], **setup(holdout=["8"]))
    path = tmp_path / "study.yaml"
    path.write_text(path.read_text().replace("- '8'", "- 010\n    - no\n    - 1.10"))
    assert {case.id for case in load_study(path).splits[0].test} == {"010", "no", "1.10"}


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace(",", ";").replace("\n", "\r\n"),
        lambda text: "Our cases, 2026\n\n" + text.replace(",", "\t") + "\t\t\n\n",
        lambda text: text.replace("case", " Case").replace("image", "IMAGE").replace(",", ", ").replace("\n", " ,,\n"),
        lambda text: "\n".join([text.splitlines()[0], *text.splitlines()[:0:-1]]),
    ],
)
def test_a_table_as_spreadsheets_save_it_gives_the_same_study(study_of, tmp_path, save):
    def seen(study):
        return [[(case.id, case.files) for case in split.test] for split in study.splits]

    clean, table = seen(study_of()), tmp_path / "ours/cases.csv"
    table.write_text(save(table.read_text()), encoding="utf-8", newline="")
    assert seen(load_study(tmp_path / "study.yaml")) == clean


def test_case_ids_become_distinct_names_within_their_folder():
    ids = ["a/b", "a%2Fb", "..", ".", "<b>", "a\\b", "Müller", "Patient 1036", "001"]
    names = [case_folder(case) for case in ids]
    assert len(set(names)) == len(ids)
    assert not any("/" in name or name.startswith(".") for name in names)
    assert names[-3:] == ids[-3:]


def test_a_workbook_gives_the_same_study_and_keeps_ids_as_shown(study_of, tmp_path):
    clean = study_of([{"case": case} for case in ("001", "2", "=x")])
    book = openpyxl.Workbook()
    for row in (
        ["Our cases"],
        [],
        ["Case", "Image ", "mask"],
        *([n + 1, f"{n}.nii", f"{n}_mask.nii"] for n in range(3)),
    ):
        book.active.append(row)
    book.active["A4"].number_format = "000"
    book.active["A6"] = "=x"
    book.create_sheet("notes").append(["anything"])
    path = write_study(tmp_path, **cohort(cases="ours/cases.xlsx"))
    book.save(tmp_path / "ours/cases.xlsx")
    with pytest.raises(UserError, match="A6 is a formula with no value"):
        load_study(path)
    book.active["A6"].data_type = "s"
    book.save(tmp_path / "ours/cases.xlsx")
    assert [vars(case) | {"row": case.row.cells} for case in load_study(path).cases] == [
        vars(case) | {"row": case.row.cells} for case in clean.cases
    ]
    (tmp_path / "ours/cases.xlsx").write_text("case,image")
    with pytest.raises(UserError, match="cannot be read as a workbook"):
        load_study(path)


@pytest.mark.parametrize("spoil", ["formatted", "merged"])
def test_a_workbook_with_an_empty_cell_far_away_is_read(study_of, tmp_path, spoil):
    study_of()
    book = openpyxl.Workbook()
    for row in (["case", "image", "mask"], *([f"c{n}", f"{n}.nii", f"{n}_mask.nii"] for n in range(3))):
        book.active.append(row)
    if spoil == "formatted":
        book.active["XFD1048576"].number_format = "0.00"
    else:
        book.active.merged_cells.add("E9:XFD1048576")
    book.save(tmp_path / "ours/cases.xlsx")
    write_study(tmp_path, **cohort(cases="ours/cases.xlsx"), models={"m": {"recipe": "whole-gland"}})
    limited = (
        "-c",
        'ulimit -v 4000000; exec timeout 60 "$0" status study.yaml',
        Path(sys.executable).with_name("prostaflow"),
    )
    assert "m/cv/fold1" in command("/bin/sh", *limited, cwd=tmp_path)


@pytest.mark.parametrize(
    ("wanted", "other"), [("b", "Site B"), ("site_b", "Site B"), ("b", "B"), ("3", "3.0"), ("Radboud", "Radbound")]
)
def test_a_where_value_that_nearly_matches_drops_no_row_in_silence(study_of, wanted, other):
    rows = [{"case": f"c{n}", "site": site} for n, site in enumerate([wanted, wanted, other, "elsewhere"])]
    with pytest.raises(UserError, match=f"holds both '{wanted}' and '{other}'"):
        study_of(rows, **cohort(where={"site": wanted}))
    assert len(study_of(rows, **cohort(where={"site": [wanted, other]})).cases) == 3


@pytest.mark.parametrize(
    ("wanted", "other"), [("hospital_a", "hospital_b"), ("reader1", "reader2"), ("1", "-1"), ("included", "excluded")]
)
def test_where_tells_a_series_of_names_apart(study_of, wanted, other):
    rows = [{"case": f"c{n}", "site": site} for n, site in enumerate([wanted, wanted, other])]
    assert len(study_of(rows, **cohort(where={"site": wanted})).cases) == 2
