rule paper:
    """Make a paper's tables and figure, and compare them with the published values."""
    input:
        ticket=plan.ticket("paper"),
        needs=plan.needs("paper"),
    output:
        [report(path, "captions/paper.rst", category="Paper") for path in plan.outputs("paper")],
        receipt=paths.receipt("paper"),
    log:
        paths.log("paper"),
    conda:
        "../envs/imaging.yaml"
    resources:
        **resources_of("paper"),
    shell:
        STEP
