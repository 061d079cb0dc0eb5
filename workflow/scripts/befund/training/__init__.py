"""Encoding, batching, the loop, frozen features, decoding. Neither Snakemake nor Optuna."""
