# A workflow of its own, which `prostaflow doctor` runs.
import os

from prostaflow.engine.snakemake_internals import Snakemake
from prostaflow.engine.workflow import Workflow
from prostaflow.study.paths import ResultPaths

paths = ResultPaths(os.environ["PROSTAFLOW_STUDY"])
trials = Workflow(Snakemake(workflow))
MEGABYTES, MINUTES = 8000, 15


def request(wildcards, attempt):
    return trials.site.request(MEGABYTES, MINUTES, True, trials.snakemake.is_submitting())


onstart:
    trials.start()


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
        **trials.resources(request),
    shell:
        trials.command("prostaflow.doctor") + " {wildcards.backend} {input:q} {output:q} > {log:q} 2>&1"
