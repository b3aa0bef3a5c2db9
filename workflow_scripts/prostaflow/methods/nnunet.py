"""nnU-Net, through its own package."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import fields
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter, ValidationError

from prostaflow.engine.cluster.frameworks import has_environment
from prostaflow.engine.step import Nothing
from prostaflow.engine.tickets import Job, Unit
from prostaflow.errors import UserError
from prostaflow.imaging.labels import names_a_side
from prostaflow.imaging.tasks import GLAND, OWN_REGIONS, Task, task_named
from prostaflow.learning.models import DESCRIPTION, WEIGHTS
from prostaflow.learning.nnunet.settings import (
    CITATION,
    LIBRARY,
    NNUNET,
    PLANS,
    NnUnetDescription,
    NnUnetModel,
    NnUnetSettings,
)
from prostaflow.methods.inference import prediction_jobs
from prostaflow.methods.learner import Learner
from prostaflow.steps import describe_nnunet, infer, infer_nnunet, train_nnunet
from prostaflow.study.method import Method
from prostaflow.study.models import channel_names, may_mirror
from prostaflow.study.runs import RunId
from prostaflow.study.study import Study
from prostaflow.study.validation import explain, suggest

_PRESETS = {
    "standard": "standard planner",
    **{f"resenc_{size}": f"ResEnc {size.upper()} preset" for size in ("m", "l", "xl")},
}


class NnUnet(Method):
    recipe_name, trains, citation = NNUNET, True, CITATION

    def __init__(self, model: NnUnetModel) -> None:
        self._model = model

    @classmethod
    def resolve(cls, name: str, given: Mapping[str, object], task: Task, folder: Path) -> Self | None:
        if given.get("recipe") != NNUNET:
            return None
        known = [field.name for field in fields(NnUnetSettings)]
        if unknown := [key for key in given if key not in (*known, "recipe")]:
            raise UserError(
                f"models.{name}: `{NNUNET}` has no setting `{unknown[0]}`. {suggest(str(unknown[0]), known)}"
            )
        try:
            channels = {"channels": channel_names(given["channels"], task)} if "channels" in given else {}
            settings = TypeAdapter(NnUnetSettings).validate_python({"mirror": may_mirror(task), **given, **channels})
        except ValidationError as error:
            raise explain(error, ("models", name)) from error
        except UserError as error:
            raise UserError(f"models.{name}.{error}") from error
        if settings.mirror and any(map(names_a_side, task.own_regions)):
            raise UserError(f"models.{name}.mirror: it would move a region to the other side. Remove this setting.")
        # It needs no cascade: one network finds both zones.
        learned = task_named(OWN_REGIONS, [zone.name for zone in task.segments]) if task.stages else task
        return cls(NnUnetModel(learned, settings))

    def jobs(self, study: Study, run: RunId, planned: Collection[str]) -> Iterator[Job]:
        split = study.split_of(run)
        cases = [case for case in split.train if study.scored_task(case.cohort) == study.task]
        learner = _Learner(
            study, run.job("train"), study.paths.run(run), self._model, cases, split.name, study.seed_of(run)
        )
        yield from learner.jobs(planned)
        yield from prediction_jobs(learner, run, planned)

    def channels(self, has_zones: bool = True) -> set[str]:
        return set(self._model.channels) if has_zones or self._model.task == GLAND else set()

    def try_out(self, name: str, has_environments: bool = False) -> None:
        if not (has_environments or has_environment(LIBRARY) or find_spec(LIBRARY)):
            raise UserError(f"models.{name}: nnU-Net is not installed. Run `prostaflow install {NNUNET}`.")

    def describe(self, name: str) -> str:
        own, task = self._model.settings, self._model.task
        gland = " and the gland mask" if task.is_given_gland else ""
        batch = f", in batches of {own.batch_size} in place of the planned size" if own.batch_size else ""
        return (
            f"The model {name} was nnU-Net ({own.configuration}, {_PRESETS[own.preset]}), which saw "
            f"{', '.join(channel.upper() for channel in own.channels)}{gland}. In each fold it was planned and trained "
            f"on the training cases alone, for {own.epochs:,} epochs of {own.steps_per_epoch} steps{batch}, "
            f"{'with' if own.mirror else 'without'} mirroring, and without its ensembling or post-processing."
        )


class _Learner(Learner[NnUnetModel]):
    def jobs(self, planned: Collection[str]) -> Iterator[Job]:
        yield from self.prepare_cohorts(self.cases, planned)
        own, task = self.model.settings, self.model.task
        inputs = train_nnunet.Inputs(*self._prepared(self.cases))
        outputs = self._training_outputs() | {PLANS: self.model_file(PLANS)}
        training = train_nnunet.STEP.unit(
            inputs, train_nnunet.Settings(own, self.seed), outputs, self.job, self._exclusion
        )
        description = NnUnetDescription(
            recipe=NNUNET, task=task.name, regions=task.own_regions, channels=own.channels, nnunet=own, seed=self.seed
        )
        describing = describe_nnunet.STEP.unit(
            Nothing(), description, {DESCRIPTION: self.model_file(DESCRIPTION)}, self.job
        )
        yield Job(self.job, self._training_needs(), [training, describing], wants_gpu=True)

    def inference_unit(self, arrays: str, probability: str, label: str) -> Unit:
        inputs = infer.Inputs(self.model_file(WEIGHTS), arrays)
        settings = infer_nnunet.Settings(self.model.settings.configuration)
        return infer_nnunet.STEP.unit(inputs, settings, {"probability.npy": probability}, label)
