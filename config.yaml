# yaml-language-server: $schema=study.schema.json
# The demo, which runs when no other study is given. Copy it to start your own.
# Paths are relative to this file. docs/settings.md lists every key.

name: demo # results go to results/demo
task: zones # zones: split a given gland into CG and PZ. gland: find the whole gland. cascade: both
seed: 0 # decides the folds, the first weights and the batches
folds: 2 # by patient; the same for every model and setup

cohorts:
  # Synthetic scans from two imaginary scanners, written as DICOM (a) and MHD (b).
  scanner_a: {layout: phantoms, scanner: a, patients: 8}
  scanner_b: {layout: phantoms, scanner: b, patients: 8}
  # `prostaflow init` drafts this for your own data: a table of cases, and what the masks' numbers mean:
  # ours: {cases: ours/cases.csv, labels: {pz: 1, cg: 2}}

setups:
  # A cohort that is trained on is tested fold by fold; any other is tested whole, by every fold.
  a_to_both: {train: [scanner_a], test: [scanner_a, scanner_b]}
  # To name the held-out cases in place of folds:
  # fixed: {train: [scanner_a], test: [scanner_a], holdout: [a00, a01]}
  # To train one model on every case, for `prostaflow predict`:
  # final: {train: [scanner_a, scanner_b], split: none}

models:
  # Any setting of a recipe can be overridden. These are cut down to train in seconds on a CPU.
  compact: {recipe: compact, width: 16, epochs: 6, steps_per_epoch: 10} # PyTorch
  segnet: {recipe: rundo-segnet, width: 8, size: 72, depth: 4, steps_per_epoch: 4, learning_rate: 0.05} # PyTorch
  pix2pix: {recipe: rundo-pix2pix, width: 8, size: 72, depth: 6, steps_per_epoch: 3} # PyTorch
  unet: {recipe: rundo-unet, width: 8, size: 72, steps_per_epoch: 10} # Keras on TensorFlow
  znet: # likewise
    {recipe: znet, width: 8, size: 64, depth: 3, interpolation: linear, epochs: 8, steps_per_epoch: 25, learning_rate: 0.003}
  whole_gland: {recipe: whole-gland} # a control: what calling the whole gland CG scores
