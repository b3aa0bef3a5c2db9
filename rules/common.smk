from prostaflow.study.paths import FIGURE_FILES, TABLES, paper_table_files
from prostaflow.study.plan import PLAN_VARIABLE
from prostaflow.study.snakefile import forced_jobs, open_plan, open_resources, steps_command

plan = open_plan(workflow)
paths = plan.paths
cluster = open_resources(workflow, plan)
STEPS = steps_command(workflow)
# The shell ignores SIGTERM so that it outlives a training's last checkpoint.
STEP = "trap '' TERM; " + STEPS + " run {input.ticket:q} {threads} 2>&1 | tee -a {log:q}"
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


onerror:
    plan.show_errors()
