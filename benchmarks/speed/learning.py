"""The time to a gland DSC on five held-out cases: `compact` beside nnU-Net 2D."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np
from benchmarks.speed.inputs import write_study
from benchmarks.speed.measuring import CORES, PROSTAFLOW, WORK, Cost, Row, emptied, measure
from benchmarks.speed.nnunet import HELD_OUT, SCANS, NnUNet
from scipy import ndimage

from prostaflow.imaging.formats.nifti import read_nifti
from prostaflow.report.csv_files import read_csv
from prostaflow.scoring.metrics import dsc_pct

_BUDGETS = (0.025, 0.05, 0.1, 0.2, 0.4, 1)
_GOAL_PCT = 88


def rows() -> Iterator[Row | str]:
    nnunet = NnUNet.trained(minutes=60)
    theirs = [
        (_nnunet_dsc_pct(nnunet, each["checkpoint"]), Cost(each["seconds"], nnunet.peak_mb)) for each in nnunet.kept
    ]
    goal_pct, ours = max(_GOAL_PCT, *(dsc for dsc, _ in theirs)), []
    for budget in _BUDGETS:
        ours.append(train_compact(budget, WORK / "learning"))
        yield f"`compact` with budget {budget}: DSC {ours[-1][0]:.1f} in {ours[-1][1]}"
        if ours[-1][0] >= goal_pct:
            break
    for wanted in sorted({goal_pct, *(dsc for dsc, _ in theirs)}):
        own, other = (next((cost for dsc, cost in runs if dsc >= wanted), None) for runs in (ours, theirs))
        yield Row(f"Time to DSC {wanted:.1f}", own, "nnU-Net 2D", other or theirs[-1][1], is_bound=not other)


def train_compact(budget: float, folder: Path) -> tuple[float, Cost]:
    """The whole study, from an empty store to its table."""
    cohorts = {"c": {"layout": "promise12", "path": str(SCANS)}}
    setups = {"s": {"train": ["c"], "test": ["c"], "holdout": HELD_OUT}}
    models = {"compact": {"recipe": "compact", "budget": budget}}
    study = write_study(emptied(folder), cohorts, setups=setups, models=models, report="none")
    cost = measure(PROSTAFLOW, "run", study, "--cores", CORES, cwd=folder)
    return fmean(row["dsc_pct"] for row in read_csv(folder / "results/s/tables/cases.csv", ["dsc_pct"])), cost


def _nnunet_dsc_pct(nnunet: NnUNet, checkpoint: str) -> float:
    """With or without keeping the largest component, whichever is better."""
    out = nnunet.folder / "predicted" / checkpoint
    if not all((out / f"{case}.nii.gz").exists() for case in HELD_OUT):
        # It starts a thread for each core of the machine, however few it may use.
        nnunet.predict(nnunet.held_out("images"), emptied(out), checkpoint, OMP_WAIT_POLICY="passive")
    scores = []
    for case in HELD_OUT:
        found, true = (read_nifti(folder / f"{case}.nii.gz").voxels > 0 for folder in (out, nnunet.held_out("labels")))
        components, _ = ndimage.label(found)
        largest = found & (components == np.bincount(components[found], minlength=1).argmax())
        scores.append([dsc_pct(found, true), dsc_pct(largest, true)])
    return float(np.mean(scores, axis=0).max())
