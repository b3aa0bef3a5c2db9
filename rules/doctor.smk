# A workflow of its own, which `prostaflow doctor` runs.
import os

from prostaflow.study.paths import ResultPaths
from prostaflow.study.snakefile import doctor_command, open_cluster, tell_jobs_where_they_run, trial_resources

paths = ResultPaths(os.environ["PROSTAFLOW_STUDY"])
site = open_cluster(workflow)


onstart:
    tell_jobs_where_they_run(workflow, site)


rule doctor:
    """Train for a few steps with one backend."""
    input:
        paths.doctors_order("{backend}"),
    output:
        paths.doctors_finding("{backend}"),
    log:
        paths.log("doctor/{backend}"),
    conda:
        lambda wildcards: f"../envs/{wildcards.backend}.yaml"
    threads: 4
    resources:
        **trial_resources(workflow, site),
    shell:
        doctor_command(workflow)
