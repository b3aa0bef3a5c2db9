"""Builders and runners that several tests share."""

import csv
import json
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import yaml

from prostaflow.imaging.formats.nifti import write_nifti
from prostaflow.imaging.phantoms import make_phantom
from prostaflow.imaging.volume import Volume, affine_from

REPOSITORY = Path(__file__).parents[1]
SHARED = REPOSITORY.parent / "shared"
VERBOSE = "PROSTAFLOW_VERBOSE"
needs_real_data = pytest.mark.shared


def volume_of(voxels, spacing_mm=(3.0, 0.5, 0.8), origin_mm=(10.0, -20.0, 30.0), rotation=None):
    axes = (np.eye(3) if rotation is None else rotation)[:, ::-1] * spacing_mm
    return Volume(np.asarray(voxels), affine_from(axes, np.array(origin_mm)))


def stored_as(volume, order, flips):
    """The same scan with its array axes permuted, then flipped."""
    voxels, to_old = volume.voxels.transpose(order), np.eye(4)[:, [*order, 3]]
    for axis in flips:
        voxels = np.flip(voxels, axis)
        mirror = np.eye(4)
        mirror[axis, axis], mirror[axis, 3] = -1, voxels.shape[axis] - 1
        to_old = to_old @ mirror
    return Volume(np.ascontiguousarray(voxels), volume.affine @ to_old)


def write_table(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def read_table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_phantom_cohort(folder, ids, scanner="a"):
    """Case n is in n.nii.gz and n_mask.nii.gz."""
    rows = [{"case": case, "image": f"{n}.nii.gz", "mask": f"{n}_mask.nii.gz"} for n, case in enumerate(ids)]
    write_table(folder / "cases.csv", rows)
    for number, row in enumerate(rows):
        for volume, column in zip(make_phantom(scanner, number), ("image", "mask"), strict=True):
            write_nifti(volume, folder / row[column])


def write_measurements(path, **measured):
    """A converted case's case.json."""
    usual = {"size": [96, 96, 14], "spacing_mm": [1, 1, 3], "gland_slices": 9, "gland_width_mm": 50}
    path.write_text(
        json.dumps(usual | {"volumes_ml": {}, "islands": 0, "islands_ml": 0, "gain_if_reversed": 0} | measured)
    )
    return str(path)


def write_study(folder, **keys):
    study = {
        "name": "s",
        "task": "zones",
        "folds": 2,
        "report": "none",
        "cohorts": {"ours": {"cases": "ours/cases.csv", "labels": {"pz": 1, "cg": 2}}},
        "setups": {"cv": {"train": ["ours"], "test": ["ours"]}},
        "models": {"m": {"recipe": "compact"}},
    }
    path = folder / "study.yaml"
    path.write_text(yaml.safe_dump(study | keys, sort_keys=False))
    return path


def command(program, *arguments, cwd=None, fails=False, env=None):
    """Run an installed program as a user would, and give all that it printed."""
    done = subprocess.run(
        [Path(sys.executable).parent / program, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {VERBOSE: "0"} | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert (done.returncode != 0) == fails, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


def run_study(folder, *arguments, verb="run", verbose=True, env=None, **options):
    """What it printed, and how many units of each step it computed."""
    options["env"] = (env or {}) | {VERBOSE: str(int(verbose))}
    before = set(folder.glob(".store/records/*/*/*/record.json"))
    output = command("prostaflow", verb, "study.yaml", *arguments, cwd=folder, **options)
    added = set(folder.glob(".store/records/*/*/*/record.json")) - before
    return output, Counter(json.loads(path.read_text())["request"]["step"] for path in added)


def wait_for(condition, seconds):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.2)
    return result


def contents(folder, pattern="**/*"):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob(pattern) if path.is_file()}


def write_program(folder, name, source):
    """A stand-in for a program, in Python. Gives the PATH on which it comes first."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(f"#!{sys.executable} -S\n{source}\n")
    (folder / name).chmod(0o755)
    return f"{folder}:{os.environ['PATH']}"


def write_nvidia_smi(folder, *gpus):
    """Each GPU is its name, compute capability, driver and free memory."""
    lines = (
        f"{n}, GPU-{n}a, {name}, {capability}, {driver}, 81559, {free}"
        for n, (name, capability, driver, free) in enumerate(gpus)
    )
    return write_program(folder, "nvidia-smi", f"print({os.linesep.join(lines)!r})")


def write_slicer_file(grid, path, segments, crop=False):
    """By hand, as 3D Slicer does. Each segment is its name, layer, label value and voxels."""
    layers = np.zeros((*grid.voxels.shape, max(layer for _, layer, _, _ in segments) + 1), np.uint8)
    for _, layer, value, voxels in segments:
        layers[voxels, layer] = value
    used = np.argwhere(layers.any(axis=-1) if crop else np.ones(grid.voxels.shape))
    layers = layers[tuple(map(slice, used.min(axis=0), used.max(axis=0) + 1))]
    origin, *axes = (
        str(tuple(vector.tolist())).replace(" ", "")
        for vector in (grid.affine[:3] @ [*used.min(axis=0), 1], *grid.affine[:3, 2::-1].T)
    )
    sizes, kinds = list(layers.shape[2::-1]), ["domain"] * 3
    if layers.shape[-1] > 1:
        sizes, kinds, axes = [layers.shape[-1], *sizes], ["list", *kinds], ["none", *axes]
    header = f"NRRD0004\ntype: uint8\ndimension: {len(sizes)}\nspace: left-posterior-superior\nencoding: raw\n"
    header += f"sizes: {' '.join(map(str, sizes))}\nkinds: {' '.join(kinds)}\n"
    header += f"space directions: {' '.join(axes)}\nspace origin: {origin}\n"
    for n, (name, layer, value, _) in enumerate(segments):
        header += f"Segment{n}_Name:={name}\nSegment{n}_Layer:={layer}\nSegment{n}_LabelValue:={value}\n"
    path.write_bytes(f"{header}\n".encode() + layers.tobytes())
