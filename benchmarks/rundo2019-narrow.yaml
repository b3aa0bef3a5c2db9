# Rundo et al.'s method at a quarter of the width and half the image size, on other data: not a reproduction.
name: rundo2019-narrow
paper: rundo2019
task: zones
folds: 2
cohorts:
  radboud:
    cases: ../../shared/data/radboud-zones/cases.csv
    labels: {pz: 1, cg: 2}
    stands_for: dataset2
    cite: "NCI-ISBI 2013: Bloch et al., 2015; Medical Segmentation Decathlon: Simpson et al., arXiv:1902.09063"
  promise12:
    layout: promise12
    path: ../../shared/data/promise12-half
    stands_for: promise12
setups:
  radboud: {train: [radboud], test: [radboud]}
models:
  segnet: {recipe: rundo-segnet, width: 16, size: 144}
  unet: {recipe: rundo-unet, width: 16, size: 144}
  unet_pt: {recipe: rundo-unet, width: 16, size: 144, pretrain: promise12}
  pix2pix: {recipe: rundo-pix2pix, width: 16, size: 144, depth: 7}
  whole_gland: {recipe: whole-gland}
  mask_only: {recipe: mask-only}
