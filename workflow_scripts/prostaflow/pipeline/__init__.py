"""From a study file to the plan that the Snakefile follows."""
