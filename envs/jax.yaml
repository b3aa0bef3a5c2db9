# Written by `make envs` from constraints.txt.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - numpy==2.5.5
      - safetensors==0.8.0
      - keras==3.16.0
      - jax[cuda12]==0.12.2
      - jaxlib==0.12.2
      - scipy==1.18.1
