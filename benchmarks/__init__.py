"""befund and its peers, in turn, on the same work. `docs/performance.md` has the figures."""
