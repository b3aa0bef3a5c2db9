# Written by `make envs` from constraints.txt.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - numpy==2.4.6
      - safetensors==0.8.0
      - keras==3.16.0
      - tensorflow[and-cuda]==2.22.1
