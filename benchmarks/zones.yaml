# CG and PZ within a given gland, on 18 patients of one hospital.
name: zones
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
  compact: {recipe: compact}
  unet: {recipe: rundo-unet, width: 8, size: 144}
