"""The Python package from the build folder, for tests that call it in their own process or in a new one."""

import importlib.util
import subprocess
import sys
import textwrap
import warnings

import pytest

from .runner import BUILD, INPUTS, environment, launcher

sys.path.insert(0, str(BUILD / "python"))
import coterie as package  # noqa: E402

KARATE, LESMIS = INPUTS / "karate.tsv", INPUTS / "lesmis.csv"
PREAMBLE = f"""
import coterie, networkx as nx, numpy as np, pandas as pd, pytest, scipy.sparse, warnings
warnings.simplefilter("ignore", coterie.Note)
KARATE, LESMIS = {str(KARATE)!r}, {str(LESMIS)!r}
"""


quiet = pytest.mark.filterwarnings("ignore::coterie.Note")


@pytest.fixture(autouse=True)
def no_stray_notes(request):
    """In a file that imports this, a note fails every test that is not marked `quiet`."""
    if not request.node.get_closest_marker("filterwarnings"):
        warnings.simplefilter("error", package.Note)


def has(module):
    return importlib.util.find_spec(module) is not None


def needs(module):
    return pytest.mark.skipif(not has(module), reason=f"{module} is absent")


def start(*words, ranks=1, env=None):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    variables = environment(PYTHONPATH=str(BUILD / "python"), **(env or {}))
    return subprocess.Popen([*launcher(ranks), sys.executable, *words], env=variables, text=True, **streams)


def run(script, ranks=1, env=None, preamble=PREAMBLE):
    """The script must succeed in silence, but for what it prints itself."""
    words = [*(["-m", "mpi4py"] if ranks > 1 else []), "-c", preamble + textwrap.dedent(script)]
    process = start(*words, ranks=ranks, env=env)
    try:
        output, errors = process.communicate(timeout=300)
    finally:
        process.terminate()
    assert (process.returncode, errors) == (0, "")
    return output
