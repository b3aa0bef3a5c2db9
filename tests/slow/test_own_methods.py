"""The manual's examples of comparing methods, each as a whole study."""

import shutil

import numpy as np
import pytest
import yaml
from scipy import ndimage

from manual import example, shrunk, write_python_examples
from prostaflow.imaging.formats.nifti import read_nifti, write_nifti
from prostaflow.imaging.phantoms import make_adc
from small_study import edit_keeping_mtime
from support import REPOSITORY, command, contents, read_table, run_study, write_phantom_cohort, write_study, write_table

SMALL = {"width": 8, "depth": 2, "size": 32, "epochs": 1, "steps_per_epoch": 20}
LEARNS = {"width": 16, "depth": 3, "size": 48, "epochs": 4}
HOLDOUT = {"h": {"train": "ours", "test": "ours", "holdout": ["c4", "c5"]}}


@pytest.fixture
def folder(tmp_path):
    write_phantom_cohort(tmp_path / "ours", [f"c{number}" for number in range(6)])
    return tmp_path


def means(folder, study="s"):
    rows = read_table(folder / f"results/{study}/tables/summary.csv")
    return {(row["model"], row["region"]): float(row["dsc_pct_mean"]) for row in rows}


def exported(folder):
    """What the audit printed."""
    output = run_study(folder, "crate", verb="export")[0]
    command("prostaflow", "verify", "crate", cwd=folder)
    assert not [name for name, content in contents(folder / "crate").items() if str(folder).encode() in content]
    return output


def predicts_as_the_study_did(folder, model, *options):
    command("prostaflow", "predict", f"results/s/runs/{model}/h", "ours/5.nii.gz", "--out", model, *options, cwd=folder)
    mask = read_nifti(folder / f"results/s/runs/{model}/h/fold0/predictions/ours/c5.nii.gz").voxels
    return np.array_equal(read_nifti(folder / model / "5.nii.gz").voxels, mask)


def test_the_four_kinds_run_side_by_side(tmp_path):
    study = shutil.copytree(REPOSITORY / "studies", tmp_path / "studies") / "side-by-side.yaml"
    command("prostaflow", "run", study, cwd=tmp_path)
    scores = means(tmp_path, "side-by-side")
    assert {model for model, _ in scores} == yaml.safe_load(study.read_text())["models"].keys()
    assert min(scores.values()) > 70
    assert "Nothing to be done" in command("prostaflow", "run", study, cwd=tmp_path)
    assert "the same bytes" in command("prostaflow", "rerun", study, "mine/cv/fold1", cwd=tmp_path)
    assert command("prostaflow", "status", study, cwd=tmp_path).count(" done ") == 9
    command("prostaflow", "export", study, "crate", cwd=tmp_path)
    command("prostaflow", "reproduce", "crate", "--out", "again", "--trust-code", cwd=tmp_path)


def test_own_networks_train_in_both_frameworks_and_run_only_when_trusted(folder):
    write_python_examples("new-architecture.md", folder)
    models = example("new-architecture.md", "mine:")["models"] | example("new-architecture.md", "in_keras:")["models"]
    write_study(folder, task="cascade", setups=HOLDOUT, **shrunk({"models": models}, SMALL))
    good = (folder / "nets/focal.py").read_text()
    (folder / "nets/focal.py").write_text(good.replace(".mean()", ".maen()"))
    output, computed = run_study(folder, fails=True)
    assert ("focal.py, line 7" in output, computed) == (True, {})
    (folder / "nets/focal.py").write_text(good)
    assert run_study(folder)[1]["train"] == 4
    (folder / "nets/focal.py").write_text(f"# Lin et al.\n{good}")
    assert not run_study(folder)[1]["train"]
    exported(folder)
    shutil.rmtree(folder / "nets")
    refusal = command(
        "prostaflow", "predict", "results/s/runs/mine/h", "ours/5.nii.gz", "--out", "x", cwd=folder, fails=True
    )
    assert "--trust-code" in refusal
    assert all(predicts_as_the_study_did(folder, model, "--trust-code") for model in models)


def test_a_model_learns_from_a_second_channel_that_alone_holds_the_anatomy(folder):
    rows = read_table(folder / "ours/cases.csv")
    for number, row in enumerate(rows):
        noise = ndimage.gaussian_filter(np.random.default_rng(number).normal(500, 900, (14, 96, 96)), (0, 1, 1))
        edit_keeping_mtime(folder / "ours" / row["image"], lambda image, noise=noise: image.holding(noise.astype("f4")))
        row["adc"] = f"{number}_adc.nii.gz"
        write_nifti(make_adc(read_nifti(folder / "ours" / row["mask"]), number), folder / "ours" / row["adc"])
    write_table(folder / "ours/cases.csv", rows)
    keys = example("comparing.md", "with_adc")
    keys["models"]["t2_alone"] = {"recipe": "compact"}
    write_study(folder, task="gland", setups=HOLDOUT, **shrunk(keys, LEARNS | {"epochs": 3}))
    run_study(folder)
    assert means(folder)["with_adc", "gland"] > 88 > 50 > means(folder)["t2_alone", "gland"]
    assert predicts_as_the_study_did(folder, "with_adc", "--with", "adc=ours/5_adc.nii.gz")
    with_nothing = ("predict", "results/s/runs/with_adc/h", "ours/5.nii.gz", "--out", "x")
    assert "--with adc=PATH" in command("prostaflow", *with_nothing, cwd=folder, fails=True)
    exported(folder)
    edit_keeping_mtime(folder / "ours/2_adc.nii.gz", lambda adc: adc.holding(adc.voxels[:7]))
    for verb in ("check", "run"):
        output = run_study(folder, verb=verb, fails=True)[0]
        assert ("case 'c2' of cohort ours" in output, "ours/2_adc.nii.gz: it does not cover" in output) == (True, True)


def add_balls(folder, number, balls):
    """Bright ones of 0.5 ml beside the gland, each by its label and its side."""
    image, mask = (read_nifti(folder / f"ours/{number}{ending}.nii.gz") for ending in ("", "_mask"))
    voxels, labels, centre = image.voxels.copy(), mask.voxels.copy(), np.argwhere(mask.voxels).mean(axis=0)
    offsets_mm = (np.moveaxis(np.indices(labels.shape), 0, -1) - centre) * mask.spacing_mm
    for label, side in balls.items():
        ball = np.linalg.norm(offsets_mm - [0, 16, 26 * side], axis=-1) < 5
        voxels[ball], labels[ball] = 900, label
    write_nifti(image.holding(voxels), folder / f"ours/{number}.nii.gz")
    write_nifti(mask.holding(labels), folder / f"ours/{number}_mask.nii.gz")


def test_a_small_region_is_learned_though_some_cases_lack_it(folder):
    for number in (0, 1, 5):
        add_balls(folder, number, {3: 1})
    keys = example("comparing.md", "task: regions")
    write_study(folder, setups=HOLDOUT, report="full", models={"m": {"recipe": "compact", **LEARNS}}, **keys)
    assert "3 of 6 cases have no `vesicles`" in run_study(folder, verb="check")[0]
    run_study(folder)
    assert min(means(folder).values()) > 70
    assert "vesicles is not scored" in (folder / "results/s/report.html").read_text()
    assert predicts_as_the_study_did(folder, "m", "--slicer")
    assert float(read_table(folder / "m/volumes.csv")[0]["vesicles_ml"]) == pytest.approx(0.5, abs=0.25)
    exported(folder)


def test_left_and_right_regions_that_look_the_same_keep_their_sides(folder):
    for number in range(6):
        add_balls(folder, number, {3: 1, 4: -1})
    cohorts = {"ours": {"cases": "ours/cases.csv", "labels": {"pz": 1, "cg": 2, "links": 3, "rechts": 4}}}
    models = {"m": {"recipe": "compact", **LEARNS}}
    write_study(folder, task="regions", regions=["rechts", "links"], cohorts=cohorts, setups=HOLDOUT, models=models)
    run_study(folder)
    assert min(means(folder).values()) > 70


def test_fine_tuning_starts_from_the_weights_and_never_tests_their_patients(folder):
    old = folder / "elsewhere"
    write_phantom_cohort(old / "ours", ["x", "y", "z"])  # the scans of c0 to c2
    write_study(
        old,
        task="gland",
        setups={"f": {"train": "ours", "split": "none"}},
        models={"m": {"recipe": "compact", **LEARNS, "epochs": 2}},
    )
    run_study(old)
    tuned = {"recipe": "compact", "epochs": 1, "steps_per_epoch": 2, "start_from": "elsewhere/results/s/runs/m/f"}
    write_study(folder, task="gland", setups=HOLDOUT, models={"tuned": tuned | {"width": 8}})
    assert "models.tuned.width: elsewhere/results/s/runs/m/f has 16" in run_study(folder, fails=True)[0]
    write_study(folder, task="gland", models={"tuned": tuned})
    output, computed = run_study(folder, fails=True)
    assert ("the patients of ours/c0, ours/c1, ours/c2, so" in output, computed["train"]) == (True, 0)
    write_study(folder, task="gland", setups=HOLDOUT, models={"tuned": tuned})
    run_study(folder)
    assert means(folder)["tuned", "gland"] > 80
    assert "unknown" not in exported(folder)
    command("prostaflow", "reproduce", "crate", "--scans", "ours", "--out", "again", cwd=folder)
    shutil.copytree(old / "results/s/runs/m/f/fold0/model", folder / "old/model")
    write_study(
        folder,
        task="gland",
        setups=HOLDOUT,
        report="full",
        **shrunk(example("comparing.md", "tuned"), {"epochs": 1, "steps_per_epoch": 2}),
    )
    assert not run_study(folder)[1]["train"]
    assert "training cases are unknown" in run_study(folder, verb="audit")[0]
    assert "training cases are unknown" in (folder / "results/s/report.html").read_text()
