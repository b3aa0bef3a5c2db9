# Rundo et al.'s whole grid with tiny networks and one epoch. It shows that every job runs; its scores mean nothing.
name: rundo2019-grid
paper: rundo2019
task: zones
folds: 4
cohorts:
  a: {cases: &table ../../shared/data/radboud-zones/cases.csv, where: {half: a}, labels: {pz: 1, cg: 2}, stands_for: dataset1}
  b: {cases: *table, where: {half: b}, labels: {pz: 1, cg: 2}, stands_for: dataset2}
  promise12:
    layout: promise12
    path: ../../shared/data/promise12-half
    stands_for: promise12
setups:
  a: {train: [a], test: [a, b]}
  b: {train: [b], test: [a, b]}
  mixed: {train: [a, b], test: [a, b]}
models:
  segnet: &segnet {recipe: rundo-segnet, width: 2, size: 36, epochs: 1}
  segnet_pt: {<<: *segnet, pretrain: promise12}
  unet: &unet {recipe: rundo-unet, width: 2, size: 36, epochs: 1}
  unet_pt: {<<: *unet, pretrain: promise12}
  pix2pix: &pix2pix {recipe: rundo-pix2pix, width: 2, size: 36, epochs: 1, depth: 5}
  pix2pix_pt: {<<: *pix2pix, pretrain: promise12}
