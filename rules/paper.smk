rule paper:
    """Make a paper's tables and figure, and compare them with the published values."""
    input:
        ticket=plan.ticket("paper"),
        needs=plan.needs("paper"),
    output:
        [report(paths.table(name), "captions/paper.rst", category="Paper") for name in paper_table_files(plan.paper)],
        [report(paths.figure(name), "captions/paper.rst", category="Paper") for name in FIGURE_FILES],
        receipt=paths.receipt("paper"),
    log:
        paths.log("paper"),
    conda:
        "../envs/imaging.yaml"
    resources:
        **resources_of("paper"),
    shell:
        STEP
