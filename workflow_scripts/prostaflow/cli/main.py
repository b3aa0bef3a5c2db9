"""The commands. Each imports what it needs when it runs, so that --help is quick."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from prostaflow.allocator import collect_garbage_seldom
from prostaflow.cli import disk_commands, run_commands
from prostaflow.cli.arguments import (
    ALL_CORES,
    SNAKEMAKE_OPTIONS,
    SOME_CORES,
    Channel,
    Cores,
    Series,
    StudyFile,
    TrustCode,
)
from prostaflow.cli.installation import find_study
from prostaflow.engine.optional_imports import skip_optional_imports
from prostaflow.errors import UserError
from prostaflow.scoring.columns import DEFAULT_TOLERANCE_MM

app = typer.Typer(
    help="Prostate MRI segmentation studies, from scanner files to tables. For research, not for diagnosis.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.add_typer(run_commands.commands)
app.add_typer(disk_commands.commands)


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="A folder with scans and masks, at any depth.")],
    out: Annotated[Path, typer.Option(help="Where to write cases.csv and study.yaml.")] = Path(),
) -> None:
    """Find the scans and masks in a folder, and write a draft case table and study file. Overwrites nothing."""
    from prostaflow.drafting.drafts import write_drafts

    for line in write_drafts(folder, out):
        print(line, flush=True)


@app.command()
def schema() -> None:
    """Print the JSON Schema of a study file, for editors."""
    from prostaflow.methods.schema import schema_text

    print(schema_text(), end="")


@app.command()
def fetch(
    dataset: Annotated[str, typer.Argument(help="promise12, promise12_test, decathlon, prostate158, i2cvb, nci-isbi")],
    out: Annotated[Path, typer.Option(help="The folder in which it gets a folder of its own.")] = Path("data"),
    url: Annotated[str | None, typer.Option(help="A mirror of the archive. The checksum is the same.")] = None,
) -> None:
    """Show a public data set's terms, then download, verify and unpack it."""
    from prostaflow.cli.fetch import fetch_data_set

    fetch_data_set(dataset, out, url)


@app.command()
def check(study: StudyFile, cores: Cores = SOME_CORES) -> None:
    """Convert every case, list every problem, and draw contact sheets. Exits with 0 if nothing stops the study."""
    from prostaflow.cli.check import check_study

    check_study(study, cores)


@app.command(context_settings=SNAKEMAKE_OPTIONS, options_metavar="[STUDY] [--profile slurm] [OPTIONS]")
def doctor(context: typer.Context) -> None:
    """Train for a few steps with each backend, where jobs will run. Show the device, the rate and what is wrong."""
    from prostaflow.cli.doctor import examine

    words = context.args
    has_study = bool(words) and not words[0].startswith("-")
    examine(find_study(words[0]) if has_study else None, words[1:] if has_study else words)


@app.command()
def install(backend: Annotated[str, typer.Argument(help="tensorflow, jax or nnunet")]) -> None:
    """Install nnU-Net, or a framework with its CUDA libraries, in an environment that its jobs then run in."""
    from prostaflow.engine.cluster import frameworks

    print(f"Jobs that need {backend} now run in {frameworks.install(backend)}.")


@app.command()
def folds(study: StudyFile) -> None:
    """Copy each case table with the study's folds filled in, so that they survive new cases. Overwrites nothing."""
    from prostaflow.cli.folds import write_folds

    write_folds(study)


@app.command()
def trace(
    file: Annotated[Path, typer.Argument(help="A file or folder below results/.")],
    store: Annotated[Path | None, typer.Option(help="The store, if it has moved.")] = None,
) -> None:
    """Show the chain from a result back to the raw files, settings, code and versions."""
    from prostaflow.audit import trace as tracing

    for line in tracing.trace(file, store):
        print(line)


@app.command()
def audit(
    study: StudyFile,
    recompute: Annotated[
        str | None, typer.Option(metavar="PATTERN", help="Also run these steps again: a rule, a run, or a glob.")
    ] = None,
) -> None:
    """Rehash every file, look for leaks and rebuild the tables. Exits with 0 only if all holds. Changes nothing."""
    from prostaflow.cli.auditing import audit_study

    audit_study(study, recompute)


@app.command()
def export(
    study: StudyFile,
    out: Annotated[Path, typer.Argument(help="A new folder.")],
    licence: Annotated[
        str | None,
        typer.Option("--license", help="An SPDX name, such as CC-BY-4.0, or an address. Default: review only."),
    ] = None,
) -> None:
    """Audit a study, then write an RO-Crate of it for a reviewer, with no scans and with pseudonyms."""
    from prostaflow.cli.auditing import export_study

    export_study(study, out, licence)


@app.command()
def verify(crate: Annotated[Path, typer.Argument(help="A folder that `export` wrote.")]) -> None:
    """Check an export, on any machine."""
    from prostaflow.cli.auditing import verify_crate

    verify_crate(crate)


@app.command(context_settings=SNAKEMAKE_OPTIONS)
def reproduce(
    context: typer.Context,
    crate: Annotated[Path, typer.Argument(help="A folder that `export` wrote.")],
    out: Annotated[Path, typer.Option(help="A new folder to run it in.")],
    scans: Annotated[
        list[Path] | None,
        typer.Option(exists=True, file_okay=False, help="A folder with its scans and masks, under any names."),
    ] = None,
    trust_code: Annotated[bool, typer.Option("--trust-code", help="Run the Python files of its author's own.")] = False,
) -> None:
    """Run an export's study again, and say whether each result matches. Other options are as for `run`."""
    from prostaflow.cli import reproduce as reproducing

    reproducing.reproduce(crate, scans or [], out, trust_code, context.args)


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(help="A fold's folder, a setup's to ensemble its folds, or an export.")],
    scans: Annotated[list[Path], typer.Argument(help="DICOM folders, image files, case tables or folder trees.")],
    out: Annotated[Path, typer.Option(help="The folder for masks, pictures and volumes.csv.")],
    gland: Annotated[
        list[Path] | None, typer.Option(help="A gland mask for a zones model; one for each scan, in order.")
    ] = None,
    further: Annotated[
        list[str] | None,
        typer.Option(
            "--with", metavar="NAME=PATH", help="A further channel, as adc=PATH; one for each scan, in order."
        ),
    ] = None,
    trust_code: TrustCode = False,
    series: Series = None,
    channel: Channel = None,
    seg: Annotated[bool, typer.Option("--seg", help="Also write a DICOM SEG for each DICOM scan.")] = False,
    slicer: Annotated[bool, typer.Option("--slicer", help="Also write a .seg.nrrd for 3D Slicer.")] = False,
    any_contrast: Annotated[bool, typer.Option("--any-contrast", help="Accept a series that is not a T2.")] = False,
    cores: Cores = ALL_CORES,
) -> None:
    """Segment new scans, but for those that are done. For research, not for diagnosis."""
    from prostaflow.cli.predict import predict_scans, typed_requests
    from prostaflow.predicting.batch import Options

    typed = typed_requests(scans, gland or [], further or [], series, channel)
    predict_scans(model, typed, out, Options(any_contrast, seg, slicer), trust_code, cores)


@app.command()
def export_model(
    model: Annotated[Path, typer.Argument(help="A fold's folder, or a setup's for all of its folds.")],
    out: Annotated[Path, typer.Argument(help="A new folder.")],
    trust_code: TrustCode = False,
    cores: Cores = SOME_CORES,
) -> None:
    """Write a model as ONNX files, which `predict` runs with no framework and no user's code."""
    from prostaflow.predicting.exporting import export_models

    print("Converting each network, and checking it against its framework on two sizes of scan.", flush=True)
    export_models(model, out, trust_code, cores)
    print(f"Wrote {out}. Give it to `prostaflow predict` as the model.")


@app.command()
def convert(
    source: Annotated[Path, typer.Argument(help="A DICOM folder, or an MHD, MHA, NRRD or NIfTI file.")],
    out: Annotated[Path, typer.Argument(help="The .nii.gz or .nii file to write.")],
    series: Series = None,
    channel: Channel = None,
) -> None:
    """Convert one scan to NIfTI. Overwrites nothing."""
    from prostaflow.cli.convert import convert_scan

    print(f"{out}: {convert_scan(source, out, series, channel).describe()}")


@app.command()
def score(
    prediction: Annotated[Path, typer.Argument(help="The mask to judge.")],
    reference: Annotated[Path, typer.Argument(help="The true mask, on the same grid.")],
    label: Annotated[
        list[str] | None,
        typer.Option(help="A number or name in both masks; REGION=LABEL,LABEL gives a row. Default: all of a few."),
    ] = None,
    prediction_label: Annotated[list[str] | None, typer.Option(help="As --label, in the prediction alone.")] = None,
    reference_label: Annotated[list[str] | None, typer.Option(help="As --label, in the reference alone.")] = None,
    image: Annotated[Path | None, typer.Option(help="The scan, if neither mask has its grid.")] = None,
    tolerance: Annotated[float, typer.Option(min=0.01, help="For the surface Dice, in mm.")] = DEFAULT_TOLERANCE_MM,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score one mask against another: DSC, HD, HD95, surface Dice, average boundary distance and RAVD."""
    from prostaflow.cli.score import Side, score_masks, show_scores

    both = label or []
    sides = Side(prediction, [*both, *(prediction_label or [])]), Side(reference, [*both, *(reference_label or [])])
    print(show_scores(score_masks(*sides, image, tolerance), as_json))


def main() -> None:
    collect_garbage_seldom()
    skip_optional_imports()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the matrices are small, and cases are spread over the cores
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"Error: this needs {error.name}, which an install for prediction alone lacks. Install it with pip.")
