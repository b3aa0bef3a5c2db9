# snakemake --profile slurm --configfile STUDY.yaml
executor: slurm

default-resources:
  # Your site's names. Slurm's defaults apply to any that stay commented out.
  # slurm_account: my_project
  # slurm_partition: cpu
  # gpu_partition: gpu
  # gpu_type: a100

  # A minute's warning of the time limit, in which a training saves its state.
  slurm_extra: "'--signal=TERM@60'"

jobs: 100
local-cores: 2
retries: 3 # each with more memory and time; a training resumes from its checkpoint
slurm-no-requeue: true # Snakemake does the retrying
latency-wait: 60
group-components:
  score: 8 # post-processing and scoring of up to eight runs share a submission
