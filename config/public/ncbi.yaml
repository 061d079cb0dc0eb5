# yaml-language-server: $schema=../schema.json
# The default settings on NCBI-disease's own parts. See docs/defaults.md.
title: NCBI-disease with default settings

corpora:
  NCBI-disease:
    path: data/ncbi-disease/conll
    source: NCBI-disease (Doğan et al. 2014) is open; this takes train.tsv, devel.tsv and test.tsv.
    totals: {sentences: 7295, entities: 6892}

models:
  BERT: {checkpoint: google-bert/bert-base-cased}

experiments:
  defaults: {tuning: default, seeds: 1}
