import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from prostaflow.methods.schema import schema_text
from support import REPOSITORY

SCHEMA = json.loads((REPOSITORY / "study.schema.json").read_text())
STUDIES = [REPOSITORY / "config.yaml", *REPOSITORY.glob("studies/*.yaml"), *REPOSITORY.glob("benchmarks/*.yaml")]


def is_valid(**changes):
    return Draft7Validator(SCHEMA).is_valid(yaml.safe_load(STUDIES[0].read_text()) | changes)


def test_the_shipped_schema_is_current_and_accepts_every_shipped_study():
    assert (REPOSITORY / "study.schema.json").read_text() == schema_text(), "run `make docs`"
    Draft7Validator.check_schema(SCHEMA)
    for study in STUDIES:
        Draft7Validator(SCHEMA).validate(yaml.safe_load(study.read_text()))


@pytest.mark.parametrize(
    "model",
    [
        {"recipe": "compact", "channels": "t2", "gland_stage": {"epochs": 5}, "vary": {"width": [16, 32]}},
        {"recipe": "compact", "architecture": "mine.py", "options": {"dropout": 0.1}},
        {"recipe": "nnunet", "configuration": "2d"},
        {"predictions": "{reader2}", "labels": {"pz": 1, "cg": [2, "TZ"]}},
    ],
)
def test_it_accepts_each_kind_of_model(model):
    assert is_valid(models={"m": model}, setups={"s": {"train": "a", "test": "a", "holdout": [7, "b"]}})


@pytest.mark.parametrize(
    "changes",
    [
        {"fold": 3},
        {"task": "zone"},
        {"cohorts": {"a": {"case": "a.csv"}}},
        {"models": {"m": {"recipe": "compac"}}},
        {"models": {"m": {"recipe": "compact", "epoch": 5}}},
        {"models": {"m": {"recipe": "compact", "epochs": 0}}},
        {"models": {"m": {"recipe": "compact", "zones_stage": {"frame": "round"}}}},
        {"models": {"m": {"recipe": "nnunet", "width": 8}}},
        {"models": {"m": {"labels": {"gland": 1}}}},
    ],
)
def test_it_refuses_mistakes(changes):
    assert not is_valid(**changes)


def test_each_setting_of_a_network_has_its_meaning():
    assert [
        key
        for key, each in SCHEMA["definitions"]["NetworkSettings"]["properties"].items()
        if not each.get("description")
    ] == []


def test_the_shell_completes_commands_and_options():
    for typed, expected in [("prostaflow exp", "export\nexport-model\n"), ("prostaflow predict --gl", "--gland\n")]:
        asked = {"_PROSTAFLOW_COMPLETE": "complete_bash", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
        done = subprocess.run(
            [Path(sys.executable).with_name("prostaflow")], env=os.environ | asked, capture_output=True, text=True
        )
        assert done.stdout == expected
