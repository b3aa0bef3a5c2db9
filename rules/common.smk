from prostaflow.study.paths import FIGURE_FILES, TABLES, paper_table_files
from prostaflow.study.plan import PLAN_VARIABLE
from prostaflow.study.snakefile import open_plan, step_command

plan = open_plan(workflow)
paths = plan.paths
STEP = step_command(workflow)
RUN = "{model}/{setup}/fold{fold}"


envvars:
    PLAN_VARIABLE,


wildcard_constraints:
    cohort="[^/]+",
    preparation="[0-9a-f]+",
    model="[^/]+",
    setup="[^/]+",
    fold="[0-9]+",


onstart:
    plan.withdraw_outdated()


onsuccess:
    plan.show_summary()
