rule prepare:
    """Turn a cohort into a network's arrays."""
    input:
        ticket=plan.ticket("prepare/{preparation}/{cohort}"),
        needs=plan.needs("prepare/{preparation}/{cohort}"),
    output:
        directory(paths.prepared_cohort("{preparation}", "{cohort}")),
        receipt=paths.receipt("prepare/{preparation}/{cohort}"),
    log:
        paths.log("prepare/{preparation}/{cohort}"),
    conda:
        "../envs/imaging.yaml"
    threads: 4
    resources:
        **cluster.of("prepare/{preparation}/{cohort}"),
    shell:
        STEP
