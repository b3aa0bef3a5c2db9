# Rundo et al., "CNN-based Prostate Zonal Segmentation on T2-weighted MR Images: A Cross-dataset Study":
# 72 trainings and 3 pre-trainings. docs/rundo2019.md says where to get the data.
name: rundo2019
paper: rundo2019
task: zones
folds: 4
patients_per_fold: 5

cohorts:
  # The paper's dataset 1 is private. Put a table of your own cases here, with what your masks' numbers mean.
  dataset1: {cases: ../data/dataset1/cases.csv, labels: {pz: 1, cg: 2}, stands_for: dataset1}
  dataset2: {layout: i2cvb, path: ../data/i2cvb, stands_for: dataset2}
  promise12: {layout: promise12, path: ../data/promise12, stands_for: promise12}

setups:
  dataset1: {train: [dataset1], test: [dataset1, dataset2]}
  dataset2: {train: [dataset2], test: [dataset1, dataset2]}
  mixed: {train: [dataset1, dataset2], test: [dataset1, dataset2]}

models:
  segnet: {recipe: rundo-segnet}
  segnet_pt: {recipe: rundo-segnet, pretrain: promise12}
  unet: {recipe: rundo-unet}
  unet_pt: {recipe: rundo-unet, pretrain: promise12}
  pix2pix: {recipe: rundo-pix2pix}
  pix2pix_pt: {recipe: rundo-pix2pix, pretrain: promise12}
  # Controls that show how much of a score is due to the image. They are not in the paper.
  # whole_gland: {recipe: whole-gland}
  # mask_only: {recipe: mask-only}
