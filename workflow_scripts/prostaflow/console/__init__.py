"""What `prostaflow run` shows, in place of all that Snakemake says."""
