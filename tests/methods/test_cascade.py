import json
import shutil

import numpy as np

from small_study import RUNS, edit_keeping_mtime, fold_testing
from support import contents, read_table, run_study


def trained_on(folder, run):
    receipt = json.loads((folder / f"results/s/receipts/train/{run}.json").read_text())
    return {path.split("/")[-2] for path in receipt["files"] if path.endswith("target.npy")}


def test_a_cascade_scores_three_regions_and_each_stage_learns_from_what_it_may(cascade):
    summary = {
        row["region"]: float(row["dsc_pct_mean"]) for row in read_table(cascade / "results/s/tables/summary.csv")
    }
    assert summary.keys() == {"gland", "cg", "pz"}
    assert min(summary.values()) > 60
    fold = fold_testing(cascade, "c0")
    zones = trained_on(cascade, f"m/cv/{fold}")
    assert len(zones) == 2
    assert trained_on(cascade, f"m@gland/cv/{fold}") == zones | {"g1", "g2"}
    assert trained_on(cascade, "m@gland/final/fold0") == {"c0", "c1", "c2", "c3", "g0", "g1", "g2"}
    assert contents(cascade / RUNS / "final/fold0/model", "[!.]*").keys() == {
        "model.json",
        "weights.safetensors",
        "gland.safetensors",
    }
    assert "Nothing to be done" in run_study(cascade)[0]
    assert run_study(cascade, verb="status")[0].count(" done ") == 4
    run_study(cascade, cascade.parent / "crate", verb="export")


def test_no_reference_reaches_a_cascades_prediction(cascade, tmp_path):
    folder = shutil.copytree(cascade, tmp_path / "copy")
    run = f"{RUNS}/cv/{fold_testing(cascade, 'c1')}"
    edit_keeping_mtime(folder / "ours/1_mask.nii.gz", lambda mask: mask.holding(np.roll(mask.voxels, 20, axis=2)))
    assert not {"fit", "train", "infer", "postprocess"} & run_study(folder, f"{run}/scores.csv")[1].keys()
    assert contents(folder / run / "predictions") == contents(cascade / run / "predictions")
