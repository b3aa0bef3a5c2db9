rule fit:
    """Choose a network's spacing and window from its training cases."""
    input:
        ticket=plan.ticket("fit/{preparation}"),
        needs=plan.needs("fit/{preparation}"),
    output:
        paths.fitted("{preparation}"),
        receipt=paths.receipt("fit/{preparation}"),
    log:
        paths.log("fit/{preparation}"),
    localrule: True
    conda:
        "../envs/imaging.yaml"
    shell:
        STEP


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
        **resources_of("prepare/{preparation}/{cohort}"),
    shell:
        STEP
