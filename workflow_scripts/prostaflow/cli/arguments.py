"""Arguments and options that several commands take."""

import os
from pathlib import Path
from typing import Annotated

import typer

from prostaflow.cli.installation import find_study

StudyFile = Annotated[Path, typer.Argument(help="The study's YAML file, or `demo`.", parser=find_study)]
Series = Annotated[str | None, typer.Option(help="A DICOM series' number, description or UID.")]
Channel = Annotated[int | None, typer.Option(min=0, help="The T2 volume of a 4D file, from 0.")]
Cores = Annotated[int, typer.Option("--cores", "-c", min=1)]
TrustCode = Annotated[bool, typer.Option("--trust-code", help="Run the Python files of a model's own.")]
ALL_CORES = os.process_cpu_count() or 1
SOME_CORES = min(8, ALL_CORES)  # where each takes much memory
SNAKEMAKE_OPTIONS = {"allow_extra_args": True, "ignore_unknown_options": True}
