# A fictional corpus and a random model. runs.csv is the table that this study first gave.
corpora:
  letters: {path: letters.conll}
models:
  tiny: {checkpoint: model}
searches:
  quick:
    trials: 3
    startup_trials: 2
    space: {learning_rate: {low: 3e-2, high: 6e-2, log: true}}
experiments:
  fine:
    tuning: [default, quick]
    seeds: [1]
    settings: &all {learning_rate: 2e-2, epochs: 3, batch_size: 4, warmup: 0.1, weight_decay: 0.01}
  frozen: {methods: [feature-extraction], tuning: [default], seeds: [1], settings: *all}
