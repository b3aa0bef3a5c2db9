from prostaflow.study.paths import FIGURE_FILES, REPORT_FIGURES, STATISTICS_TABLES, TABLES, paper_table_files
from prostaflow.study.plan import PLAN_VARIABLE
from prostaflow.study.snakefile import forced_jobs, open_plan, open_resources, shell_commands

plan = open_plan(workflow)
paths = plan.paths
cluster = open_resources(workflow, plan)
STEP, LOOK_UP = shell_commands(workflow)
RUN = "{model}/{setup}/fold{fold}"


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
    plan.start(forced_jobs(workflow, plan))


onsuccess:
    plan.show_summary()
    plan.show_set_aside()


onerror:
    plan.show_set_aside()
    plan.show_errors()
