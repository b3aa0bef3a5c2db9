"""The data, folds and figure of Rundo et al."""

from collections.abc import Mapping

from prostaflow.imaging.tasks import ZONES
from prostaflow.learning.models import Model
from prostaflow.papers.figure import Wish
from prostaflow.papers.paper import Paper
from prostaflow.papers.rundo2019.published import DATA_SETS
from prostaflow.papers.rundo2019.tables import STEP
from prostaflow.study.cohorts import Case
from prostaflow.study.method import Method
from prostaflow.study.settings import StudySettings
from prostaflow.study.spelling import natural_order
from prostaflow.study.study import Study


class Rundo2019(Paper):
    name, data_sets = "rundo2019", DATA_SETS
    tables, tables_step = ("table1", "table1_slices", "comparison"), STEP

    def lacking(self, settings: StudySettings, methods: Mapping[str, Method]) -> str | None:
        has_network = any(method.networks and not method.is_control for method in methods.values())
        if settings.task == ZONES.name and has_network and any(setup.test for setup in settings.setups.values()):
            return None
        return "`task: zones`, a model that is not a control, and a cohort to test"

    def split_difference(self, cases: list[Case], held_out: list[list[Case]]) -> str | None:
        ordered = sorted(cases, key=lambda case: natural_order(case.patient))
        folds = ordered[:5], ordered[5:10], ordered[10:15], ordered[15:]
        if list(map(set, held_out)) == list(map(set, folds)):
            return None
        return "the folds are not the paper's (5, 5, 5 and the rest, in order)"

    def pretraining_difference(self, study: Study, cases: list[Case]) -> str | None:
        cohort = study.cohorts[cases[0].cohort]
        is_the_papers = cohort.settings.stands_for == "promise12" and len(cases) == len(cohort.cases)
        return None if is_the_papers else "it is not pre-trained on all of PROMISE12"

    def figure_rows(self, study: Study, networks: Mapping[str, Model]) -> list[list[Wish]]:
        # One model an architecture: the pre-trained one where there is one, as in the paper.
        by_recipe = {networks[name].recipe_name: name for name in sorted(networks, key=study.pretraining.__contains__)}
        setups = dict.fromkeys(split.setup for split in study.splits if split.test)
        first_tested: dict[str, Case] = {}
        for tested in (case for split in study.splits for case in split.test):
            first_tested.setdefault(tested.cohort, tested)
        return [
            [
                *(Wish(f"trained on {setup}", case, setup, list(by_recipe.values())) for setup in setups),
                Wish("reference", case, "", []),
            ]
            for name in study.cohorts
            if (case := first_tested.get(name))
        ]
