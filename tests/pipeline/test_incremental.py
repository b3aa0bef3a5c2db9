"""One small study, run once, then copied and changed. Exactly what depends on a change is computed again."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import SimpleITK as sitk

from prostaflow.imaging.formats.nifti import read_nifti, write_nifti
from small_study import STUDY, TINY, edit_keeping_mtime, pretending_version, replace_one_byte, shifted
from support import REPOSITORY, command, contents, read_table, run_study, stored_as, write_study


def test_results_are_on_the_scans_grid_and_scored_as_an_outside_tool_scores_them(finished):
    rows = read_table(finished / "results/s/tables/cases.csv")
    assert {row["case"] for row in rows} == {"a/b", "'=1+1", "<b>{x}$(y)"}
    prediction = sitk.ReadImage(finished / "results/s/runs/m/h/fold0/predictions/ours/a%2Fb.nii.gz")
    overlap = sitk.LabelOverlapMeasuresImageFilter()
    overlap.Execute(prediction, sitk.ReadImage(finished / "ours/3_mask.nii.gz"))
    for region, label in (("pz", 1), ("cg", 2)):
        (row,) = (row for row in rows if (row["case"], row["region"]) == ("a/b", region))
        assert float(row["dsc_pct"]) == pytest.approx(100 * overlap.GetDiceCoefficient(label), abs=1e-4)
        assert float(row["dsc_pct"]) > 80


def test_a_second_run_does_nothing_even_if_files_are_touched(folder):
    (folder / "ours/0.nii.gz").touch()
    with (folder / "study.yaml").open("a") as file:
        file.write("# a comment\n")
    output, computed = run_study(folder)
    assert "Nothing to be done" in output
    assert not computed


def test_another_spelling_of_pythons_path_starts_nothing(folder):
    arguments = ("-m", "snakemake", "-s", REPOSITORY / "Snakefile", "-c1", "--configfile", "study.yaml")
    output = subprocess.check_output(
        [os.path.relpath(sys.executable, folder), *arguments], cwd=folder, stderr=subprocess.STDOUT, text=True
    )
    assert "Nothing to be done" in output


def test_deleted_results_come_back_byte_for_byte_without_computing_or_a_framework(folder):
    before = contents(folder / "results")
    shutil.rmtree(folder / "results")
    output, computed = run_study(folder, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert not computed
    assert contents(folder / "results") == before
    imported = {line.rpartition("|")[2].strip() for line in output.splitlines() if line.startswith("import time:")}
    assert "prostaflow.engine.runner" in imported
    assert imported.isdisjoint({"torch", "tensorflow", "keras"})


def test_edited_or_missing_results_are_put_right_by_bare_snakemake(folder):
    before = contents(folder / "results")
    edit_keeping_mtime(folder / "results/s/cohorts/ours/001/mask.nii.gz", shifted)
    (folder / "results/s/runs/m/h/fold0/model/model.json").unlink()
    (folder / "results/s/tables/summary.csv").write_text("100")
    shutil.rmtree(folder / ".snakemake")
    command("snakemake", "-s", REPOSITORY / "Snakefile", "-c2", "--configfile", "study.yaml", cwd=folder)
    assert contents(folder / "results") == before


def test_a_changed_training_mask_trains_again_though_its_mtime_is_old(folder):
    edit_keeping_mtime(folder / "ours/0_mask.nii.gz", shifted)
    computed = run_study(folder)[1]
    assert (computed["convert"], computed["prepare"], computed["train"]) == (1, 1, 1)


def test_a_changed_held_out_mask_changes_only_scores(folder):
    edit_keeping_mtime(folder / "ours/3_mask.nii.gz", shifted)
    assert run_study(folder)[1] == {"convert": 1, "check": 1, "prepare": 1, "score": 1, "aggregate": 1}


def test_a_flipped_and_permuted_scan_gets_the_same_mask_and_scores(folder):
    path, tables = (
        folder / "results/s/runs/m/h/fold0/predictions/ours/a%2Fb.nii.gz",
        contents(folder / "results/s/tables"),
    )
    expected = stored_as(read_nifti(path), (2, 0, 1), (0, 1))
    edit_keeping_mtime(folder / "ours/3.nii.gz", lambda image: stored_as(image, (2, 0, 1), (0, 1)))
    assert not {"train", "infer"} & run_study(folder)[1].keys()
    assert np.array_equal(read_nifti(path).voxels, expected.voxels)
    assert contents(folder / "results/s/tables") == tables


def test_a_post_processing_setting_trains_nothing_and_going_back_computes_nothing(folder):
    before = contents(folder / "results")
    write_study(folder, **STUDY | {"models": {"m": TINY | {"threshold": 0.7}}})
    assert run_study(folder)[1] == {"describe_model": 1, "postprocess": 3, "score": 1, "aggregate": 1}
    write_study(folder, **STUDY)
    assert not run_study(folder)[1]
    assert contents(folder / "results") == before


def test_moving_data_and_renaming_a_model_train_nothing_and_leave_no_old_run(folder):
    (folder / "ours").rename(folder / "moved")
    cohorts = {"ours": {"cases": "moved/cases.csv", "labels": {"pz": 1, "cg": 2}}}
    write_study(folder, **STUDY | {"cohorts": cohorts, "models": {"renamed": TINY}})
    assert run_study(folder)[1] == {"score": 1, "aggregate": 1}
    assert os.listdir(folder / "results/s/runs") == ["renamed"]


def test_a_networks_code_counts_and_its_comments_do_not(folder, tmp_path):
    shutil.copytree(REPOSITORY / "workflow_scripts", tmp_path / "workflow_scripts")
    networks = tmp_path / "workflow_scripts/prostaflow/learning/networks"

    def run():
        arguments = ("-s", REPOSITORY / "Snakefile", "-c2", "--configfile", "study.yaml")
        return command("snakemake", *arguments, cwd=folder, env={"PYTHONPATH": str(tmp_path / "workflow_scripts")})

    (networks / "compact.py").write_text((networks / "compact.py").read_text() + "# a comment\n")
    (networks / "segnet.py").write_text("raise NotImplementedError")
    assert "Nothing to be done" in run()
    (networks / "torch_layers.py").write_text((networks / "torch_layers.py").read_text().replace("nn.ReLU", "nn.SiLU"))
    assert "train/m/h/fold0: 2 computed" in run()


def test_bad_cases_are_all_named_and_no_old_table_is_left_standing(folder):
    (folder / "ours/1.nii.gz").write_bytes(b"damaged")
    edit_keeping_mtime(folder / "ours/2_mask.nii.gz", lambda mask: mask.holding(mask.voxels * 100))
    output, _ = run_study(folder, fails=True)
    assert all(
        words in output for words in ("case 'NA' of cohort ours", "1.nii.gz", "case 'Müller 1'", "2_mask.nii.gz")
    )
    assert "case 'NA'" in output.partition("convert/ours failed: ")[2]
    assert not (folder / "results/s/tables/summary.csv").exists()


def test_a_copy_of_a_test_scan_is_kept_out_of_training_as_if_it_were_excluded(folder):
    for name in (".nii.gz", "_mask.nii.gz"):
        write_nifti(stored_as(read_nifti(folder / f"ours/3{name}"), (0, 1, 2), (1,)), folder / f"ours/0{name}")
    output, computed = run_study(folder)
    assert computed["train"] == 1
    assert "Cases kept out of some training, as the same scan is tested: 1" in output
    assert [row["case"] for row in read_table(folder / "results/s/splits.csv") if "kept out" in row["reason"]] == [
        "001"
    ]
    assert "identical" in run_study(folder, "--recompute", "train", verb="audit")[0]
    cohort = {"cases": "ours/cases.csv", "labels": {"pz": 1, "cg": 2}, "exclude": {"001": "a copy"}}
    write_study(folder, **STUDY, cohorts={"ours": cohort})
    assert not run_study(folder)[1]["train"]


def test_a_replaced_raw_file_or_dicom_slice_is_converted_again(folder):
    replace_one_byte(folder / "ours/4.raw", at=4000)
    replace_one_byte(folder / "ours/5/0007.dcm", at=-9000)
    computed = run_study(folder)[1]
    assert (computed["convert"], computed["train"]) == (2, 0)


def test_a_renamed_study_with_an_added_model_computes_only_that_model(folder):
    write_study(folder, **STUDY | {"name": "t", "models": {"m": TINY, "control": {"recipe": "whole-gland"}}})
    assert run_study(folder)[1] == {"whole_gland": 3, "score": 1, "aggregate": 1}


def test_a_librarys_version_counts_only_for_the_steps_that_use_it(folder, tmp_path):
    computed = run_study(folder, env=pretending_version(tmp_path, "torch", "99.0"))[1]
    assert computed == {"train": 1, "infer": 3}


def test_rerun_trains_again_and_says_that_the_bytes_are_the_same(folder):
    before = contents(folder / "results/s/tables")
    output, computed = run_study(folder, "m/h/fold0", verb="rerun")
    assert computed == {"train": 1, "describe_model": 1}
    assert "train/m/h/fold0: 2 computed, 0 from the store; the same bytes as before" in output
    assert contents(folder / "results/s/tables") == before
    assert "Did you mean `m/h/fold0`" in run_study(folder, "m/h/fold1", verb="rerun", fails=True)[0]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["-R", "postprocess"], {"postprocess": 3}),
        (["-R", "split", "score"], {"split": 1, "score": 1}),
        (["-f", "results/s/runs/m/h/fold0/scores.csv"], {"score": 1}),
        (["-F", "results/s/splits.csv"], {"convert": 6, "check": 1, "split": 1}),
    ],
)
def test_snakemakes_force_flags_go_past_the_store(folder, flags, expected):
    assert run_study(folder, *flags)[1] == expected


def test_a_fold_whose_loss_is_nan_fails_once_and_the_others_go_on(folder):
    diverging = TINY | {"optimiser": "sgd", "learning_rate": 1e6, "weight_decay": 10}
    write_study(folder, **STUDY | {"models": {"nan": diverging, "control": {"recipe": "whole-gland"}}})
    output, _ = run_study(folder, "--retries", "1", fails=True)
    assert output.count("Training on") == 1
    assert "the loss became nan in epoch 1" in output
    assert (folder / "results/s/runs/control/h/fold0/scores.csv").exists()
    assert not (folder / "results/s/tables").exists()
    assert "failed: the loss became nan" in run_study(folder, verb="status")[0]
