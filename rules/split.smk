rule check:
    """List every case's problems, find shared scans, and draw the contact sheets."""
    input:
        ticket=plan.ticket("check"),
        needs=plan.needs("check"),
    output:
        directory(paths.check),
        receipt=paths.receipt("check"),
    log:
        paths.log("check"),
    localrule: True
    conda:
        "../envs/imaging.yaml"
    shell:
        STEP


rule split:
    """Stop if the check says so; else write which cases each run trains and tests on."""
    input:
        ticket=plan.ticket("split"),
        needs=plan.needs("split"),
    output:
        paths.splits,
        paths.kept_out,
        paths.patients,
        receipt=paths.receipt("split"),
    log:
        paths.log("split"),
    localrule: True
    conda:
        "../envs/imaging.yaml"
    shell:
        STEP
