# The Z-net paper's method at a quarter of the width, on PROMISE12 at half resolution: not a reproduction.
# `size` is halved and `isotropic_mm` doubled to match the data.
name: znet2019-narrow
paper: znet2019
task: gland
cohorts:
  promise12: {layout: promise12, path: ../../shared/data/promise12-half, stands_for: promise12}
setups:
  holdout: {train: [promise12], test: [promise12], holdout: [Case05, Case15, Case25, Case35, Case45]}
models:
  znet_pad_cut: {recipe: znet, width: 8, size: 128, epochs: 3, frame: pad_cut}
  znet: {recipe: znet, width: 8, size: 128, epochs: 3}
  znet_3d: {recipe: znet, width: 8, size: 128, epochs: 3, frame: resize_3d, isotropic_mm: 1}
  unet: {recipe: znet-unet, width: 8, size: 128, epochs: 3}
