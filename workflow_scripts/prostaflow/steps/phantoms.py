"""A cohort of synthetic scans, written as a scanner would, with a case table."""

from pathlib import Path
from typing import Any

from prostaflow.imaging.phantom_files import write_dicom, write_itk
from prostaflow.imaging.phantoms import make_phantom
from prostaflow.report.csv_files import write_csv


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    folder = out / "cohort"
    folder.mkdir()
    for number, row in enumerate(settings["rows"]):
        image, zones = make_phantom(settings["scanner"], number)
        (write_itk if Path(row["image"]).suffix else write_dicom)(image, folder / row["image"])
        write_itk(zones, folder / row["mask"])
    write_csv(folder / "cases.csv", settings["rows"])
