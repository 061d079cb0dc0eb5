"""The workflow's files within the package. A checkout links to them, and a wheel holds copies."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
BUNDLE = PACKAGE / "bundle"
SNAKEFILE = str(BUNDLE / "Snakefile")
