"""What the tests share: running coterie, reading its results, and tiny graphs with known answers."""

from .cases import CASES, Case, check_case
from .result import Result, modularity, read_text
from .runner import INPUTS, RANKS, ROOT, Coterie, Run, shared

__all__ = [
    "CASES",
    "INPUTS",
    "RANKS",
    "ROOT",
    "Case",
    "Coterie",
    "Result",
    "Run",
    "check_case",
    "modularity",
    "read_text",
    "shared",
]
