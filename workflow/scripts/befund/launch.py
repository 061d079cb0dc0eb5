"""Runs this copy of befund under another Python: that of a job's conda environment.

PYTHONPATH would bring along every package that is installed beside it.
"""

import sys
from importlib import import_module, util
from pathlib import Path

if __name__ == "__main__":
    spec = util.spec_from_file_location("befund", Path(__file__).with_name("__init__.py"))
    assert spec and spec.loader
    sys.modules["befund"] = package = util.module_from_spec(spec)
    spec.loader.exec_module(package)
    import_module("befund.__main__")
