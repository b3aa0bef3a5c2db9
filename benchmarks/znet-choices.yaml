# Choices on which the Z-net paper is silent, tried without its five validation cases.
name: znet-choices
task: gland
folds: 4
cohorts:
  promise12:
    layout: promise12
    path: ../../shared/data/promise12-half
    exclude: {Case05: &why a validation case of the paper, Case15: *why, Case25: *why, Case35: *why, Case45: *why}
setups:
  cv: {train: [promise12], test: [promise12]}
models:
  usual: &short {recipe: znet, width: 8, size: 128, steps_per_epoch: 250, epochs: 8}
  labelled: {<<: *short, slices: labelled}
  per_slice: {<<: *short, dice_over: slice}
  crop: {<<: *short, bridge: crop}
