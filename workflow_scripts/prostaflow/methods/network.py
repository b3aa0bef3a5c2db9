"""One network, trained on each fold."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Self

from prostaflow.engine.tickets import Job, Unit
from prostaflow.errors import UserError
from prostaflow.imaging.tasks import GLAND, Task
from prostaflow.learning.models import Model
from prostaflow.learning.recipes import RECIPES
from prostaflow.learning.rehearsal import rehearse
from prostaflow.methods.inference import prediction_jobs
from prostaflow.methods.provenance import learned_scans, refuse_named_patients
from prostaflow.methods.training import NetworkLearner
from prostaflow.steps import unseen
from prostaflow.study.method import Method
from prostaflow.study.models import resolve_model
from prostaflow.study.runs import RunId
from prostaflow.study.study import Study


class TrainedNetwork(Method):
    trains = True

    def __init__(self, *networks: Model) -> None:
        self.networks, self.recipe_name = networks, networks[0].recipe_name
        self.is_control = networks[0].recipe.is_control
        self._first_weights = [model.first_weights for model in networks if model.first_weights]

    @classmethod
    def resolve(cls, name: str, given: Mapping[str, object], task: Task, folder: Path) -> Self | None:
        return cls(resolve_model(name, given, task, folder)) if str(given.get("recipe")) in RECIPES else None

    def jobs(self, study: Study, run: RunId, planned: Collection[str]) -> Iterator[Job]:
        learner = NetworkLearner.of_run(study, run, self.networks[0])
        yield from learner.jobs(planned)
        yield from prediction_jobs(learner, run, planned)

    def channels(self, has_zones: bool = True) -> set[str]:
        return {name for model in self.networks if has_zones or model.task == GLAND for name in model.channels}

    def files(self, study: Study, name: str) -> list[str]:
        for weights in self._first_weights:
            tested = (case for split in study.runs_of(name).values() for case in split.test)
            try:
                refuse_named_patients(weights, {case: study.cohorts[case.cohort].settings.hospital for case in tested})
            except UserError as error:
                raise UserError(f"models.{name}.start_from: {error}") from error
        return self._first_weights

    def guards(self, study: Study, name: str) -> list[Unit]:
        learned = [path for weights in self._first_weights for path in learned_scans(weights, study.store).found]
        if not learned:
            return []
        cases, tested = study.cases, {case for split in study.runs_of(name).values() for case in split.test}
        inputs = unseen.Inputs(learned, [study.converted(case, "fingerprint.npy") for case in cases])
        places = {case.key: place for place, case in enumerate(cases) if case in tested}
        settings = unseen.Settings([study.patient_of[case] for case in cases], places)
        return [unseen.STEP.unit(inputs, settings, {}, f"models.{name}")]

    def try_out(self, name: str, has_environments: bool = False) -> None:
        for model in self.networks:
            if model.own_code or model.first_weights:
                rehearse(name, model)

    def caveat(self, study: Study, name: str) -> str | None:
        if all(learned_scans(weights, study.store).is_complete for weights in self._first_weights):
            return None
        return f"The model {name} started from one whose training cases are unknown, and may include tested patients."
