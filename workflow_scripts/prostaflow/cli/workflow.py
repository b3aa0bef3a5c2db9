"""Starting Snakemake on a study."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from platformdirs import site_config_path, user_config_path

from prostaflow.errors import UserError
from prostaflow.study.yaml_text import read_yaml

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the workflow inside the package; a checkout has it at its root.
_WORKFLOW = _PACKAGE / "workflow" if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parents[1]
_CORE_OPTIONS = ("-c", "--cores", "-j", "--jobs", "--profile", "-e", "--executor")


def run_snakemake(study: Path, arguments: list[str]) -> NoReturn:
    try:
        read_yaml(study)  # Snakemake reads the file before the Snakefile can, and explains bad YAML poorly
    except UserError as error:
        raise UserError(f"{study}: {error}") from error
    # These come first so that the user's own win. The last takes one value, so a target may follow it.
    ours = ["--configfile", str(study.absolute()), "--snakefile", str(_WORKFLOW / "Snakefile")]
    if not os.environ.get("SNAKEMAKE_PROFILE") and not any(word.startswith(_CORE_OPTIONS) for word in arguments):
        ours += ["--cores", "all"]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *ours, *_with_our_slurm_profile(arguments)])


def rerun(study_file: Path, run: str, arguments: list[str]) -> NoReturn:
    """Force one run's first job. The tables follow if the study has them; else only that run is built."""
    from prostaflow.study.jobs.workflow import plan_jobs
    from prostaflow.study.study import load_study
    from prostaflow.study.validation import suggest

    study = load_study(study_file)
    run, jobs = run.strip("/").removeprefix(study.paths.run("")), [job.name for job in plan_jobs(study)]
    if f"score/{run}" not in jobs:
        runs = [job.removeprefix("score/") for job in jobs if job.startswith("score/")]
        raise UserError(f"{study_file} has no run `{run}`. {suggest(run, runs)}")
    first = next(job for job in (f"train/{run}", f"postprocess/{run}") if job in jobs)
    target = "all" if os.path.exists(study.paths.receipt("aggregate")) else study.paths.scores(run)
    run_snakemake(study_file, [target, *arguments, "--forcerun", study.paths.receipt(first)])


def _with_our_slurm_profile(arguments: list[str]) -> list[str]:
    """`--profile slurm` is the project's, unless Snakemake would find one of that name."""
    folders = (Path(), user_config_path("snakemake"), site_config_path("snakemake"))
    if any(list(folder.glob("slurm/*.yaml")) for folder in folders):
        return arguments
    words = [part for word in arguments for part in (word.split("=") if word == "--profile=slurm" else [word])]
    return [
        str(_WORKFLOW / "slurm") if (before, word) == ("--profile", "slurm") else word
        for before, word in zip(["", *words], words, strict=False)
    ]
