# Four kinds of method on the same folds of synthetic scans. It takes about two minutes on two cores.
name: side-by-side
task: zones
folds: 2

cohorts:
  phantoms: {layout: phantoms, scanner: a, patients: 8} # they have the columns adc and reader2

setups:
  cv: {train: [phantoms], test: [phantoms]}

models:
  second_reader: {predictions: "{reader2}", labels: {pz: 1, cg: 2}}
  mine: {recipe: compact, architecture: nets/plain.py, options: {dropout: 0.1}, width: 16, size: 48, budget: 0.1}
  with_adc: {recipe: compact, channels: [t2, adc], width: 16, size: 48, budget: 0.1}
  compact: {recipe: compact, width: 16, size: 48, budget: 0.1}
