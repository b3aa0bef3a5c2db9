# The whole gland at a hospital that the model has not seen: each of PROMISE12's four sites is left out in turn.
name: gland-sites
task: gland
cohorts:
  bidmc: {cases: &table ../../shared/data/promise12-half/cases.csv, where: {site: bidmc}, cite: &cite "PROMISE12: Litjens et al., Med Image Anal 18(2), 2014"}
  haukeland: {cases: *table, where: {site: haukeland}, cite: *cite}
  radboud: {cases: *table, where: {site: radboud}, cite: *cite}
  ucl: {cases: *table, where: {site: ucl}, cite: *cite}
setups:
  sites: {train: &all [bidmc, haukeland, radboud, ucl], test: *all, split: leave_one_out}
models:
  compact: {recipe: compact}
