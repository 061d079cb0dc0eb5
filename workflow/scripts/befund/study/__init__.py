"""The validated config and the plan: which runs exist and where their files lie. No torch."""
