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
      - jax[cuda12]==0.10.2
      - jaxlib==0.10.2
