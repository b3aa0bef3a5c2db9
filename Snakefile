include: "rules/common.smk"
include: "rules/convert.smk"
include: "rules/split.smk"
include: "rules/prepare.smk"
include: "rules/lookup.smk"
include: "rules/train.smk"
include: "rules/infer.smk"
include: "rules/score.smk"
include: "rules/paper.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    input:
        plan.final_receipts(),
