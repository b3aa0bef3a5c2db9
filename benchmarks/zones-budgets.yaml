# What `budget` buys for the zones, on the folds of zones.yaml.
name: zones-budgets
task: zones
folds: 4
cohorts:
  radboud:
    cases: ../../shared/data/radboud-zones/cases.csv
    labels: {pz: 1, cg: 2}
    cite: "NCI-ISBI 2013: Bloch et al., 2015; Medical Segmentation Decathlon: Simpson et al., arXiv:1902.09063"
setups:
  cv: {train: [radboud], test: [radboud]}
models:
  brief: {recipe: compact, budget: 0.05}
  short: {recipe: compact, budget: 0.3}
  usual: {recipe: compact}
  long: {recipe: compact, budget: 3}
