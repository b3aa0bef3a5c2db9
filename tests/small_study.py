"""A study that runs in seconds, with awkward case ids and a scan in each kind of source, and ways to change it."""

import os

import numpy as np

from prostaflow.imaging.formats.itk_formats import write_itk
from prostaflow.imaging.formats.nifti import read_nifti, write_nifti
from prostaflow.imaging.formats.phantom_files import write_dicom
from support import read_table, write_phantom_cohort, write_study, write_table

IDS = ["001", "NA", "Müller 1", "a/b", "=1+1", "<b>{x}$(y)"]
TINY = {"recipe": "compact", "width": 8, "depth": 2, "size": 32, "epochs": 2, "steps_per_epoch": 20}
CASCADE = {"recipe": "compact", "width": 8, "depth": 3, "size": 32, "epochs": 1, "gland_stage": {"epochs": 3}}
RUNS = "results/s/runs/m"
STUDY = {"models": {"m": TINY}, "setups": {"h": {"train": "ours", "test": "ours", "holdout": IDS[3:]}}}


def write_small_study(folder, **keys):
    data = folder / "ours"
    write_phantom_cohort(data, IDS)
    rows = read_table(data / "cases.csv")
    for row, write, name in ((rows[4], write_itk, "4.mhd"), (rows[5], write_dicom, "5")):
        write(read_nifti(data / row["image"]), data / name)
        (data / row["image"]).unlink()
        row["image"] = name
    write_table(data / "cases.csv", rows)
    write_study(folder, **STUDY | keys)


def edit_keeping_mtime(path, change):
    before = path.stat()
    write_nifti(change(read_nifti(path)), path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def shifted(mask):
    """Other zones within the same gland."""
    return mask.holding(np.where(np.roll(mask.voxels, 2, axis=2) == 2, 2, 1).astype(np.uint8) * (mask.voxels > 0))


def replace_one_byte(path, at=-2):
    before, content = path.stat(), bytearray(path.read_bytes())
    content[at] ^= 1
    path.chmod(0o644)
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def pretending_version(folder, library, version):
    """An environment in which `library` reports another version."""
    (folder / f"{library}-{version}.dist-info").mkdir()
    (folder / f"{library}-{version}.dist-info/METADATA").write_text(f"Name: {library}\nVersion: {version}\n")
    return {"PYTHONPATH": str(folder)}


def fold_testing(folder, case):
    (row,) = (
        row for row in read_table(folder / "results/s/splits.csv") if (row["case"], row["role"]) == (case, "test")
    )
    return f"fold{row['fold']}"
