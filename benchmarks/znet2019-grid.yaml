# The Z-net paper's whole grid with tiny networks and one short epoch. It shows that every job runs; its scores mean
# nothing. The scans of radboud-zones that PROMISE12's training set lacks stand in for the challenge's test cases.
name: znet2019-grid
paper: znet2019
task: gland
cohorts:
  promise12: {layout: promise12, path: ../../shared/data/promise12-half, stands_for: promise12}
  test:
    cases: ../../shared/data/radboud-zones/cases.csv
    where: {promise12_case: [test00, test01, test02, test03, test04, test05]}
    labels: {pz: 1, cg: 2}
    stands_for: promise12_test
setups:
  holdout: {train: [promise12], test: [promise12, test], holdout: [Case05, Case15, Case25, Case35, Case45]}
models:
  znet_pad_cut: &tiny {recipe: znet, width: 2, size: 64, epochs: 1, steps_per_epoch: 50, frame: pad_cut}
  znet: {<<: *tiny, frame: resize_2d}
  znet_3d: {<<: *tiny, frame: resize_3d}
  unet: {<<: *tiny, recipe: znet-unet, frame: resize_2d}
