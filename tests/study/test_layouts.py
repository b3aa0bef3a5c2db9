"""Generated copies of each public data set's layout give the right scan and the right zones."""

import json

import nibabel
import numpy as np
import pytest

from prostaflow.engine.runner import try_units
from prostaflow.engine.tickets import Ticket
from prostaflow.errors import UserError
from prostaflow.imaging.formats.itk_formats import write_itk
from prostaflow.imaging.formats.nifti import read_nifti, write_nifti
from prostaflow.imaging.formats.phantom_files import write_dicom
from prostaflow.imaging.phantoms import make_phantom
from prostaflow.pipeline.loading import load_study
from prostaflow.steps import convert
from support import write_study, write_table

PHANTOMS = [make_phantom("a", number) for number in range(2)]


def saved(volume, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    (write_nifti if path.suffix == ".gz" else write_itk)(volume, path)


def swapped(zones):
    return zones.holding((3 - zones.voxels) % 3)


def promise12(folder, number, image, zones):
    saved(image, folder / f"Case0{number}.mhd")
    saved(zones, folder / f"Case0{number}_segmentation.mhd")
    return {"labels": {"pz": 1, "cg": 2}}


def i2cvb(folder, number, image, zones):
    write_dicom(image, folder / f"Siemens/Patient {number}/T2W")
    for name, mask in (("prostate", zones.voxels > 0), ("cg", zones.voxels == 2)):
        write_dicom(image.holding(mask[::-1] * np.uint16(255)), folder / f"Siemens/Patient {number}/GT/{name}")
    return {"reverse_masks": True}


def decathlon(folder, number, image, zones):
    for volume, part in ((image, "imagesTr"), (zones, "labelsTr")):
        saved(volume, folder / f"{part}/prostate_0{number}.nii.gz")
        (folder / f"{part}/._prostate_0{number}.nii.gz").write_bytes(b"resource fork")
    t2 = nibabel.load(folder / f"imagesTr/prostate_0{number}.nii.gz")
    nibabel.Nifti1Image(np.stack([t2.dataobj, -t2.get_fdata()], -1), t2.affine).to_filename(t2.get_filename())
    labels = {"0": "background", "1": "PZ", "2": "TZ"}
    (folder / "dataset.json").write_text(json.dumps({"modality": {"0": "T2", "1": "ADC"}, "labels": labels}))


def nnunet(folder, number, image, zones):
    saved(image.holding(-image.voxels), folder / f"imagesTr/p_{number}_0000.mha")
    saved(image, folder / f"imagesTr/p_{number}_0001.mha")
    saved(swapped(zones), folder / f"labelsTr/p_{number}.mha")
    labels = {"background": 0, "transition_zone": 1, "peripheral_zone": 2}
    (folder / "dataset.json").write_text(json.dumps({"channel_names": {"0": "ADC", "1": "T2w"}, "labels": labels}))


def prostate158(folder, number, image, zones):
    row = {name: f"train/02{number}/{name}.nii.gz" for name in ("t2", "t2_anatomy_reader1")}
    saved(image, folder / row["t2"])
    saved(swapped(zones), folder / row["t2_anatomy_reader1"])
    write_table(folder / f"{('train', 'valid')[number]}.csv", [{"ID": 20 + number} | row])


def nci_isbi(folder, number, image, zones):
    write_dicom(image, folder / f"Prostate-3T/Prostate3T-01-000{number}/study/series")
    saved(zones, folder / f"Training/Prostate3T-01-000{number}{'_correctedLabels' * number}.nrrd")


@pytest.fixture(params=[promise12, i2cvb, decathlon, nnunet, prostate158, nci_isbi])
def study_file(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, phantom in enumerate(PHANTOMS):
        keys = request.param(tmp_path / "data", number, *phantom) or {}
    cohort = {"layout": request.param.__name__.replace("_", "-"), "path": "data"}
    return write_study(tmp_path, cohorts={"ours": cohort | keys})


def test_each_layout_gives_the_t2_and_its_zones(study_file):
    study = load_study(study_file)
    job = convert.job(study, study.cohorts["ours"])
    assert try_units(Ticket.issue(job, study.paths, study.store), 1) == [None, None]
    for unit, phantom in zip(job.units, PHANTOMS, strict=True):
        for name, expected in zip(("image.nii.gz", "mask.nii.gz"), phantom, strict=True):
            found = read_nifti(study_file.parent / unit.outputs[name])
            assert np.array_equal(found.on_grid_of(expected).voxels, expected.voxels)


def test_a_case_whose_mask_is_missing_is_reported_and_not_dropped(study_file):
    case = load_study(study_file).cases[0]
    (study_file.parent / (case.files.get("mask") or case.files["cg"])).rename(study_file.parent / "away")
    with pytest.raises(UserError, match=f"case {case.id!r}"):
        load_study(study_file)
