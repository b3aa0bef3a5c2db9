# What `budget` buys for the whole gland, on the folds of gland.yaml.
name: gland-budgets
task: gland
folds: 4
cohorts:
  promise12: {layout: promise12, path: ../../shared/data/promise12-half}
setups:
  cv: {train: [promise12], test: [promise12]}
models:
  brief: {recipe: compact, budget: 0.05}
  short: {recipe: compact, budget: 0.3}
  usual: {recipe: compact}
  long: {recipe: compact, budget: 3}
