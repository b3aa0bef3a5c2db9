"""What there is to train: a trial for each model, and the number of its steps in the whole study."""

from dataclasses import dataclass, replace
from importlib.util import find_spec

from prostaflow.imaging.tasks import GLAND
from prostaflow.learning.models import Description
from prostaflow.pipeline.estimates import counted_slices, training_steps
from prostaflow.pipeline.jobs import plan_jobs
from prostaflow.steps import describe_model, train
from prostaflow.study.models import resolve_model
from prostaflow.study.runs import RunId
from prostaflow.study.study import Study


@dataclass
class Workload:
    label: str
    model: Description
    trainings: int = 0
    steps: float = 0


def usual_workloads() -> list[Workload]:
    """Without a study: one recipe for each backend that is installed."""
    given = [{"recipe": "compact"}, {"recipe": "znet"}]
    if find_spec("jax"):
        given.append({"recipe": "znet", "backend": "jax"})
    return [Workload(each["recipe"], resolve_model("", each, GLAND).description(seed=[0])) for each in given]


def study_workloads(study: Study) -> list[Workload]:
    """Controls are left out, as they train on the CPU in moments."""
    counted = counted_slices(study.paths)
    workloads: dict[str, Workload] = {}
    for job in (job for job in plan_jobs(study) if job.wants_gpu and job.units[0].step == train.STEP.name):
        _, describing = job.units
        run, (_, model) = RunId.of_job(job.name), describe_model.STEP.arguments(describing)
        label = replace(run, repeat=0).model_name if run else f"{job.name.partition('/')[2]}, pre-training"
        workload = workloads.setdefault(label, Workload(label, model))
        workload.trainings += 1
        workload.steps += training_steps(job, counted)
    return list(workloads.values())
