# The gland from three of PROMISE12's hospitals: the model that fine-tuning.yaml starts from.
name: fine-tuning-source
task: gland
cohorts:
  others: {cases: ../../shared/data/promise12-half/cases.csv, where: {site: [bidmc, radboud, ucl]}, cite: &cite "PROMISE12: Litjens et al., Med Image Anal 18(2), 2014"}
  haukeland: {cases: ../../shared/data/promise12-half/cases.csv, where: {site: haukeland}, cite: *cite}
setups:
  final: {train: [others], test: [haukeland], split: none}
models:
  compact: {recipe: compact, budget: 0.25}
