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
    threads: plan.threads("pretrain/{model}", most=4)
    resources:
        **resources_of("pretrain/{model}"),
    shell:
        STEP


rule train:
    """Train one model on one fold."""
    input:
        ticket=plan.ticket(RUN.job("train")),
        needs=plan.needs(RUN.job("train")),
        lookup=paths.lookup(RUN.job("train")),
    output:
        directory(paths.model(paths.run(RUN))),
        paths.history(paths.run(RUN)),
        paths.environment(paths.run(RUN)),
        receipt=paths.receipt(RUN.job("train")),
    log:
        paths.log(RUN.job("train")),
    conda:
        plan.environment(RUN.job("train"))
    threads: plan.threads(RUN.job("train"), most=4)
    resources:
        **resources_of(RUN.job("train")),
    shell:
        STEP
