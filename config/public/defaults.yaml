# yaml-language-server: $schema=../schema.json
# The candidates for the default settings, compared on validation data. See docs/defaults.md.
title: Choosing the defaults
recipe: bert # each candidate names where it departs from this
keep_weights: none

corpora:
  GraSCCo_PHI: {path: data/grascco-phi/json, split: {table: data/folds/fold1.csv}}
  BC5CDR: {path: data/bc5cdr, split: {shares: [20, 20, 60]}}
  GermEval: {path: data/germeval2014, split: {shares: [50, 45, 5]}}

models:
  German: {checkpoint: distilbert/distilbert-base-german-cased}
  English: {checkpoint: distilbert/distilbert-base-cased}

experiments:
  bert: &german {corpora: [GraSCCo_PHI, GermEval], models: German, tuning: default, seeds: 1}
  bert, English: &english {<<: *german, corpora: BC5CDR, models: English}

  steps: {<<: *german, settings: &steps {learning_rate: 1e-4, min_steps: 500}}
  steps, English: {<<: *english, settings: *steps}

  decay: {<<: *german, settings: &decay {<<: *steps, learning_rate: 2e-4, layer_decay: 0.8}}
  decay, English: {<<: *english, settings: *decay}

  context: {<<: *german, corpora: GraSCCo_PHI, settings: &context {<<: *steps, context: 128}}
  context, English: {<<: *english, settings: *context}
