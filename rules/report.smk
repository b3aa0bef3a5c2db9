report: "captions/study.rst"


rule report:
    """Make report.html, with its figures, statistics and methods."""
    input:
        ticket=plan.ticket("report"),
        needs=plan.needs("report"),
    output:
        [for_snakemakes_report(path) for path in plan.outputs("report")],
        receipt=paths.receipt("report"),
    log:
        paths.log("report"),
    conda:
        "../envs/imaging.yaml"
    resources:
        **resources_of("report"),
    shell:
        STEP
