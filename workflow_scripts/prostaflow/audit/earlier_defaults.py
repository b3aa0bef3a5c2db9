"""A crate's study file names only what its author set. A recipe's defaults may have changed since."""

from pathlib import Path

from prostaflow.engine.typed import Json, to_json
from prostaflow.errors import UserError
from prostaflow.imaging.tasks import Task
from prostaflow.learning.earlier_settings import earlier_settings
from prostaflow.learning.models import Model
from prostaflow.methods.cascade import stage_key
from prostaflow.methods.registry import resolve_method


def with_earlier_defaults(name: str, given: Json, trained: Json, task: Task, folder: Path) -> Json:
    """A model's keys, with each setting that today would differ from the crate's record of it, `trained`."""
    networks = resolve_method(name, given, task, folder).networks
    if len(networks) == 1:
        return given | _differences(trained, networks[0])
    keys = dict(given)
    for model, then in zip(networks, (trained["gland_stage"], trained), strict=True):
        if earlier := _differences(then, model):
            keys[stage_key(model.task)] = (given.get(stage_key(model.task)) or {}) | earlier
    return keys


def _differences(trained: Json, today: Model) -> Json:
    try:
        return earlier_settings(trained, to_json(today))
    except KeyError as error:
        raise UserError(f"the crate has the setting {error}, of a newer prostaflow. Upgrade to run it.") from error
