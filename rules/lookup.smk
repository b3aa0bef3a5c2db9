rule lookup:
    """Ask the store for a job's result, in that job's environment, so that a stored result never waits for a GPU."""
    input:
        ticket=plan.ticket("{job}"),
        needs=plan.needs("{job}"),
    output:
        paths.lookup("{job}"),
    log:
        paths.log("lookup/{job}"),
    localrule: True
    conda:
        plan.environment("{job}")
    shell:
        LOOK_UP
