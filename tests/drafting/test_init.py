import numpy as np
import pydicom
import pytest
import yaml

from dicom_builders import PATIENT, edit_all, rectangle, write_rtstruct, write_seg
from prostaflow.drafting.drafts import write_drafts
from prostaflow.imaging.formats.nifti import write_nifti
from prostaflow.imaging.formats.phantom_files import write_dicom
from prostaflow.imaging.phantoms import make_phantom
from support import SHARED, command, contents, needs_real_data, read_table, run_study, write_phantom_cohort


def drafted(folder, out):
    shown = "\n".join(write_drafts(folder, out))
    return read_table(out / "cases.csv"), yaml.safe_load((out / "study.yaml").read_text()), shown


def test_a_pacs_export_and_a_folder_of_masks_become_a_study_that_passes_the_check(tmp_path):
    data = tmp_path / "data"
    (data / "masks").mkdir(parents=True)
    for number, person in enumerate(["HX7731905", "HX2", "HX7731905"]):
        image, zones = make_phantom("a", number)  # all on one grid, so that only their names pair them
        for name, scan in (("t2_tra", image), ("ADC", image.holding(image.voxels // 2))):
            write_dicom(scan, data / f"export/pat{number + 9}/{name}")
            edit_all(data / f"export/pat{number + 9}/{name}", **PATIENT | {"PatientID": person}, SeriesDescription=name)
        write_nifti(zones.holding((3 - zones.voxels) % 3), data / f"masks/{number + 9:03}.nii.gz")
    (data / "masks/broken.nii").write_bytes(b"broken")
    before, output = contents(data), command("prostaflow", "init", "data", cwd=tmp_path)
    assert "'ADC', axial, 14 slices" in output
    assert "unreadable" in output
    assert [list(row.values()) for row in read_table(tmp_path / "cases.csv")] == [
        [f"pat{number}", f"data/export/pat{number}/t2_tra", f"data/masks/{number:03}.nii.gz", patient, "", ""]
        for number, patient in ((9, "pat9"), (10, "pat10"), (11, "pat9"))
    ]
    assert yaml.safe_load((tmp_path / "study.yaml").read_text())["cohorts"]["ours"]["labels"] == {"pz": [2], "cg": [1]}
    written = contents(tmp_path)
    assert "overwrites nothing" in command("prostaflow", "init", "data", cwd=tmp_path, fails=True)
    assert (contents(tmp_path), contents(data)) == (written, before)
    assert "3 cases are ready, with 0 things" in run_study(tmp_path, verb="check")[0]


def test_a_seg_or_rtstruct_goes_with_the_series_that_it_refers_to(tmp_path):
    data, phantoms = tmp_path / "data", [make_phantom("a", number) for number in range(3)]
    for number, (image, _) in enumerate(phantoms):
        write_dicom(image, data / "abc"[number])
        edit_all(data / "abc"[number], PatientID=str(number))
    write_seg(data / "b", data / "x.dcm", {"Prostate": phantoms[1][1].voxels > 0})
    uid = pydicom.dcmread(data / "a/0001.dcm").SeriesInstanceUID
    write_rtstruct(phantoms[0][0], data / "y.dcm", {"Rectum": [], "prostate": [rectangle(5, 9, 9, 30, 30)]}, uid)
    rows, study, _ = drafted(data, tmp_path)
    assert [(row["case"], row["mask"]) for row in rows] == [("a", "data/y.dcm"), ("b", "data/x.dcm"), ("c", "")]
    assert "no mask was found" in rows[2]["confirm"]
    assert (study["task"], study["cohorts"]["ours"]["labels"]) == ("gland", {"gland": ["Prostate", "prostate"]})


def test_a_file_for_each_zone_fills_a_column_each_and_a_doubtful_pair_says_so(tmp_path):
    for number in range(2):
        (folder := tmp_path / f"data/{number}").mkdir(parents=True)
        image, zones = make_phantom("ab"[number], 0)
        write_nifti(image, folder / "t2.nii")
        for name, label in (("pz", 1), ("tz", 2)):
            write_nifti(zones.holding((zones.voxels == label)[number:].astype(np.uint8)), folder / f"{name}.nii")
    rows, study, _ = drafted(tmp_path / "data", tmp_path)
    assert [(row["pz"], row["cg"]) for row in rows] == [(f"data/{n}/pz.nii", f"data/{n}/tz.nii") for n in range(2)]
    assert [row["confirm"][:20] for row in rows] == ["", "paired by name alone"]
    assert study["task"] == "cascade"


@needs_real_data
@pytest.mark.parametrize("name", ["radboud-zones", "promise12-half"])
def test_real_cohorts_are_paired_as_their_own_tables_say(tmp_path, name):
    folder = SHARED / "data" / name
    rows, study, _ = drafted(folder, tmp_path)
    assert {row["case"]: [(tmp_path / row[column]).resolve() for column in ("image", "mask")] for row in rows} == {
        row["case"]: [(folder / row[column]).resolve() for column in ("image", "mask")]
        for row in read_table(folder / "cases.csv")
    }
    assert study["cohorts"]["ours"]["labels"] == ({"pz": [1], "cg": [2]} if "zones" in name else {"gland": [1]})


def test_a_gland_mask_among_zone_masks_needs_confirming(tmp_path):
    write_phantom_cohort(tmp_path / "data", "ab")
    zones = make_phantom("a", 1)[1]
    write_nifti(zones.holding(np.sign(zones.voxels)), tmp_path / "data/1_mask.nii.gz")
    assert [row["confirm"][:35] for row in drafted(tmp_path / "data", tmp_path)[0]] == [
        "",
        "its mask holds [1], so it has no cg",
    ]


@needs_real_data
def test_every_real_file_can_be_read(tmp_path):
    rows, _, shown = drafted(SHARED / "data", tmp_path)
    # The one exception is a diffusion series with three b-values, which is no single volume.
    assert ["DYNDIST-" in line for line in shown.splitlines() if "unreadable" in line] == [True]
    assert len(rows) == 46 + 18 + 5


def test_an_anonymisers_one_id_does_not_make_everybody_one_patient(tmp_path):
    for number in range(3):
        image, zones = make_phantom("a", number)
        write_dicom(image, tmp_path / f"data/{number}/t2")
        edit_all(tmp_path / f"data/{number}/t2", PatientID="12345")
        write_nifti(zones, tmp_path / f"data/{number}/zones.nii")
    assert [row["patient"] for row in drafted(tmp_path / "data", tmp_path)[0]] == ["0", "1", "2"]
