# Snakemake loads this beside any other profile.
keep-going: true # one fold's failure does not stop the others
rerun-incomplete: true # what a killed run left is made again, mostly from the store
scheduler: greedy # the default starts a solver each time that a job ends
