"""What a model takes over from the one that it starts from."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from prostaflow.errors import UserError
from prostaflow.imaging.tasks import Task
from prostaflow.learning.model_folder import model_within, read_model
from prostaflow.learning.models import Description, Model
from prostaflow.study.paths import resolve_path

# How a network is run, which its weights do not depend on.
_FREE = ("precision", "backend", "options", "fit_to_cohort", "soft_labels")


class Start:
    """An error starts with the key."""

    def __init__(self, folder: Path, typed: str, task: Task) -> None:
        self._path = Path(resolve_path(folder, typed))
        if not (place := model_within(self._path) or _only_fold(self._path)):
            raise UserError(
                f"start_from: {self._path} holds no model. Give one fold's, as in results/NAME/runs/MODEL/SETUP/fold0."
            )
        try:
            networks = read_model(place)
        except UserError as error:
            raise UserError(f"start_from: {error}") from error
        if task not in networks:
            raise UserError(
                f"start_from: {self._path} was trained for {' and '.join(map(_named, networks))}, not for "
                f"{_named(task)}. Give a model of that task. In a cascade, each stage may have its own `start_from`."
            )
        saved = networks[task].description
        if not isinstance(saved, Description):
            raise UserError(f"start_from: {self._path} is an nnU-Net, which no other recipe can start from.")
        self._saved, self.weights = saved, str(networks[task].weights)

    def settings(self) -> dict[str, object]:
        """In place of the recipe's defaults."""
        saved = asdict(self._saved.network) | asdict(self._saved.preparation)
        return saved | {"channels": self._saved.channels, "fit_to_cohort": False}

    def require_match(self, model: Model, given: Mapping[str, object]) -> None:
        saved = self._saved
        if saved.architecture != model.architecture or self._has_other_code(model):
            own = f" and this very `architecture`, {saved.architecture}" if saved.has_own_architecture else " alone"
            raise UserError(f"start_from: {self._path} has another network. Give `recipe: {saved.recipe}`{own}.")
        if model.pretraining.pretrain:
            raise UserError("pretrain: with `start_from`, the first weights are that model's. Remove one of the two.")
        if model.preparation.fit_to_cohort:
            raise UserError("fit_to_cohort: with `start_from`, the spacing is that model's. Remove this setting.")
        now = model.flat_settings()
        for key, value in self.settings().items():
            if key in given and key not in _FREE and now[key] != value:
                shown = list(value) if isinstance(value, tuple) else value
                raise UserError(f"{key}: {self._path} has {shown}, so it cannot be {given[key]}. Remove this setting.")

    def _has_other_code(self, model: Model) -> bool:
        """The loss may differ."""
        if not (self._saved.own_code and model.own_code and model.own_code.architecture):
            return False
        then, now = self._saved.own_code.bare().files, model.own_code.bare().files
        return any(then[name] != now[name] for name in then.keys() & now.keys() if name != model.own_code.loss)


def _only_fold(setup: Path) -> Path | None:
    folds = list(setup.glob("fold[0-9]*"))
    return model_within(folds[0]) if len(folds) == 1 else None


def _named(task: Task) -> str:
    return f"the regions {', '.join(task.own_regions)}" if task.own_regions else f"`task: {task.name}`"
