rule score:
    """Score one run."""
    input:
        ticket=plan.ticket(RUN.job("score")),
        needs=plan.needs(RUN.job("score")),
    output:
        paths.scores(RUN),
        receipt=paths.receipt(RUN.job("score")),
    log:
        paths.log(RUN.job("score")),
    group:
        "score"
    conda:
        "../envs/imaging.yaml"
    resources:
        **resources_of(RUN.job("score")),
    shell:
        STEP


rule aggregate:
    """Make the tables from all runs."""
    input:
        ticket=plan.ticket("aggregate"),
        needs=plan.needs("aggregate"),
    output:
        [report(path, "captions/tables.rst", category="Tables") for path in plan.outputs("aggregate")],
        receipt=paths.receipt("aggregate"),
    log:
        paths.log("aggregate"),
    localrule: True
    conda:
        "../envs/imaging.yaml"
    shell:
        STEP
