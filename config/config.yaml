# The demo: fictional discharge-letter sentences, model-written and model-labelled.
# config/README.md describes every key.
title: befund demo on fictional discharge letters

corpora:
  letters:
    path: config/demo/letters

models:
  DistilBERT:
    checkpoint: distilbert/distilbert-base-german-cased
  MiniLM:
    checkpoint: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2

experiments:
  frozen:
    methods: [feature-extraction]
    tuning: [default, search]
  fine-tuned:
    models: [DistilBERT]
    methods: [fine-tuning]
    tuning: [default]
    settings: {learning_rate: 1e-4}
