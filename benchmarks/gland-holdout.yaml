# The whole gland on PROMISE12 at half resolution, with Z-net's five validation cases held out.
name: gland-holdout
task: gland
cohorts:
  promise12: {layout: promise12, path: ../../shared/data/promise12-half}
setups:
  holdout: {train: [promise12], test: [promise12], holdout: [Case05, Case15, Case25, Case35, Case45]}
models:
  compact: {recipe: compact}
