import json
import shutil

import numpy as np
import pydicom
import pytest
import yaml

from dicom_builders import PATIENT, edit_all, rectangle, write_rtstruct, write_seg
from prostaflow.drafting.drafts import write_drafts
from prostaflow.drafting.identities import case_ids, patients
from prostaflow.imaging.formats.nifti import write_nifti
from prostaflow.imaging.formats.phantom_files import write_dicom
from prostaflow.imaging.phantoms import make_phantom
from support import (
    SHARED,
    command,
    contents,
    needs_real_data,
    read_table,
    run_study,
    write_phantom_cohort,
    write_slicer_file,
)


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
    assert (study["task"], study["cohorts"]["ours"]["labels"]) == ("gland", {"gland": ["prostate", "Prostate"]})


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


IMAGE, ZONES = make_phantom("a", 0)
GLAND, LESION, VESICLES = ZONES.voxels > 0, *np.zeros((2, *ZONES.voxels.shape), bool)
LESION[tuple(slice(middle - 1, middle + 2) for middle in np.argwhere(GLAND).mean(axis=0).astype(int))] = True
VESICLES[np.argwhere(GLAND)[:, 0].max() + 1 :, 20:70, 20:70] = True


def drafted_case(tmp_path, **masks):
    (folder := tmp_path / "data/case1").mkdir(parents=True, exist_ok=True)
    write_nifti(IMAGE, folder / "t2.nii")
    for name, voxels in masks.items():
        write_nifti(IMAGE.holding(voxels.astype(np.uint8)), folder / f"{name}.nii")
    (row,), study, _ = drafted(tmp_path / "data", tmp_path)
    return row["mask"].rpartition("/")[2], study["cohorts"]["ours"]["labels"], bool(row["confirm"])


@pytest.mark.parametrize(
    ("masks", "expected"),
    [
        ({"lesion": LESION, "mask": GLAND}, ("mask.nii", {"gland": [1]}, False)),
        ({"Herd": LESION, "seg": GLAND}, ("seg.nii", {"gland": [1]}, False)),
        ({"prostate": GLAND, "prostate_big": GLAND | VESICLES}, ("prostate.nii", {"gland": [1]}, False)),
        ({"prostate+5mm": GLAND}, ("", {}, True)),
        ({"roi": LESION}, ("", {}, True)),
        ({"pz": ZONES.voxels == 1}, ("pz.nii", {"gland": [1]}, True)),
        ({"labels": GLAND * 1 + LESION}, ("labels.nii", {"gland": [1, 2]}, False)),
        ({"labels": GLAND + 2 * VESICLES}, ("labels.nii", {"gland": [1, 2]}, True)),
        ({"labels": ZONES.voxels + 3 * VESICLES}, ("labels.nii", {"gland": [1, 2, 3]}, True)),
    ],
)
def test_a_draft_has_the_gland_or_stops(tmp_path, masks, expected):
    assert drafted_case(tmp_path, **masks) == expected


@pytest.mark.parametrize(
    ("names", "chosen", "stops"),
    [
        (["Prostate+5mm", "Prostate", "Prostate_05", "PTV prostate", "Prostate ca"], ["Prostate"], False),
        (["Rectum", "Prostate_old"], ["Prostate_old"], True),
        (["Prostate", "Whole gland"], ["Prostate", "Whole gland"], True),
        (["Target"], ["Target"], True),
    ],
)
def test_only_a_plain_name_makes_a_structure_the_gland(tmp_path, names, chosen, stops):
    write_dicom(IMAGE, tmp_path / "data/t2")
    uid = pydicom.dcmread(tmp_path / "data/t2/0001.dcm").SeriesInstanceUID
    write_rtstruct(IMAGE, tmp_path / "data/rs.dcm", {name: [] for name in names}, uid)
    (row,), study, _ = drafted(tmp_path / "data", tmp_path)
    assert (study["cohorts"]["ours"]["labels"], bool(row["confirm"])) == ({"gland": chosen}, stops)


def test_linked_folders_zips_and_cropped_segmentations_are_drafted_once(tmp_path):
    write_dicom(IMAGE, tmp_path / "dicom")
    for folder in (tmp_path / "data/a", tmp_path / "elsewhere"):
        folder.mkdir(parents=True)
        shutil.make_archive(folder / "t2", "zip", tmp_path / "dicom")
        write_slicer_file(IMAGE, folder / "x.seg.nrrd", [("Prostate", 0, 1, GLAND), ("Herd", 0, 2, LESION)], crop=True)
    for name, target in (("b", "../elsewhere"), ("again", "a"), ("loop", "..")):
        (tmp_path / "data" / name).symlink_to(target)
    rows, study, _ = drafted(tmp_path / "data", tmp_path)
    assert [(row["image"], row["mask"], row["confirm"]) for row in rows] == [
        (f"data/{case}/t2.zip", f"data/{case}/x.seg.nrrd", "") for case in "ab"
    ]
    assert study["cohorts"]["ours"]["labels"] == {"gland": ["Prostate"]}


@pytest.mark.parametrize(
    ("paths", "first", "doubted"),
    [
        ("sub-01/ses-pre sub-01/ses-post sub-02", [0, 0, 2], {}),
        ("10000/10000_1000000_t2w 10000/10000_1000007_t2w 10001", [0, 0, 2], {}),
        ("smith/baseline smith/followup jones", [0, 0, 2], {}),
        ("H7_visit1 H7_visit2 H8_visit1", [0, 0, 2], {}),
        ("case3/2021-03-04 case3/2022-01-09 case4", [0, 0, 2], {}),
        ("train/scan1 train/scan2 test", [0, 1, 2], {}),
        ("site1/a site1/b site2/p1 site3/p1", [0, 1, 2, 3], {}),
        ("01_001 01_002 02_001", [0, 1, 2], {1: 0}),
    ],
)
def test_visits_are_one_patient_and_what_may_be_a_visit_is_doubted(paths, first, doubted):
    parts = [tuple(path.split("/")) for path in paths.split()]
    assert patients(parts, [""] * len(parts)) == (first, doubted)


def test_case_ids_are_short():
    assert case_ids([("7", "7_1_t2w"), ("7", "7_2_t2w"), ("1.2.840.113619.2.55.3.604688119.969",)]) == [
        "7_1",
        "7_2",
        "case003",
    ]


def test_a_dataset_json_gives_the_labels_and_the_t2(tmp_path):
    labels = {"background": 0, "whole prostate": [1, 2], "peripheral zone": 1, "seminal vesicles": 3}
    for part in ("imagesTr", "labelsTr"):
        (tmp_path / "data" / part).mkdir(parents=True)
    (tmp_path / "data/dataset.json").write_text(json.dumps({"labels": labels, "channel_names": {0: "ADC", 1: "T2"}}))
    for name in ("imagesTr/a_0000", "imagesTr/a_0001"):
        write_nifti(IMAGE, tmp_path / f"data/{name}.nii.gz")
    write_nifti(ZONES.holding(ZONES.voxels + 3 * VESICLES.astype(np.uint8)), tmp_path / "data/labelsTr/a.nii.gz")
    (row,), study, _ = drafted(tmp_path / "data", tmp_path)
    assert (row["case"], row["image"]) == ("a", "data/imagesTr/a_0001.nii.gz")
    assert study["cohorts"]["ours"]["labels"] == {"gland": [1, 2], "pz": [1], "cg": [2], "ignore": [3]}
    (tmp_path / "cases.csv").write_text((tmp_path / "cases.csv").read_text().replace("_0001", "_0000"))
    assert "calls channel 0 of data/imagesTr/a_0000.nii.gz 'ADC'" in run_study(tmp_path, verb="check", fails=True)[0]
