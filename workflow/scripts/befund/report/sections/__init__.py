"""Each module's `items` yields one section's texts, tables and figures."""
