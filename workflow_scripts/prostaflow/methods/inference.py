"""The jobs that take a trained network to a run's masks: infer, post-process. They never read a reference."""

from collections.abc import Collection, Iterator

from prostaflow.engine.files import digest_json
from prostaflow.engine.tickets import Job
from prostaflow.methods.learner import Learnable, Learner
from prostaflow.steps import postprocess, prepare
from prostaflow.study.runs import RunId


def prediction_jobs[Learned: Learnable](
    learner: Learner[Learned], run: RunId, planned: Collection[str], gland_from: RunId | None = None
) -> Iterator[Job]:
    """`gland_from` is the run whose predictions take the place of the given gland."""
    study, model, paths, arrays = learner.study, learner.model, learner.study.paths, learner.arrays
    if not (cases := study.split_of(run).test):
        return
    cohorts = sorted({case.cohort for case in cases})
    glands = {
        case: paths.prediction(gland_from, case.cohort, case.id) if gland_from else study.given_gland(case, model.task)
        for case in cases
    }
    if gland_from:
        arrays = digest_json([arrays, run.name])[:12]
        for cohort in cohorts:
            own = (case for case in cases if case.cohort == cohort)
            sources = {case: learner.sources(case, glands[case], mask=None) for case in own}
            yield learner.prepare_job(arrays, cohort, sources, gland_from.job("postprocess"))
    else:
        yield from learner.prepare_cohorts(cases, planned)
    settings = postprocess.Settings(model.preparation, model.postprocessing, model.task)
    inferred, masks = [], []
    for case in cases:
        probability, mask = paths.probability(run, case.cohort, case.id), paths.prediction(run, case.cohort, case.id)
        seen = paths.prepared(arrays, case.cohort, case.id, prepare.ARRAYS)
        inferred.append(learner.inference_unit(seen, probability, str(case)))
        given = postprocess.Inputs(study.image(case), glands[case], learner.fitted, probability)
        masks.append(postprocess.STEP.unit(given, settings, {"prediction.nii.gz": mask}, str(case)))
    needs = [learner.job, *(f"prepare/{arrays}/{cohort}" for cohort in cohorts)]
    yield Job(run.job("infer"), needs, inferred, learner.wants_gpu)
    yield Job(run.job("postprocess"), [run.job("infer")], masks)
