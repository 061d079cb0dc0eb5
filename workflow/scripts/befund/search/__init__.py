"""Optuna studies around the one training function."""
