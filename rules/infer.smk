rule infer:
    """Run one model on its fold's test cases."""
    input:
        ticket=plan.ticket(f"infer/{RUN}"),
        needs=plan.needs(f"infer/{RUN}"),
        lookup=paths.lookup(f"infer/{RUN}"),
    output:
        directory(paths.probabilities(RUN)),
        receipt=paths.receipt(f"infer/{RUN}"),
    log:
        paths.log(f"infer/{RUN}"),
    conda:
        plan.environment(f"infer/{RUN}")
    resources:
        **resources_of(f"infer/{RUN}"),
    shell:
        STEP


rule postprocess:
    """Turn probabilities into masks on each scan's own grid."""
    input:
        ticket=plan.ticket(f"postprocess/{RUN}"),
        needs=plan.needs(f"postprocess/{RUN}"),
    output:
        directory(paths.predictions(RUN)),
        receipt=paths.receipt(f"postprocess/{RUN}"),
    log:
        paths.log(f"postprocess/{RUN}"),
    group:
        "score"
    conda:
        "../envs/imaging.yaml"
    resources:
        **resources_of(f"postprocess/{RUN}"),
    shell:
        STEP
