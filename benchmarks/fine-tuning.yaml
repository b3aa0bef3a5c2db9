# The gland at a fourth hospital, from 3 and from 6 of its cases. Run fine-tuning-source.yaml first, from the checkout.
name: fine-tuning
task: gland
cohorts:
  first: {cases: &table ../../shared/data/promise12-half/cases.csv, where: {case: [Case38, Case39, Case40]}, cite: &cite "PROMISE12: Litjens et al., Med Image Anal 18(2), 2014"}
  next: {cases: *table, where: {case: [Case41, Case42, Case43]}, cite: *cite}
  last: {cases: *table, where: {case: [Case44, Case45, Case46, Case47, Case48, Case49]}, cite: *cite}
setups:
  three: {train: [first], test: [last], split: none}
  six: {train: [first, next], test: [last], split: none}
models:
  from_nothing: {recipe: compact, budget: 0.25}
  tuned: {recipe: compact, budget: 0.25, start_from: ../results/fine-tuning-source/runs/compact/final/fold0/model}
