"""Where jobs run and what they get there: on Slurm, and on a workstation's GPUs."""
