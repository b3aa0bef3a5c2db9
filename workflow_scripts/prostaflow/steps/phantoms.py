"""A cohort of synthetic scans, written as a scanner would, with a case table."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from prostaflow.engine.step import Nothing, Step
from prostaflow.engine.tickets import Job
from prostaflow.report.csv_files import write_csv

if TYPE_CHECKING:
    from prostaflow.study.cohorts import Cohort
    from prostaflow.study.study import StudyData


@dataclass(frozen=True)
class Settings:
    scanner: str
    rows: list[dict[str, str]]


def run(inputs: Nothing, settings: Settings, out: Path) -> None:
    from prostaflow.imaging.formats.itk_formats import write_itk
    from prostaflow.imaging.formats.phantom_files import write_dicom
    from prostaflow.imaging.phantoms import make_adc, make_phantom, make_second_reading

    folder = out / "cohort"
    folder.mkdir()
    for number, row in enumerate(settings.rows):
        image, zones = make_phantom(settings.scanner, number)
        (write_itk if Path(row["image"]).suffix else write_dicom)(image, folder / row["image"])
        write_itk(zones, folder / row["mask"])
        for column, make in (("adc", make_adc), ("reader2", make_second_reading)):
            if column in row:
                write_itk(make(zones, number), folder / row[column])
    write_csv(folder / "cases.csv", settings.rows)


STEP = Step("phantoms", run)


def job(study: "StudyData", cohort: "Cohort") -> Job:
    from prostaflow.study.layouts import phantom_rows

    scanner, unused = cohort.settings.scanner or "", {"adc", "reader2"}.difference(cohort.cases[0].channels)
    if any(method.is_outside for method in study.methods.values()):
        unused.discard("reader2")
    rows = phantom_rows(scanner, cohort.settings.patients or 0)
    settings = Settings(scanner, [{key: cell for key, cell in row.cells.items() if key not in unused} for row in rows])
    return Job(
        f"phantoms/{cohort.name}", [], [STEP.unit(Nothing(), settings, {"cohort": study.paths.phantoms(cohort.name)})]
    )
