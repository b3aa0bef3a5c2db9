"""Starting Snakemake on a study."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from platformdirs import site_config_path, user_config_path

from prostaflow.cli.installation import WORKFLOW
from prostaflow.engine.paths import KEEP_TRAINED
from prostaflow.engine.sources import require_utf8
from prostaflow.errors import UserError
from prostaflow.study.yaml_text import read_yaml

_CORE_OPTIONS = ("-c", "--cores", "-j", "--jobs", "--profile", "-e", "--executor")


def run_snakemake(study: Path, arguments: list[str], keep_trained: bool = False, verbose: bool = False) -> NoReturn:
    for path in (Path.cwd(), study):
        require_utf8(path)
    try:
        read_yaml(study)  # Snakemake reads the file before the Snakefile can, and explains bad YAML poorly
    except UserError as error:
        raise UserError(f"{study}: {error}") from error
    ours = ["--configfile", str(study.absolute()), "--snakefile", str(WORKFLOW / "Snakefile")]
    if keep_trained:
        os.environ[KEEP_TRAINED] = "1"
    os.execv(sys.executable, snakemake_command(ours, arguments, verbose))


def snakemake_command(ours: list[str], arguments: list[str], verbose: bool) -> list[str]:
    """`ours` come first so that the user's own win. The last takes one value, so a target may follow it."""
    if not os.environ.get("SNAKEMAKE_PROFILE") and not any(word.startswith(_CORE_OPTIONS) for word in arguments):
        ours = [*ours, "--cores", "all"]
    return [
        sys.executable,
        "-m",
        "snakemake" if verbose else "prostaflow.console",
        *ours,
        *_with_our_slurm_profile(arguments),
    ]


def rerun(study_file: Path, run: str, arguments: list[str], verbose: bool) -> NoReturn:
    """Force one run's trainings. The tables follow if the study has them; else only that run is built."""
    from prostaflow.pipeline.jobs import jobs_by_run, plan_jobs
    from prostaflow.pipeline.loading import load_study
    from prostaflow.study.validation import suggest

    study = load_study(study_file)
    name = run.strip("/").removeprefix(f"{study.paths.runs}/")
    runs = {each.name: jobs for each, jobs in jobs_by_run(job.name for job in plan_jobs(study)).items()}
    if name not in runs:
        raise UserError(f"{study_file} has no run `{name}`. {suggest(name, runs)}")
    jobs = runs[name]
    forced = [job for job in jobs if job.startswith("train/")] or jobs[:1]
    target = "all" if os.path.exists(study.paths.receipt("aggregate")) else study.paths.receipt(jobs[-1])
    run_snakemake(study_file, [target, *arguments, "--forcerun", *map(study.paths.receipt, forced)], verbose=verbose)


def _with_our_slurm_profile(arguments: list[str]) -> list[str]:
    """`--profile slurm` is the project's, unless Snakemake would find one of that name."""
    folders = (Path(), user_config_path("snakemake"), site_config_path("snakemake"))
    if any(list(folder.glob("slurm/*.yaml")) for folder in folders):
        return arguments
    words = [part for word in arguments for part in (word.split("=") if word == "--profile=slurm" else [word])]
    return [
        str(WORKFLOW / "slurm") if (before, word) == ("--profile", "slurm") else word
        for before, word in zip(["", *words], words, strict=False)
    ]
