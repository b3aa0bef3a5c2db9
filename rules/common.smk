from pathlib import Path

from prostaflow.engine.plan import PLAN_VARIABLE
from prostaflow.pipeline.snakefile import StudyWorkflow
from prostaflow.study.runs import RunId

study = StudyWorkflow(workflow)
plan, paths, resources_of = study.plan, study.paths, study.resources_of
STEP, LOOK_UP = study.run_command, study.look_up_command
RUN = RunId("{model}", "{setup}", "{fold}")


def for_snakemakes_report(path):
    """One of the report's files, with its caption if Snakemake's own report can show it."""
    stem, _, suffix = Path(path).name.partition(".")
    shown = {"html": ("page", "Report"), "png": (stem, "Figures"), "csv": ("statistics", "Tables")}
    if suffix not in shown:
        return path
    return report(path, f"captions/{shown[suffix][0]}.rst", category=shown[suffix][1])


envvars:
    PLAN_VARIABLE,


wildcard_constraints:
    cohort="[^/]+",
    preparation="[0-9a-f]+",
    model="[^/]+",
    setup="[^/]+",
    fold="[0-9]+",
    job="(pretrain|train|infer)/.+",


onstart:
    study.start()


onsuccess:
    study.end(has_succeeded=True)


onerror:
    study.end(has_succeeded=False)


def group_of_postprocessing(wildcards):
    """A later stage waits for an earlier one's masks, so the two cannot share a submission."""
    return "stage" if RunId.of_job(RUN.job("postprocess").format(**wildcards)).stage else "score"
