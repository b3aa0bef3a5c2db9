"""The commands that remove what a study stored."""

from pathlib import Path
from typing import Annotated

import typer

from prostaflow.cli.installation import find_study

commands = typer.Typer()

StudyFiles = Annotated[
    list[Path], typer.Argument(metavar="STUDY.yaml...", help="Study files, or `demo`.", parser=find_study)
]
Yes = Annotated[bool, typer.Option("--yes", help="Remove it. Without this, it is only shown.")]


@commands.command()
def gc(
    studies: StudyFiles,
    older_than: Annotated[str, typer.Option(help="Keep what was used since: 12h, 30d or 8w.")] = "30d",
    yes: Yes = False,
) -> None:
    """Free the disk of what no study uses any more. Safe beside running jobs, and in a shared store."""
    from prostaflow.cli.gc import collect_garbage

    collect_garbage(studies, older_than, yes)


@commands.command()
def erase(
    studies: StudyFiles,
    patient: Annotated[str, typer.Option(help="The patient's id, or one of their cases: CASE or COHORT/CASE.")],
    yes: Yes = False,
) -> None:
    """Erase one patient from the store and results, and name the models that learned from them."""
    from prostaflow.cli.erase import erase_patient

    erase_patient(studies, patient, yes)
