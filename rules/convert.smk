rule phantoms:
    """Generate a synthetic cohort."""
    input:
        ticket=plan.ticket("phantoms/{cohort}"),
        needs=plan.needs("phantoms/{cohort}"),
    output:
        directory(paths.phantoms("{cohort}")),
        receipt=paths.receipt("phantoms/{cohort}"),
    log:
        paths.log("phantoms/{cohort}"),
    conda:
        "../envs/imaging.yaml"
    resources:
        **resources_of("phantoms/{cohort}"),
    shell:
        STEP


rule channels:
    """Put a cohort's further channels on their T2's grid."""
    input:
        ticket=plan.ticket("channels/{cohort}"),
        needs=plan.needs("channels/{cohort}"),
    output:
        directory(paths.channels("{cohort}")),
        receipt=paths.receipt("channels/{cohort}"),
    log:
        paths.log("channels/{cohort}"),
    conda:
        "../envs/imaging.yaml"
    threads: 4
    resources:
        **resources_of("channels/{cohort}"),
    shell:
        STEP


rule convert:
    """Convert a cohort's scans and masks to NIfTI."""
    input:
        ticket=plan.ticket("convert/{cohort}"),
        needs=plan.needs("convert/{cohort}"),
    output:
        directory(paths.cohort("{cohort}")),
        receipt=paths.receipt("convert/{cohort}"),
    log:
        paths.log("convert/{cohort}"),
    conda:
        "../envs/imaging.yaml"
    threads: 4
    resources:
        **resources_of("convert/{cohort}"),
    shell:
        STEP
