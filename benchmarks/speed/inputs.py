"""Inputs of any number and size, made from real scans. They are kept between runs."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
import yaml
from benchmarks.speed.measuring import DATA, WORK, emptied
from pydicom.uid import generate_uid
from scipy import ndimage

from prostaflow.imaging.formats.dicom import ordered_frames
from prostaflow.imaging.formats.dicom_files import dicom_files
from prostaflow.imaging.formats.dicom_series import choose_series
from prostaflow.imaging.formats.nifti import write_nifti
from prostaflow.imaging.reading import read_volume
from prostaflow.imaging.volume import Volume
from prostaflow.report.csv_files import write_csv

LARGE = (100, 1024, 1024)
ZONED = DATA / "radboud-zones" / "Prostate3T-01-0001"
_EXPORT = DATA / "prostatex" / "ProstateX-0000"
_PATCH_PX = 8


def kept(name: str, make: Callable[[Path], object]) -> Path:
    folder = WORK / "inputs" / name
    if not folder.exists():
        draft = emptied(folder.with_name("draft"))
        make(draft)
        draft.rename(folder)
    return folder


def write_study(folder: Path, cohorts: Mapping[str, Any], **keys: Any) -> Path:
    study = {"name": "s", "task": "gland", "cohorts": dict(cohorts), "models": {"compact": {"recipe": "compact"}}}
    study["setups"] = {"cv": {"train": list(cohorts), "test": list(cohorts)}}
    (folder / "study.yaml").write_text(yaml.safe_dump(study | keys, sort_keys=False))
    return folder / "study.yaml"


def write_cases(folder: Path, cases: Iterable[tuple[Volume, Volume]]) -> None:
    rows = []
    for number, volumes in enumerate(cases):
        rows.append({"case": f"c{number}", "image": f"{number}.nii.gz", "mask": f"{number}_mask.nii.gz"})
        for volume, column in zip(volumes, ("image", "mask"), strict=True):
            write_nifti(volume, folder / rows[-1][column])
    write_csv(folder / "cases.csv", rows)


def dicom_cohort(count: int) -> Path:
    """A real series of 384 x 384 x 19 with its headers. Each copy is moved and mottled in its own way."""

    def make(folder: Path) -> None:
        paths = [frame.file.dataset.filename for frame in ordered_frames(choose_series(dicom_files(_EXPORT), None))]
        datasets, image = list(map(pydicom.dcmread, paths)), read_volume(_EXPORT)
        mask = read_volume(_EXPORT.with_name("ProstateX-0000_zones.nii.gz")).on_grid_of(image)
        for number in range(count):
            (folder / f"dicom/{number}").mkdir(parents=True)
            uid, planes = generate_uid(), _mottled(_moved(image.voxels, number), number)
            for index, (dataset, plane) in enumerate(zip(datasets, planes, strict=True)):
                dataset.PixelData, dataset.SeriesInstanceUID = plane.tobytes(), uid
                dataset.save_as(folder / f"dicom/{number}/{index}.dcm")
            write_nifti(mask.holding(_moved(mask.voxels, number).clip(0, 1)), folder / f"{number}.nii.gz")
        rows = [{"case": f"c{n}", "image": f"dicom/{n}", "mask": f"{n}.nii.gz"} for n in range(count)]
        write_csv(folder / "cases.csv", rows)

    return kept(f"dicom-{count}", make)


def _moved(voxels: np.ndarray, number: int) -> np.ndarray:
    angle, step = np.radians(137.5 * number), 1 + 0.4 * (0.7549 * number % 1)
    turn = step * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    middle = np.array(voxels.shape[1:]) / 2
    rows, columns = np.rint((np.indices(voxels.shape[1:]).T - middle) @ turn + middle).astype(int).T % voxels.shape[1]
    return np.asarray(voxels[:, rows, columns][:: (-1) ** number, :, :: (-1) ** (number // 2)])


def _mottled(voxels: np.ndarray, number: int) -> np.ndarray:
    """Else `check` finds that the copies are one scan, and leaves none to train on."""
    patches = np.random.default_rng(number).uniform(0.4, 1.6, np.array(voxels.shape[1:]) // _PATCH_PX)
    return np.asarray(voxels * np.kron(patches, np.ones((_PATCH_PX, _PATCH_PX))), voxels.dtype)


def large_case() -> Path:
    """A real scan and its two masks at 1024 x 1024 x 100."""

    def make(folder: Path) -> None:
        for name in ("t2", "zones", "zones_msd"):
            write_nifti(resized(read_volume(ZONED / f"{name}.nii.gz"), LARGE, name != "t2"), folder / f"{name}.nii.gz")

    return kept("large", make)


def resized(volume: Volume, shape: tuple[int, int, int], is_mask: bool) -> Volume:
    """A mask's outline stays smooth."""
    zoom = np.divide(shape, volume.voxels.shape)

    def zoomed(voxels: np.ndarray) -> np.ndarray:
        return np.asarray(ndimage.zoom(voxels.astype(np.float32), zoom, order=1, mode="nearest", grid_mode=True))

    if is_mask:
        voxels = (zoomed(volume.voxels > 0) > 0.5).astype(np.uint8) + (zoomed(volume.voxels > 1) > 0.5)
    else:
        voxels = np.rint(zoomed(volume.voxels)).astype(np.int16)
    return Volume(voxels, volume.affine * [*(1 / zoom), 1])
