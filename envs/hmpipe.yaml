# From the repository's root: conda env create -f envs/hmpipe.yaml && conda activate hmpipe && pip install .
name: hmpipe
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - cxx-compiler
  - make
  - pip:
      - -r requirements.txt
