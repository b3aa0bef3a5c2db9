rule train:
    """Train one model on one fold."""
    input:
        ticket=plan.ticket(f"train/{RUN}"),
        needs=plan.needs(f"train/{RUN}"),
    output:
        directory(paths.model(RUN)),
        paths.history(RUN),
        receipt=paths.receipt(f"train/{RUN}"),
    log:
        paths.log(f"train/{RUN}"),
    conda:
        plan.environment(f"train/{RUN}")
    threads: 4
    shell:
        STEP
