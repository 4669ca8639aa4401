"""Tiny graphs with known answers. The default method must find the optimum; every other must read the graph rightly,
end, and report the true modularity of its own labels."""

from dataclasses import dataclass
from itertools import combinations

import pytest

from .result import modularity

TRIANGLES = [(0, 1), (0, 2), (1, 2), (3, 4), (3, 5), (4, 5)]
BARBELL = [*TRIANGLES, (2, 3)]
THREE_TRIANGLES = [*TRIANGLES, (6, 7), (6, 8), (7, 8)]
HALVES = [[0, 1, 2], [3, 4, 5]]


@dataclass
class Case:
    name: str
    edges: list  # what the input means: each edge once, as (u, v) or (u, v, weight)
    groups: list | None = None  # the optimum, where only one partition reaches it
    modularity: float | None = None  # the optimum's
    communities: int | None = None
    disconnected: int = 0
    k: int | None = None
    resolution: float | None = None
    text: str | None = None  # the file, where it is not simply the edges
    suffix: str = ".txt"
    isolated: tuple = ()
    refusal: str | None = None  # part of the message

    def __str__(self):
        return self.name

    @property
    def options(self):
        return [*(["-k", self.k] if self.k else []), *(["--resolution", self.resolution] if self.resolution else [])]

    @property
    def nodes(self):
        return {node for edge in self.edges for node in edge[:2]} | set(self.isolated)

    def write(self, coterie):
        return coterie.write("case" + self.suffix, self.text or lines(self.edges))


def lines(edges):
    return "".join(" ".join(map(str, edge)) + "\n" for edge in edges)


def weigh(edges, weight=1):
    return [(u, v, weight) for u, v in edges]


def renamed(name, ids, **more):
    edges = [(ids[u], ids[v]) for u, v in BARBELL]
    return Case(name, edges, [ids[:3], ids[3:]], 5 / 14, **more)


def matrix_market(size, edges):
    return f"%%MatrixMarket matrix coordinate pattern symmetric\n{size} {size} {len(edges)}\n" + lines(edges)


NAMES = ["Zoë", "007", "7", "NA", "a, b", "x"]
FROM_ONE = [(v + 1, u + 1) for u, v in BARBELL]

CASES = [
    Case("barbell", BARBELL, HALVES, 5 / 14),
    Case("self-loop", [*BARBELL, (0, 0)], HALVES, 47 / 128),
    Case("heavy-self-loop", [*weigh(BARBELL), (0, 0, 5)], [[0], [1, 2], [3, 4, 5]], 107 / 288),
    Case("repeated-pair", BARBELL, HALVES, 5 / 14, text=lines([*BARBELL, (3, 2)])),
    Case("heavy-bridge", [*weigh(TRIANGLES), (2, 3, 5)], [[0, 1], [2, 3], [4, 5]], 20 / 121),
    Case("zero-bridge", [*weigh(TRIANGLES), (2, 3, 0)], HALVES, 1 / 2),
    *(Case(f"weight-{w}", [*weigh(TRIANGLES), (2, 3, w)], refusal="7") for w in ("-1", "nan", "inf", "1e999")),
    *(Case(f"all-{w}", weigh(BARBELL, w), HALVES, 5 / 14) for w in (1e-300, 1e-9, 50000, 2147483648, 1e300)),
    Case("huge-edge", [*weigh(TRIANGLES), (6, 7, 1e18)], [*HALVES, [6, 7]]),
    renamed("from-one", [1, 2, 3, 4, 5, 6]),
    renamed("wide-ids", [7, 4294967303, 9007199254740992, 9007199254740993, 9223372036854775807, -5]),
    renamed("unsigned-ids", [1, 2, 3, 4, 5, 18446744073709551615]),
    renamed(
        "names",
        NAMES,
        suffix=".csv",
        text="".join(f"{NAMES[u]},{NAMES[v]}\n" for u, v in BARBELL).replace("a, b", '"a, b"'),
    ),
    Case(
        "isolated-nodes",
        FROM_ONE,
        [[1, 2, 3], [4, 5, 6], [7], [8], [9]],
        5 / 14,
        text=matrix_market(9, FROM_ONE),
        suffix=".mtx",
        isolated=(7, 8, 9),
    ),
    Case("no-edges", [], [[1], [2], [3]], text=matrix_market(3, []), suffix=".mtx", isolated=(1, 2, 3)),
    Case("one-edge", [(0, 1)], [[0, 1]], 0),
    Case("cycle", [(i, (i + 1) % 6, 0.1) for i in range(6)], None, 1 / 6),
    Case("path", [(0, 1), (1, 2), (2, 3)], [[0, 1], [2, 3]], 1 / 6),
    Case("complete", list(combinations(range(4), 2)), [[0, 1, 2, 3]], 0),
    Case("three-triangles", THREE_TRIANGLES, [*HALVES, [6, 7, 8]], 2 / 3),
    *(
        Case(f"resolution-{g}", BARBELL, None, q, resolution=g)
        for g, q in ((0.2, 4 / 5), (0.5, 17 / 28), (2, -1 / 7), (3, -47 / 98), (4, -34 / 49))
    ),
    *(Case(f"k-{k}", BARBELL, None, q, communities=k, k=k) for k, q in ((2, 5 / 14), (3, 19 / 98), (4, 9 / 98))),
    Case("three-triangles-k-2", THREE_TRIANGLES, None, 4 / 9, communities=2, disconnected=1, k=2),
    Case("k-7", BARBELL, k=7, refusal="nodes"),
]


def check_case(coterie, case, *options, ranks=1, optimal=False):
    """Runs `detect` with `options` on a case and asserts what holds for every method, and with `optimal` the known
    answer too. Returns the Result, or None where the case is one to refuse."""
    words = [case.write(coterie), *case.options, *options]
    if case.refusal:
        assert case.refusal in coterie.refuses("detect", *words, ranks=ranks).replace(str(coterie.folder), "")
        return None
    result = coterie.detect(*words, ranks=ranks)
    summary = result.summary
    assert set(result.ids) == case.nodes
    assert (summary["nodes"], summary["edges"]) == (len(case.nodes), len(case.edges))
    assert summary["modularity"] == pytest.approx(modularity(case.edges, result.labels, case.resolution or 1), abs=1e-9)
    if optimal:
        assert case.groups is None or result.groups == set(map(frozenset, case.groups))
        assert case.modularity is None or summary["modularity"] == pytest.approx(case.modularity, abs=1e-9)
        assert case.communities in (None, summary["communities"])
        assert summary["disconnected"] == case.disconnected
    return result
