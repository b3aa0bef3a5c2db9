import pytest
import yaml

from support import REPOSITORY, command, run_study, write_study

PHANTOMS = {"ours": {"layout": "phantoms", "scanner": "a", "patients": 4}}
TINY = {"width": 2, "depth": 2, "size": 32, "epochs": 1, "steps_per_epoch": 4}


def test_asking_for_one_folds_scores_builds_only_that_fold(tmp_path):
    write_study(tmp_path, cohorts=PHANTOMS, models={"m": {"recipe": "compact", **TINY}, "other": {"recipe": "znet"}})
    _, computed = run_study(tmp_path, "results/s/runs/m/cv/fold1/scores.csv")
    assert (computed["train"], computed["prepare"]) == (1, 4)
    assert [path.relative_to(tmp_path).as_posix() for path in tmp_path.glob("results/s/runs/*/*/*")] == [
        "results/s/runs/m/cv/fold1"
    ]
    assert not (tmp_path / "results/s/tables").exists()
    assert "has no score/m/cv/fold2" in run_study(tmp_path, "results/s/runs/m/cv/fold2/scores.csv", fails=True)[0]


@pytest.mark.parametrize("program", ["prostaflow", "snakemake"])
def test_a_faulty_study_is_refused_before_anything_is_written(tmp_path, program):
    write_study(tmp_path, cohorts=PHANTOMS, fodls=2)
    arguments = ["run"] if program == "prostaflow" else ["-s", REPOSITORY / "Snakefile", "-c1", "--configfile"]
    assert "unknown key `fodls`" in command(program, *arguments, "study.yaml", cwd=tmp_path, fails=True)
    assert not (tmp_path / "results").exists()


def test_a_given_study_replaces_the_demo_whole(tmp_path):
    write_study(tmp_path, cohorts=PHANTOMS)
    dry_run = ("snakemake", "-s", REPOSITORY / "Snakefile", "-n")
    assert "scanner_a" in command(*dry_run, cwd=tmp_path)
    assert "scanner_a" not in command(*dry_run, "--configfile", "study.yaml", cwd=tmp_path)
    assert "fold2" in command(*dry_run, "--configfile", "study.yaml", "--config", "folds=3", cwd=tmp_path)


def test_the_demos_generated_cohorts_stay_up_to_date_and_pass_the_audit(tmp_path):
    demo = yaml.safe_load((REPOSITORY / "config.yaml").read_text())
    write_study(tmp_path, **demo | {"models": {"control": {"recipe": "whole-gland"}}})
    run_study(tmp_path)
    assert "Nothing to be done" in run_study(tmp_path)[0]
    run_study(tmp_path, verb="audit")
    assert "ALTERED" not in command("prostaflow", "trace", "results/demo/tables", cwd=tmp_path)
