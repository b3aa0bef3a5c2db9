"""The store, and running jobs through it under Snakemake. It knows nothing of prostates."""
