"""Entity-level scores, counted from spans."""
