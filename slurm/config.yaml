# snakemake --profile slurm --configfile STUDY.yaml
executor: slurm

default-resources:
  # Your site's names. Slurm's defaults apply to any that stay commented out.
  # slurm_account: my_project
  # slurm_partition: cpu
  # gpu_partition: gpu
  # gpu_type: a100 # or `none`, on a cluster without GPUs
  # max_runtime: 24h # only if a job's limit is shorter than its partition's

  # A minute's warning of the time limit, in which a training saves its state.
  slurm_extra: "'--signal=TERM@60'"

jobs: 100
local-cores: 2
retries: 3 # each with more memory and time. A training that got further goes on without using one up
slurm-no-requeue: true # Snakemake does the retrying
latency-wait: 60
slurm-init-seconds-before-status-checks: 10 # growing to a minute while no job ends
group-components:
  score: 8 # post-processing and scoring of up to eight runs share a submission
