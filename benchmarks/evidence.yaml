# Two models, three repeats and a subgroup: how far trainings of one recipe differ, beside how far patients do.
name: evidence
task: zones
folds: 2
repeats: 3
stratify: [gland_volume]
subgroups: [half]
cohorts:
  radboud:
    cases: ../../shared/data/radboud-zones/cases.csv
    labels: {pz: 1, cg: 2}
    cite: "NCI-ISBI 2013: Bloch et al., 2015; Medical Segmentation Decathlon: Simpson et al., arXiv:1902.09063"
setups:
  cv: {train: [radboud], test: [radboud]}
models:
  compact: {recipe: compact, budget: 0.1}
  mask_only: {recipe: mask-only, epochs: 2}
