import gzip
import re

import numpy as np
import pytest
from PIL import Image

from dicom_builders import PATIENT, edit_all, write_seg
from prostaflow.checking.measurements import measure_mask
from prostaflow.checking.problems import cohort_problems
from prostaflow.imaging import tasks
from prostaflow.imaging.formats.nifti import read_nifti, write_nifti
from prostaflow.imaging.formats.phantom_files import write_dicom
from prostaflow.imaging.phantoms import make_phantom
from prostaflow.imaging.reading import read_volume
from support import (
    SHARED,
    contents,
    needs_real_data,
    read_table,
    run_study,
    volume_of,
    write_phantom_cohort,
    write_study,
    write_table,
)

ZONES = {"pz": 1, "cg": 2}
CONTROL = {"control": {"recipe": "whole-gland"}}


def change(path, how):
    volume = read_nifti(path)
    write_nifti(volume.holding(np.ascontiguousarray(how(volume.voxels.copy()))), path)


def with_island(voxels):
    voxels[0, 2:4, 2:4] = 2
    return voxels


def problems(folder):
    return {
        row["case"]: (row["severity"], row["problem"]) for row in read_table(folder / "results/s/check/problems.csv")
    }


def test_one_list_has_every_problem_and_excluding_the_refused_cases_lets_the_study_run(tmp_path):
    data = tmp_path / "ours"
    write_phantom_cohort(data, ["missing", "damaged", "swapped", "island", "no_pz", "reversed", "good"])
    (data / "0_mask.nii.gz").unlink()
    (data / "1.nii.gz").write_bytes(b"damaged")
    change(data / "2_mask.nii.gz", lambda zones: (3 - zones) % 3)
    change(data / "3_mask.nii.gz", with_island)
    change(data / "4_mask.nii.gz", lambda zones: np.sign(zones) * 2)
    change(data / "5_mask.nii.gz", lambda zones: zones[::-1])
    write_study(tmp_path, models=CONTROL)
    output, _ = run_study(tmp_path, verb="check", fails=True)
    expected = {
        "missing": ("stop", "0_mask.nii.gz does not exist"),
        "damaged": ("stop", "1.nii.gz: it cannot be read"),
        "swapped": ("stop", "swapped"),
        "island": ("look", "stray islands (1, of 0.025 ml"),
        "no_pz": ("look", "has no PZ"),
        "reversed": ("look", "likely reversed"),
    }
    assert problems(tmp_path).keys() == expected.keys()
    for case, (severity, words) in expected.items():
        assert problems(tmp_path)[case][0] == severity
        assert words in problems(tmp_path)[case][1]
        assert f"{severity.upper()}  case {case!r} of cohort ours" in output
    assert Image.open(tmp_path / "results/s/check/ours.png").width > 1000
    (good,) = (row for row in read_table(tmp_path / "results/s/check/cases.csv") if row["case"] == "good")
    assert (good["columns"], good["slices"], good["slice_mm"]) == ("96", "14", "4")
    assert float(good["pz_ml"]) == pytest.approx((make_phantom("a", 6)[1].voxels == 1).sum() * 0.00625, abs=0.001)

    def excluding(*cases):
        cohort = {"cases": "ours/cases.csv", "labels": ZONES, "exclude": dict.fromkeys(cases, "bad export")}
        write_study(tmp_path, models=CONTROL, cohorts={"ours": cohort})

    excluding("missing", "damaged")
    output, computed = run_study(tmp_path, fails=True)
    assert "the check stops the study:\ncase 'swapped'" in output
    assert not computed
    excluding("missing", "damaged", "swapped")
    assert "4 cases are ready" in run_study(tmp_path, verb="check")[0]
    assert "Cases excluded by name: 3" in run_study(tmp_path)[0]
    assert {row["reason"] for row in read_table(tmp_path / "results/s/splits.csv")} == {"", "bad export"}
    assert np.count_nonzero(read_nifti(tmp_path / "results/s/cohorts/ours/island/mask.nii.gz").voxels[0, :4, :4]) == 4
    run_study(tmp_path, verb="check")
    assert "Nothing to be done" in run_study(tmp_path)[0]


def test_no_dicom_identifier_reaches_the_results_the_store_or_the_logs(tmp_path):
    for number in range(3):
        folder, (image, zones) = tmp_path / f"ours/{number}", make_phantom("a", number)
        write_dicom(image, folder)
        edit_all(folder, **PATIENT, SeriesDescription="t2 of Quillfeather")
        write_seg(folder, folder / "seg", {"PZ Quillfeather": zones.voxels == 1, "CG": zones.voxels == 2})
        for path in list(folder.glob("*.dcm")):
            path.rename(folder / f"QUILLFEATHER_ZEBEDEE.HX7731905.{path.name}")
    rows = [{"case": number, "image": number, "mask": f"{number}/seg", "series": ""} for number in range(3)]
    write_study(tmp_path, models=CONTROL)
    write_table(tmp_path / "ours/cases.csv", rows)
    run_study(tmp_path)
    written = {"finished": contents(tmp_path / "results")}
    next((tmp_path / "ours/0").glob("*0014.dcm")).write_bytes(b"")
    rows[1]["series"], rows[2]["image"] = "7", "2/seg"
    write_table(tmp_path / "ours/cases.csv", rows)
    assert "0014.dcm is not a readable" in run_study(tmp_path, fails=True)[0]
    run_study(tmp_path, verb="check", fails=True)
    written |= {name: contents(tmp_path / name) for name in ("results", ".store", "logs", ".snakemake/log")}
    for files in written.values():
        assert files
        for name, content in files.items():
            text = name.encode() + (gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content)
            assert not re.search(rb"(?i)quillfeather|zebedee|HX7731905|19470312", text), name


@needs_real_data
def test_on_real_data_it_finds_the_shared_scans_and_the_missing_zone_and_nothing_else(tmp_path):
    data = SHARED / "data"
    others = {
        "no_pz": ("formats/no-peripheral-zone/t2.nii.gz", "formats/no-peripheral-zone/zones.nii.gz"),
        "dicom": ("prostatex/ProstateX-0000", "prostatex/ProstateX-0000_zones.nii.gz"),
    }
    write_table(
        tmp_path / "others.csv", [{"case": k, "image": data / i, "mask": data / m} for k, (i, m) in others.items()]
    )
    cohorts = {
        "promise12": {"layout": "promise12", "path": str(data / "promise12-half")},
        "ours": {"cases": str(data / "radboud-zones/cases.csv"), "labels": ZONES},
        "others": {"cases": "others.csv", "labels": ZONES},
    }
    keys = {
        "setups": {"cv": {"train": "ours", "test": ["ours", "others"]}},
        "models": {"m": {"recipe": "rundo-unet", "pretrain": "promise12"}},
    }
    write_study(tmp_path, cohorts=cohorts, **keys)
    run_study(tmp_path, verb="check")
    named = {
        row["promise12_case"].replace("train", "Case"): row["case"]
        for row in read_table(data / "radboud-zones/cases.csv")
    }
    shared = {(f"promise12/{case}", f"ours/{other}") for case, other in named.items() if case.startswith("Case")}
    assert len(shared) == 11
    shared.add(("promise12/Case25", "others/no_pz"))
    assert {tuple(row.values()) for row in read_table(tmp_path / "results/s/check/shared_scans.csv")} == shared
    rows = read_table(tmp_path / "results/s/check/problems.csv")
    assert [(row["case"], row["problem"][:18]) for row in rows if "same scan" not in row["problem"]] == [
        ("no_pz", "the mask has no PZ")
    ]
    unused = {
        f"promise12/{row['case']}" for row in read_table(tmp_path / "results/s/splits.csv") if row["role"] == "unused"
    }
    assert unused == {first for first, _ in shared}


def real_cases():
    for path in SHARED.glob("data/radboud-zones/*/t2.nii.gz"):
        yield (image := read_volume(path)), read_volume(path.with_name("zones.nii.gz")).on_grid_of(image)


def phantom_cases():
    return (make_phantom("a", number) for number in range(18))


@pytest.mark.parametrize("cohort", [phantom_cases, pytest.param(real_cases, marks=needs_real_data)])
@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda zones: (3 - zones) % 3, ("stop", "swapped: in 18 of 18")),
        (lambda zones: zones[::-1], ("stop", "reversed")),
    ],
)
def test_a_cohort_that_is_swapped_or_reversed_is_one_problem(cohort, spoil, expected):
    cases = {str(n): measure_mask(image, spoil(zones.voxels), tasks.ZONES) for n, (image, zones) in enumerate(cohort())}
    (found,) = cohort_problems("ours", cases)
    assert (found["severity"], found["case"]) == (expected[0], "")
    assert expected[1] in found["problem"]


def test_a_spacing_in_metres_stops_the_study():
    image, zones = make_phantom("a", 0)
    measured = measure_mask(volume_of(image.voxels, (0.004, 0.00125, 0.00125)), zones.voxels, tasks.GLAND)
    (found,) = cohort_problems("ours", {"tiny": measured})
    assert (found["severity"], "spacing in mm" in found["problem"]) == ("stop", True)


@pytest.mark.parametrize("labels", [ZONES, {"cg": 1, "pz": 2}, {"gland": 3, "pz": 1, "cg": 2}])
def test_a_whole_gland_mask_among_zonal_ones_stops_the_study(tmp_path, labels):
    write_phantom_cohort(tmp_path / "ours", ["zonal", "also", "whole"])
    for number in (0, 1) if labels["cg"] == 1 else ():
        change(tmp_path / f"ours/{number}_mask.nii.gz", lambda zones: (3 - zones) % 3)
    change(tmp_path / "ours/2_mask.nii.gz", lambda zones: np.sign(zones) * labels.get("gland", 1))
    write_study(tmp_path, models=CONTROL, cohorts={"ours": {"cases": "ours/cases.csv", "labels": labels}})
    run_study(tmp_path, verb="check", fails=True)
    assert {case: (kind, "whole gland" in text) for case, (kind, text) in problems(tmp_path).items()} == {
        "whole": ("stop", True)
    }


def test_a_cohort_of_reversed_masks_stops_the_study_until_it_says_which_way_they_go(tmp_path):
    write_phantom_cohort(tmp_path / "ours", "abcdef")
    for path in tmp_path.glob("ours/*_mask.nii.gz"):
        change(path, lambda zones: zones[::-1])
    write_study(tmp_path, models=CONTROL)
    assert "set the cohort's `reverse_masks`" in run_study(tmp_path, verb="check", fails=True)[0]
    write_study(
        tmp_path, models=CONTROL, cohorts={"ours": {"cases": "ours/cases.csv", "labels": ZONES, "reverse_masks": True}}
    )
    assert "with 0 things" in run_study(tmp_path, verb="check")[0]
