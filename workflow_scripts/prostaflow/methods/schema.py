"""The JSON Schema of a study file, with which editors complete and check its keys."""

import json
from functools import cache

from pydantic import ConfigDict, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from prostaflow.engine.typed import Json
from prostaflow.imaging.tasks import CASCADE
from prostaflow.learning.models import SETTING_GROUPS
from prostaflow.learning.nnunet.settings import NNUNET, NnUnetSettings
from prostaflow.methods.cascade import stage_key
from prostaflow.methods.outside import OutsideSettings
from prostaflow.methods.registry import RECIPE_NAMES
from prostaflow.study.fields import as_list
from prostaflow.study.settings import StudySettings

_VARY = {
    "description": "Make a model for each of the values that this lists for a setting.",
    "type": "object",
    "additionalProperties": {"type": "array", "minItems": 1},
}


class _AsTyped(GenerateJsonSchema):
    """Accepts what the settings do: a number where text is meant, and one value in place of a list."""

    def str_schema(self, schema: core_schema.StringSchema) -> Json:
        return super().str_schema(schema) | {"type": ["string", "number"]}

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> Json:
        found = super().function_before_schema(schema)
        return _or_one_item(found) if schema["function"]["function"] is as_list else found

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def schema_text() -> str:
    # Editors know draft 7 best, which keeps shared parts under `definitions`.
    study = StudySettings.model_json_schema(ref_template="#/definitions/{model}", schema_generator=_AsTyped)
    study["definitions"] = study.pop("$defs") | {"NetworkSettings": {"properties": _network_settings()}}
    study["properties"]["models"]["additionalProperties"] = _model()
    about = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "A prostaflow study"}
    return json.dumps(study | about, indent=1, sort_keys=True) + "\n"


def _model() -> Json:
    recipe = {"description": "A network with its default settings, nnU-Net, or a control.", "enum": RECIPE_NAMES}
    common = {"recipe": recipe, "vary": _VARY}
    outside = OutsideSettings.model_json_schema(schema_generator=_AsTyped)["properties"]
    stages = {stage_key(stage): _network([]) for stage in CASCADE.stages}
    return {
        "type": "object",
        "properties": common,
        "if": {"required": ["recipe"]},
        "then": {
            "if": {"properties": {"recipe": {"const": NNUNET}}},
            "then": _only(common | _settings_of(NnUnetSettings)),
            "else": _network([*common, *stages]) | {"properties": stages},
        },
        "else": _only(common | outside) | {"anyOf": [{"required": ["predictions"]}, {"required": ["vary"]}]},
    }


def _network(other_keys: list[str]) -> Json:
    keys = [*other_keys, *_network_settings()]
    return {"allOf": [{"$ref": "#/definitions/NetworkSettings"}], "propertyNames": {"enum": keys}}


@cache
def _network_settings() -> Json:
    """With no defaults, as each recipe has its own."""
    settings = {key: each for group in SETTING_GROUPS.values() for key, each in _settings_of(group).items()}
    del settings["outputs"]
    return {key: {name: each[name] for name in each if name != "default"} for key, each in settings.items()}


def _settings_of(group: type) -> Json:
    # A plain dataclass takes pydantic's options only from what holds it.
    adapter = TypeAdapter(list[group], config=ConfigDict(use_attribute_docstrings=True))  # type: ignore[valid-type]
    settings: Json = adapter.json_schema(schema_generator=_AsTyped)["$defs"][group.__name__]["properties"]
    return {key: _or_one_item(each) if key == "channels" else each for key, each in settings.items()}


def _only(properties: Json) -> Json:
    return {"properties": properties, "additionalProperties": False}


def _or_one_item(of_list: Json) -> Json:
    described = {key: of_list[key] for key in ("description", "default") if key in of_list}
    return described | {"anyOf": [{key: of_list[key] for key in of_list if key not in described}, of_list["items"]]}
