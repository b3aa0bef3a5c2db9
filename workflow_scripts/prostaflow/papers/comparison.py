"""Published values beside the study's own, each with whether it was made as the paper's was."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import nan
from pathlib import Path

from prostaflow.papers.faithfulness import Verdict
from prostaflow.report.tables import Table, estimate

_NOT_RUN = {"papers_data": "", "papers_settings": "", "reproduction": "not run", "differences": ""}
_NOTE = (
    "DSC %. The data count as the paper's if they fit all that it says of them, and the settings if they are the "
    "recipe's defaults with the paper's split."
)


@dataclass(frozen=True)
class Result:
    made_by: str
    mean: float
    sd: float
    verdict: Verdict


@dataclass(frozen=True)
class PublishedValue:
    cell: Mapping[str, str]
    """Where it stands in the paper's table."""
    mean: float
    sd: float
    results: Sequence[Result]


def write_comparison(stem: Path, values: Sequence[PublishedValue]) -> None:
    records, rows = [], []
    differences: list[str] = []
    for value in values:
        results: Sequence[Result | None] = value.results
        for result in results or [None]:
            made_by, mean, sd = (result.made_by, result.mean, result.sd) if result else ("", nan, nan)
            verdict = result.verdict.columns() if result else _NOT_RUN
            published = {"published_mean": value.mean, "published_sd": value.sd}
            records.append(
                {**value.cell, **published, "made_by": made_by, "study_mean": mean, "study_sd": sd, **verdict}
            )
            # The differences are long and recur, so people read them as numbered notes.
            *answers, words = verdict.values()
            if words and words not in differences:
                differences.append(words)
            mark = f"({differences.index(words) + 1})" if words else ""
            rows.append(
                [*value.cell.values(), made_by, estimate(value.mean, value.sd), estimate(mean, sd), *answers, mark]
            )
    names = [name.replace("_", " ").capitalize() for name in values[0].cell]
    header = [
        *names,
        "Made by",
        "Published",
        "This study",
        "Paper's data",
        "Paper's settings",
        "Reproduction",
        "Differs",
    ]
    notes = [_NOTE, *(f"({number}) {words}." for number, words in enumerate(differences, 1))]
    Table(header, rows, "l" * len(names) + "lrrllll", notes).write(stem, records)
