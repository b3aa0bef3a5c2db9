"""Snakemake with the console. It is one process, so signals and exit codes are Snakemake's own."""

from prostaflow.engine.snakemake_internals import run_for_console

run_for_console()
