# Z-net and its U-net with 2D resize, for about an hour of one core each: not a reproduction.
# With half the pixels, sampling at their centres loses as much as the paper's resizing did; at corners, far more.
name: znet-longer
task: gland
cohorts:
  promise12: {layout: promise12, path: ../../shared/data/promise12-half}
setups:
  holdout: {train: [promise12], test: [promise12], holdout: [Case05, Case15, Case25, Case35, Case45]}
models:
  znet: {recipe: znet, width: 8, size: 128, epochs: 7, interpolation: nearest}
  unet: {recipe: znet-unet, width: 8, size: 128, epochs: 7, interpolation: nearest}
