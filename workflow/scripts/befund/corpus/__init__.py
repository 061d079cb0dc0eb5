"""Sentences and spans, readers, splits and Parquet."""
