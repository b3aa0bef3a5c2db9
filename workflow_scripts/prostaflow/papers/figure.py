"""A figure like the papers' third: one slice of each case, with contours."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from prostaflow.engine.step import Step
from prostaflow.engine.tickets import Unit

if TYPE_CHECKING:
    from prostaflow.study.cohorts import Case
    from prostaflow.study.study import Study

_FILES = ("figure3.png", "figure3.pdf")


@dataclass(frozen=True)
class Wish:
    """A panel as a paper asks for it. A model that does not test the case in that setup is left out."""

    title: str
    case: "Case"
    setup: str
    models: list[str]


@dataclass(frozen=True)
class Cell:
    title: str
    case: str
    setup: str
    models: list[str]


@dataclass(frozen=True)
class Inputs:
    image: dict[str, str]
    mask: dict[str, str]
    prediction: dict[str, str]
    """By model/setup/cohort/case. Images and masks are by cohort/case."""


@dataclass(frozen=True)
class Settings:
    rows: list[list[Cell]]
    has_zones: bool
    is_synthetic: bool


def run(inputs: Inputs, settings: Settings, out: Path) -> None:
    from prostaflow.papers.contours import model_colours, read_panel, write_contour_figure

    colours = model_colours(model for row in settings.rows for cell in row for model in cell.models)
    rows = [[read_panel(inputs, cell, settings.has_zones, colours) for cell in row] for row in settings.rows]
    heading = "The gland's central slice" + (" (synthetic data)" if settings.is_synthetic else "")
    write_contour_figure(rows, heading, [out / name for name in _FILES])


STEP = Step("contour_figure", run)


def unit(study: "Study", wishes: list[list[Wish]]) -> Unit:
    inputs, predictions = Inputs({}, {}, {}), study.first_predictions(study.settings.setups)

    def cell(wish: Wish) -> Cell:
        key, models = wish.case.key, [model for model in wish.models if (model, wish.setup, wish.case) in predictions]
        inputs.image[key], inputs.mask[key] = study.image(wish.case), study.mask(wish.case, study.task)
        inputs.prediction.update(
            {f"{model}/{wish.setup}/{key}": predictions[model, wish.setup, wish.case] for model in models}
        )
        return Cell(wish.title, key, wish.setup, models)

    settings = Settings([list(map(cell, row)) for row in wishes], bool(study.task.zones), study.is_synthetic)
    return STEP.unit(inputs, settings, {name: study.paths.figure(name) for name in _FILES})
