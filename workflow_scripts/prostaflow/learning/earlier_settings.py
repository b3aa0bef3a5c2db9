"""How a network's stored settings differ from those that it would get today."""

from dataclasses import asdict

from prostaflow.engine.typed import Json, from_json, to_json
from prostaflow.learning.models import SETTING_GROUPS

# Those that model.json holds.
DESCRIBED_GROUPS = ("preparation", "network", "training", "augmentation", "postprocessing")


def earlier_settings(stored: Json, today: Json) -> Json:
    """Each one that differs, with its stored value. A setting of a later release raises KeyError."""
    then, now = _by_name(stored), _by_name(today)
    if not then["one_component"]:
        del then["component_rule"]  # it had no effect, and a study file may not give it
    return {name: to_json(value) for name, value in then.items() if value != now[name]}


def _by_name(groups: Json) -> Json:
    """A setting that is not stored has its default."""
    settings: Json = {}
    for group in DESCRIBED_GROUPS:
        settings |= asdict(from_json(SETTING_GROUPS[group], groups[group]))
    return settings
