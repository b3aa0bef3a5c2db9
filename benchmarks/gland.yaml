# The whole gland on PROMISE12 at half resolution, in four folds.
name: gland
task: gland
folds: 4
cohorts:
  promise12: {layout: promise12, path: ../../shared/data/promise12-half}
setups:
  cv: {train: [promise12], test: [promise12]}
models:
  compact: {recipe: compact}
  znet: {recipe: znet, width: 8, size: 128, epochs: 3, steps_per_epoch: 1100} # narrowed to the same training time
