"""The commands. Each imports what it needs when it runs, so that --help is quick."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from prostaflow.errors import UserError

app = typer.Typer(
    help="Prostate MRI segmentation studies, from scanner files to tables. For research, not for diagnosis.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(context: typer.Context, study: Annotated[Path, typer.Argument(help="The study's YAML file.")]) -> None:
    """Run a study. Results go to results/ in the working folder. Targets and options after STUDY go to Snakemake."""
    from prostaflow.cli.workflow import snakemake_command

    os.execv(sys.executable, snakemake_command(study, context.args))


@app.command()
def convert(
    source: Annotated[Path, typer.Argument(help="A DICOM folder, or an MHD, MHA, NRRD or NIfTI file.")],
    out: Annotated[Path, typer.Argument(help="The .nii.gz or .nii file to write.")],
    series: Annotated[str | None, typer.Option(help="A DICOM series' number, description or UID.")] = None,
) -> None:
    """Convert one scan to NIfTI."""
    from prostaflow.cli.single_files import convert_scan

    print(f"{out}: {convert_scan(source, out, series).describe()}")


@app.command()
def score(
    prediction: Annotated[Path, typer.Argument(help="The mask to judge.")],
    reference: Annotated[Path, typer.Argument(help="The true mask, on the same grid.")],
    label: Annotated[
        list[int] | None, typer.Option(help="A label of the region; repeat it for several. Default: all but 0.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score one mask against another: DSC, HD, HD95, average boundary distance and RAVD."""
    from prostaflow.cli.single_files import score_masks

    scores = score_masks(prediction, reference, label or [])
    print(json.dumps(scores) if as_json else "\n".join(f"{name:<9}{value:8.2f}" for name, value in scores.items()))


def main() -> None:
    try:
        app()
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
