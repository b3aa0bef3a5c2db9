# The cascade with no second cohort to help it, to set beside regions.yaml.
name: cascade-alone
task: cascade
folds: 4
cohorts:
  radboud:
    cases: ../../shared/data/radboud-zones/cases.csv
    labels: {pz: 1, cg: 2}
    cite: "NCI-ISBI 2013: Bloch et al., 2015; Medical Segmentation Decathlon: Simpson et al., arXiv:1902.09063"
setups:
  cv: {train: [radboud], test: [radboud]}
models:
  compact: {recipe: compact, budget: 0.2}
