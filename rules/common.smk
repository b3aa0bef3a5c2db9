from prostaflow.study.paths import FIGURE_FILES, REPORT_FIGURES, STATISTICS_TABLES, TABLES, paper_table_files
from prostaflow.study.plan import PLAN_VARIABLE
from prostaflow.study.snakefile import forced_jobs, open_plan, open_resources, shell_commands, tell_jobs_where_they_run

plan = open_plan(workflow)
paths = plan.paths
site, resources_of = open_resources(workflow, plan)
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
    tell_jobs_where_they_run(workflow, site)
    plan.start(forced_jobs(workflow, plan))


onsuccess:
    plan.show_summary()
    plan.show_warnings()


onerror:
    plan.show_warnings()
    plan.show_errors()
