rule score:
    """Score one run."""
    input:
        ticket=plan.ticket(f"score/{RUN}"),
        needs=plan.needs(f"score/{RUN}"),
    output:
        paths.scores(RUN),
        receipt=paths.receipt(f"score/{RUN}"),
    log:
        paths.log(f"score/{RUN}"),
    group:
        "score"
    conda:
        "../envs/imaging.yaml"
    resources:
        **resources_of(f"score/{RUN}"),
    shell:
        STEP


rule aggregate:
    """Make the tables from all runs."""
    input:
        ticket=plan.ticket("aggregate"),
        needs=plan.needs("aggregate"),
    output:
        [report(paths.table(name), "captions/tables.rst", category="Tables") for name in TABLES],
        receipt=paths.receipt("aggregate"),
    log:
        paths.log("aggregate"),
    localrule: True
    conda:
        "../envs/imaging.yaml"
    shell:
        STEP
