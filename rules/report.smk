report: "captions/study.rst"


rule report:
    """Make report.html, with its figures, statistics and methods."""
    input:
        ticket=plan.ticket("report"),
        needs=plan.needs("report"),
    output:
        report(paths.report, "captions/page.rst", category="Report"),
        [report(paths.figure(f"{name}.png"), f"captions/{name}.rst", category="Figures") for name in REPORT_FIGURES],
        [paths.figure(f"{name}.pdf") for name in REPORT_FIGURES],
        [report(paths.table(name), "captions/statistics.rst", category="Tables") for name in STATISTICS_TABLES],
        paths.methods,
        receipt=paths.receipt("report"),
    log:
        paths.log("report"),
    conda:
        "../envs/imaging.yaml"
    resources:
        **resources_of("report"),
    shell:
        STEP
