from prostaflow.engine.plan import PLAN_VARIABLE
from prostaflow.pipeline.snakefile import StudyWorkflow
from prostaflow.study.paths import REPORT_FIGURES, STATISTICS_TABLES, TABLES
from prostaflow.study.runs import RunId

study = StudyWorkflow(workflow)
plan, paths, resources_of = study.plan, study.paths, study.resources_of
STEP, LOOK_UP = study.run_command, study.look_up_command
RUN = RunId("{model}", "{setup}", "{fold}")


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
    study.show_summary()
    plan.repeat_messages()


onerror:
    plan.repeat_messages()
