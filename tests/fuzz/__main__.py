"""`python -m tests.fuzz TARGET [libFuzzer options]`, such as `bif -max_total_time=60`."""

import pkgutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["bifconv"]):
    import bifconv

    for module in pkgutil.walk_packages(bifconv.__path__[:1], "bifconv."):
        import_module(module.name)

from tests.fuzz.targets import TARGETS

check, seeds = TARGETS[sys.argv[1]]
with tempfile.TemporaryDirectory() as folder:
    for number, seed in enumerate(seeds()):
        (Path(folder) / str(number)).write_bytes(seed)
    atheris.Setup([sys.argv[0], folder, "-timeout=10", *sys.argv[2:]], check)
    atheris.Fuzz()
