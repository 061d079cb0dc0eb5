"""Stored predictions to tables, figures and the page."""
