"""A crate's settings, set beside those that its study file would get today."""

from pathlib import Path

import pytest

from probes import model_of
from prostaflow.audit.earlier_defaults import with_earlier_defaults
from prostaflow.engine.typed import to_json
from prostaflow.errors import UserError
from prostaflow.imaging.tasks import GLAND

GIVEN = {"recipe": "compact"}


def test_a_setting_that_the_crate_does_not_know_is_put_back_to_what_it_was_then():
    trained = to_json(model_of("compact"))
    assert with_earlier_defaults("m", GIVEN, trained, GLAND, Path()) == GIVEN
    del trained["postprocessing"]["component_rule"]
    assert with_earlier_defaults("m", GIVEN, trained, GLAND, Path()) == GIVEN | {"component_rule": "gland_sized"}


def test_no_rule_for_components_is_put_back_where_all_of_them_are_kept():
    trained, given = to_json(model_of("compact", one_component=False)), GIVEN | {"one_component": False}
    del trained["postprocessing"]["component_rule"]
    assert with_earlier_defaults("m", given, trained, GLAND, Path()) == given


def test_a_setting_of_a_later_release_is_refused_by_name():
    trained = to_json(model_of("compact"))
    trained["augmentation"]["ghosting"] = 0.5
    with pytest.raises(UserError, match=r"'ghosting', of a newer prostaflow\. Upgrade"):
        with_earlier_defaults("m", GIVEN, trained, GLAND, Path())
