"""The commands that run a study and show how far it has come."""

from typing import Annotated

import typer

from prostaflow.cli.arguments import SNAKEMAKE_OPTIONS, StudyFile

commands = typer.Typer()
Verbose = Annotated[
    bool, typer.Option("--verbose", envvar="PROSTAFLOW_VERBOSE", help="Show all that Snakemake and the jobs print.")
]


@commands.command(context_settings=SNAKEMAKE_OPTIONS)
def run(
    context: typer.Context,
    study: StudyFile,
    keep_trained: Annotated[
        bool, typer.Option("--keep-trained", help="Keep models that older code or libraries trained.")
    ] = False,
    verbose: Verbose = False,
) -> None:
    """Run a study. Results go to results/ in the working folder. Targets and options after STUDY go to Snakemake."""
    from prostaflow.cli.workflow import run_snakemake

    run_snakemake(study, context.args, keep_trained, verbose)


@commands.command(context_settings=SNAKEMAKE_OPTIONS)
def rerun(
    context: typer.Context,
    study: StudyFile,
    run: Annotated[str, typer.Argument(help="MODEL/SETUP/foldK")],
    verbose: Verbose = False,
) -> None:
    """Train one fold again, past the store, and say whether the bytes came out the same."""
    from prostaflow.cli import workflow

    workflow.rerun(study, run, context.args, verbose)


@commands.command()
def status(study: StudyFile) -> None:
    """Show each run as done, running, queued, stale, partial or missing, and the store's size."""
    from prostaflow.audit import status as survey
    from prostaflow.pipeline.loading import load_study
    from prostaflow.study.ownership import require_own_results

    loaded = load_study(study)
    require_own_results(study, loaded.paths)
    print(survey.status(loaded).markdown(), end="")
