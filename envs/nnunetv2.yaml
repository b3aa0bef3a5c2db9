# Written by `make envs` from constraints.txt.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - numpy==2.5.5
      - safetensors==0.8.0
      - torch==2.13.0
      - scipy==1.18.1
      - scikit-image==0.26.0
      - nnunetv2==2.8.1
