# Zhang et al., "Prostate Segmentation using Z-net": 4 trainings. docs/znet2019.md says where to get the data.
name: znet2019
paper: znet2019
task: gland

cohorts:
  promise12: {layout: promise12, path: ../data/promise12, stands_for: promise12}
  promise12_test: {layout: promise12, path: ../data/promise12_test, stands_for: promise12_test}

setups:
  holdout: {train: [promise12], test: [promise12, promise12_test], holdout: [Case05, Case15, Case25, Case35, Case45]}

models:
  znet_pad_cut: {recipe: znet, frame: pad_cut}
  znet: {recipe: znet, frame: resize_2d}
  znet_3d: {recipe: znet, frame: resize_3d}
  unet: {recipe: znet-unet}
