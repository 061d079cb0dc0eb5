# What the jobs import under `--sdm conda`. The versions are those of requirements.txt: Snakemake
# copies this one file, and makes a new environment only when it changes.
channels:
  - conda-forge
dependencies:
  - python=3.15
  - pip
  - pip:
      - altair==6.4.0
      - faker==40.86.0
      - filelock==4.7.0
      - huggingface-hub==2.10.0
      - jinja2==3.1.6
      - markupsafe==3.0.4
      - numpy==2.6.0
      - optuna==5.1.0
      - protobuf==7.37.1
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - python-crfsuite==0.9.12
      - python-docx==1.2.0
      - pyyaml==6.0.5
      - regex==2027.1.8
      - ruamel-yaml==0.19.1
      - safetensors==0.8.0
      - scikit-learn==1.10.0
      - scipy==1.18.1
      - sentencepiece==0.2.3
      - spacy==3.8.21
      - tokenizers==0.23.3
      - torch==2.16.0
      - transformers==5.27.1
      - vl-convert-python==1.9.0.post1
