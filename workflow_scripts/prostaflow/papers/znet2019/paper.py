"""The data, split and figure of the Z-net paper."""

from collections.abc import Mapping

from prostaflow.imaging.tasks import GLAND
from prostaflow.learning.models import Model
from prostaflow.papers.figure import Wish
from prostaflow.papers.paper import Paper
from prostaflow.papers.znet2019.published import DATA_SETS, VALIDATION_CASES
from prostaflow.papers.znet2019.tables import STEP, is_one_of_its_ways
from prostaflow.study.cohorts import Case
from prostaflow.study.method import Method
from prostaflow.study.settings import StudySettings
from prostaflow.study.study import Study

_MAX_FIGURE_CASES = 5


class Znet2019(Paper):
    name, data_sets = "znet2019", DATA_SETS
    tables, tables_step, reads_masks = ("table2", "table3", "promise12", "comparison"), STEP, True

    def lacking(self, settings: StudySettings, methods: Mapping[str, Method]) -> str | None:
        has_znet = any(is_one_of_its_ways(model) for method in methods.values() for model in method.networks)
        validates = any(set(setup.train) & set(setup.test) for setup in settings.setups.values())
        if settings.task == GLAND.name and has_znet and validates:
            return None
        return "`task: gland`, a `znet` model, and a setup that tests a training cohort"

    def split_difference(self, cases: list[Case], held_out: list[list[Case]]) -> str | None:
        is_the_papers = [[case.id for case in fold] for fold in held_out] == [VALIDATION_CASES]
        return None if is_the_papers else f"the held-out cases are not {', '.join(VALIDATION_CASES)}"

    def varied_settings(self, model: Model) -> set[str]:
        usual = super().varied_settings(model)
        return usual | {"frame"} if is_one_of_its_ways(model) else usual

    def figure_rows(self, study: Study, networks: Mapping[str, Model]) -> list[list[Wish]]:
        first = next(split for split in study.splits if split.test)
        held_out = [case for case in first.test if case.cohort in study.settings.setups[first.setup].train]
        cases = (held_out or first.test)[:_MAX_FIGURE_CASES]
        return [[Wish(name, case, first.setup, [name]) for case in cases] for name in networks]
