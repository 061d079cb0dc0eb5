"""One module per command. `cli` imports only the one that is called."""
