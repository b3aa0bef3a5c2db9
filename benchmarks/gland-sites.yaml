# The whole gland at a hospital that the model has not seen: each of PROMISE12's four sites is left out in turn.
name: gland-sites
task: gland
cohorts:
  bidmc: {cases: &table ../../shared/data/promise12-half/cases.csv, where: {site: bidmc}}
  haukeland: {cases: *table, where: {site: haukeland}}
  radboud: {cases: *table, where: {site: radboud}}
  ucl: {cases: *table, where: {site: ucl}}
setups:
  sites: {train: &all [bidmc, haukeland, radboud, ucl], test: *all, split: leave_one_out}
models:
  compact: {recipe: compact}
