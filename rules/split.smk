rule split:
    """Check and write which cases each run trains and tests on."""
    input:
        ticket=plan.ticket("split"),
        needs=plan.needs("split"),
    output:
        paths.splits,
        receipt=paths.receipt("split"),
    log:
        paths.log("split"),
    localrule: True
    conda:
        "../envs/imaging.yaml"
    shell:
        STEP
