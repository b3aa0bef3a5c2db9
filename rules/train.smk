rule pretrain:
    """Train one model on a cohort's whole gland, once for all of its runs."""
    input:
        ticket=plan.ticket("pretrain/{model}"),
        needs=plan.needs("pretrain/{model}"),
        lookup=paths.lookup("pretrain/{model}"),
    output:
        directory(paths.model(paths.pretrained("{model}"))),
        paths.history(paths.pretrained("{model}")),
        paths.environment(paths.pretrained("{model}")),
        receipt=paths.receipt("pretrain/{model}"),
    log:
        paths.log("pretrain/{model}"),
    conda:
        plan.environment("pretrain/{model}")
    threads: 4
    resources:
        **resources_of("pretrain/{model}"),
    shell:
        STEP


rule train:
    """Train one model on one fold."""
    input:
        ticket=plan.ticket(f"train/{RUN}"),
        needs=plan.needs(f"train/{RUN}"),
        lookup=paths.lookup(f"train/{RUN}"),
    output:
        directory(paths.model(paths.run(RUN))),
        paths.history(paths.run(RUN)),
        paths.environment(paths.run(RUN)),
        receipt=paths.receipt(f"train/{RUN}"),
    log:
        paths.log(f"train/{RUN}"),
    conda:
        plan.environment(f"train/{RUN}")
    threads: 4
    resources:
        **resources_of(f"train/{RUN}"),
    shell:
        STEP
