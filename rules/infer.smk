rule infer:
    """Run one model on its fold's test cases."""
    input:
        ticket=plan.ticket(RUN.job("infer")),
        needs=plan.needs(RUN.job("infer")),
        lookup=paths.lookup(RUN.job("infer")),
    output:
        directory(paths.probabilities(RUN)),
        receipt=paths.receipt(RUN.job("infer")),
    log:
        paths.log(RUN.job("infer")),
    conda:
        plan.environment(RUN.job("infer"))
    resources:
        **resources_of(RUN.job("infer")),
    shell:
        STEP


rule postprocess:
    """Turn probabilities into masks on each scan's own grid."""
    input:
        ticket=plan.ticket(RUN.job("postprocess")),
        needs=plan.needs(RUN.job("postprocess")),
    output:
        directory(paths.predictions(RUN)),
        receipt=paths.receipt(RUN.job("postprocess")),
    log:
        paths.log(RUN.job("postprocess")),
    group:
        group_of_postprocessing
    conda:
        "../envs/imaging.yaml"
    resources:
        **resources_of(RUN.job("postprocess")),
    shell:
        STEP
