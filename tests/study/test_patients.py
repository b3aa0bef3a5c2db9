"""Who is one person."""

import re

import pytest

from dicom_builders import edit_all
from prostaflow.errors import UserError
from prostaflow.imaging.formats.nifti import read_nifti, write_nifti
from prostaflow.imaging.formats.phantom_files import write_dicom
from prostaflow.imaging.phantoms import make_phantom
from prostaflow.pipeline.loading import load_study
from support import contents, read_table, run_study, volume_of, write_phantom_cohort, write_study, write_table

ZONES = {"labels": {"pz": 1, "cg": 2}}
SCAN = make_phantom("a", 0)[0]
TWO_SLICES = SCAN.holding(SCAN.voxels[:2, :4, :4])


def people(study):
    """The cases of each person who has several."""
    groups = {}
    for case in study.cases:
        groups.setdefault(study.patient_of[case], []).append(case.id)
    for split in study.splits:
        assert not {study.patient_of[case] for case in split.train} & {study.patient_of[case] for case in split.test}
    return [group for group in groups.values() if len(group) > 1]


def with_column(column, values):
    return [{"case": f"c{number}", column: value} for number, value in enumerate(values)]


@pytest.mark.parametrize(
    "column", ["MRN", "participant_id", "pat_nr", "PatientID", "Subject", "Patienten-Nr.", "NHS number", "pt id", "pid"]
)
def test_a_column_that_names_the_patient_groups_scans_whatever_it_is_called(study_of, column):
    assert people(study_of(with_column(column, ["81", "82", "81", "83"]))) == [["c0", "c2"]]


@pytest.mark.parametrize("column", ["patient_age", "site_id", "series_number", "path", "psa", "reader_id"])
def test_other_columns_group_nobody(study_of, column):
    assert people(study_of(with_column(column, ["61", "62", "61", "63"]))) == []


@pytest.mark.parametrize(
    "same", [("007", "7", "7.0"), ("P 7", "P7", "p-007"), ("943 476 5919", "9434765919", "943-476-5919")]
)
def test_an_id_spelled_in_several_ways_is_one_patient(study_of, same):
    others = ["70", "1-11", "11-1", "Q7", "7.1", "7.10"]
    assert people(study_of(with_column("patient", [*same, *others]))) == [["c0", "c1", "c2"]]


@pytest.mark.parametrize("pattern", ["sub-{}/ses-{}/anat/t2.nii", "flat/sub-{}_ses-{}_T2w.nii"])
def test_a_bids_subjects_sessions_are_one_patient(study_of, tmp_path, pattern):
    paths = [f"sub-study/{pattern.format(*visit)}" for visit in (("01", 1), ("01", 2), ("02", 1), ("03", 1))]
    for path in paths:
        (tmp_path / "ours" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "ours" / path).touch()
    assert people(study_of(with_column("image", paths))) == [["c0", "c1"]]


@pytest.fixture
def two_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(old_rows, new_rows, old=None, new=None):
        for name, rows in (("old", old_rows), ("new", new_rows)):
            write_table(
                tmp_path / name / "cases.csv",
                [{"image": f"{n}.nii", "mask": "m.nii"} | row for n, row in enumerate(rows)],
            )
            for file in ("m", *range(len(rows))):
                (tmp_path / name / f"{file}.nii").touch()
        cohorts = {
            name: {"cases": f"{name}/cases.csv"} | ZONES | (keys or {}) for name, keys in (("old", old), ("new", new))
        }
        return load_study(write_study(tmp_path, cohorts=cohorts, setups={"s": {"train": "old", "test": "new"}}))

    return load


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (with_column("patient", "123"), [{"case": "x", "patient": "002"}]),
        (with_column("mrn", "123"), [{"case": "x", "patient": "2"}]),
        ([{"case": "c0"}, {"case": "c1"}, {"case": "c2"}], [{"case": "C1"}]),
    ],
)
def test_an_id_in_two_tables_stops_the_study_until_their_hospitals_settle_it(two_tables, old, new):
    for keys in (None, {"hospital": "ours"}):
        with pytest.raises(UserError, match=r"case 'c1' of cohort old and .* Give both cohorts a `hospital`"):
            two_tables(old, new, keys)
    same = two_tables(old, new, {"hospital": "St Anne"}, {"hospital": "st anne"})
    assert people(same) == [["c1", new[0]["case"]]]
    assert "c1" not in {case.id for split in same.splits for case in split.train}
    assert people(two_tables(old, new, {"hospital": "ours"}, {"hospital": "theirs"})) == []


def write_visits(folder, patient_ids):
    for number, patient_id in enumerate(patient_ids):
        write_dicom(TWO_SLICES.holding(TWO_SLICES.voxels + number), folder / f"scan{number}")
        edit_all(folder / f"scan{number}", PatientID=patient_id, SeriesNumber=number)
    return [{"case": f"c{number}", "image": f"scan{number}"} for number in range(len(patient_ids))]


@pytest.mark.parametrize(
    ("patient_ids", "expected"),
    [
        (["H1", "H2", "H1", "H3"], [["c0", "c2"]]),
        (["H1"] * 4, []),
        (["Anonymous", "H1", "Anonymous", "", "", "H1"], [["c1", "c5"]]),
    ],
)
def test_visits_with_one_dicom_id_are_one_patient_unless_an_anonymiser_gave_it(
    study_of, tmp_path, patient_ids, expected
):
    assert people(study_of(write_visits(tmp_path / "ours", patient_ids))) == expected


def test_each_series_of_one_folder_has_its_own_patient(study_of, tmp_path):
    write_visits(tmp_path / "ours/export", ["H1", "H2", "H1", "H3"])
    assert people(study_of([{"case": f"c{n}", "image": "export", "series": n} for n in range(4)])) == [["c0", "c2"]]


def test_a_dicom_id_that_may_or_may_not_be_one_person_stops_the_study_and_is_not_shown(study_of, tmp_path):
    rows = write_visits(tmp_path / "ours", ["HX77"] * 5 + ["H2", "H3"])
    with pytest.raises(
        UserError, match=r"5 of its table's 7 cases have one DICOM PatientID.*`patient` column"
    ) as error:
        study_of(rows)
    assert "HX77" not in str(error.value)
    named = [row | {"patient": row["case"]} for row in rows]
    assert people(study_of(named)) == []
    with pytest.raises(UserError, match=r"not the same `patient`.*ignore_dicom_ids"):
        study_of(named[3:])
    assert (
        people(study_of(named[3:], cohorts={"ours": {"cases": "ours/cases.csv", "ignore_dicom_ids": True} | ZONES}))
        == []
    )


def test_a_dicom_id_in_two_tables_stops_the_study(two_tables, tmp_path):
    old = write_visits(tmp_path / "old", ["H1", "H2", "H3"])
    new = [row | {"case": f"new {row['case']}"} for row in write_visits(tmp_path / "new", ["H9", "H3"])]
    with pytest.raises(UserError, match=r"same DICOM PatientID.*`hospital`"):
        two_tables(old, new)
    assert people(two_tables(old, new, {"hospital": "h"}, {"hospital": "h"})) == [["c2", "new c1"]]


def test_every_table_counts_a_person_once_however_that_is_known(tmp_path):
    """Nine cases of six people: two raters of one file, two visits, and a copy with a converter's header."""
    data = tmp_path / "ours"
    write_phantom_cohort(data, ["rater1", "visit1", "visit2", "original", "d", "e", "f"])
    rows = read_table(data / "cases.csv")
    for number, patient_id in ((1, "HX7731905"), (2, "HX7731905"), (4, "HX2")):
        write_dicom(read_nifti(data / f"{number}.nii.gz"), data / str(number))
        edit_all(data / str(number), PatientID=patient_id)
        rows[number]["image"] = str(number)
    for name in ("3.nii.gz", "3_mask.nii.gz"):
        write_nifti(volume_of(read_nifti(data / name).voxels[::-1, :, ::-1], (1, 1, 1)), data / f"copy{name}")
    rows += [rows[0] | {"case": "rater2"}, {"case": "copy", "image": "copy3.nii.gz", "mask": "copy3_mask.nii.gz"}]
    write_table(data / "cases.csv", rows)
    write_study(tmp_path, models={"control": {"recipe": "whole-gland"}}, report="no_scans")
    run_study(tmp_path)
    results = tmp_path / "results/s"
    assert {(row["n"], row["scans"]) for row in read_table(results / "tables/summary.csv")} == {("6", "9")}
    assert {row["n"] for row in read_table(results / "tables/intervals.csv")} == {"6"}
    assert "9 scans of 6 patients" in (results / "methods.txt").read_text()
    roles = {(row["fold"], row["case"]): row["role"] for row in read_table(results / "splits.csv")}
    for fold in "01":
        assert roles[fold, "visit1"] == roles[fold, "visit2"]
        assert {roles[fold, "original"], roles[fold, "copy"]} != {"train", "test"}
    assert "same DICOM PatientID" in (results / "check/problems.csv").read_text()
    run_study(tmp_path, "crate", verb="export")
    assert len({row["patient"] for row in read_table(tmp_path / "crate/splits.csv")}) == 6
    written = {name: content for name, content in contents(tmp_path).items() if not name.startswith("ours/")}
    assert [name for name, content in written.items() if re.search(rb"(?i)HX7731905", content)] == []
