# Gland and zones with no mask given. PROMISE12 has no zones, so it trains only the network that finds the gland;
# the scans that it shares with a fold's test cases are kept out.
name: cascade
task: cascade
folds: 4
cohorts:
  radboud:
    cases: ../../shared/data/radboud-zones/cases.csv
    labels: {pz: 1, cg: 2}
    cite: "NCI-ISBI 2013: Bloch et al., 2015; Medical Segmentation Decathlon: Simpson et al., arXiv:1902.09063"
  promise12: {layout: promise12, path: ../../shared/data/promise12-half}
setups:
  cv: {train: [radboud, promise12], test: [radboud]}
models:
  compact: {recipe: compact}
