"""spectral, oja and dhnn against SciPy's eigsh and igraph's leading-eigenvector method. Weights are ignored.

quality  modularity of two communities and of any number
rules    modularity of two communities by dhnn's rules and starts, as the mean of 10 seeds
speed    seconds for one split, on one rank and on two
many     seconds and modularity of 32 communities
growth   seconds and modularity of any number of communities, on a spider, trees, stars, grids and LFR graphs
"""

import argparse
import math
import random
import statistics
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import common
from common import Result

PEERS = Path(__file__).with_name("split_peers.py")
METHODS = ("spectral", "oja", "dhnn")
TOLERANCE = 1e-8
MANY = 32
RULES = ("published", "climb")
STARTS = {"random": ["--start", "random", "--starts", "1"], "spectral": ["--start", "spectral"]}

Rows = list[list[object]]


class Contest:
    """The contenders on one graph, which the peers get as a plain edge list."""

    def __init__(self, settings: argparse.Namespace, graph: Path, folder: Path) -> None:
        self.settings = settings
        self.graph = graph
        self.name = graph.name.split(".")[0]
        self.edge_list = folder / "edges.tsv"
        self.contenders: dict[str, Callable[[], Result]] = {}
        common.pinned([settings.coterie, "convert", graph, "--unweighted", "-o", self.edge_list])

    def add_method(self, name: str, method: str, k: int | None, ranks: int = 1) -> None:
        options: list[common.Word] = ["--unweighted", "--method", method, *(["-k", str(k)] if k else [])]

        def run() -> Result:
            summary = common.detect(self.settings.coterie, self.graph, options, ranks)
            return summary | {"seconds": summary["seconds"]["detect"]}

        self.contenders[name] = run

    def add_threaded(self, name: str, method: str, threads: int) -> None:
        """One split on one rank, whose threads have a core each."""
        words: list[common.Word] = [self.settings.coterie, "detect", self.graph, "--unweighted", "--json", "--force"]
        words += ["--method", method, "-k", 2, "-o", self.edge_list.with_name("result.h5")]

        def run() -> Result:
            summary = common.peer(words, threads)
            return summary | {"seconds": summary["seconds"]["detect"]}

        self.contenders[name] = run

    def add_peer(self, name: str, module: str, task: str, value: float) -> None:
        if module not in self.settings.without and common.has_module(self.settings.python, module):
            run = partial(common.peer, [self.settings.python, PEERS, task, self.edge_list, value])
            self.contenders[name] = cache(run) if module == "igraph" else run  # which can take minutes, so runs once

    def run(self, repeats: int) -> tuple[dict[str, float], dict[str, str]]:
        """Median seconds, and modularity as text, by contender."""
        results = common.in_turn(self.contenders, repeats)
        seconds = {name: common.median(runs, "seconds") for name, runs in results.items()}
        scores = {name: runs[0]["modularity"] for name, runs in results.items()}
        return seconds, {name: "fails" if q is None else f"{q:.4f}" for name, q in scores.items()}


def quality(contest: Contest) -> Rows:
    contest.add_peer("eigsh", "scipy", "eigsh", TOLERANCE)
    contest.add_peer("igraph", "igraph", "leading_eigenvector", 0)
    for method in METHODS:
        contest.add_method(f"{method} 2", method, 2)
        contest.add_method(method, method, None)
    scores = contest.run(repeats=1)[1]
    return [[contest.name, *map(scores.get, ["eigsh", *(f"{method} 2" for method in METHODS), "igraph", *METHODS])]]


def rules(contest: Contest) -> Rows:
    def mean(options: list[str]) -> str:
        words = ["--unweighted", "--method", "dhnn", "-k", "2", *options]
        runs = [common.detect(contest.settings.coterie, contest.graph, [*words, "--seed", seed]) for seed in range(10)]
        return f"{statistics.mean(run['modularity'] for run in runs):.4f}"

    variants = [["--rule", rule, *start] for rule in RULES for start in STARTS.values()]
    return [[contest.name, *map(mean, [*variants, []])]]


def speed(contest: Contest) -> Rows:
    contest.add_peer("SciPy eigsh", "scipy", "eigsh", TOLERANCE)
    contest.add_peer("igraph", "igraph", "leading_eigenvector", 2)
    for method in METHODS:
        contest.add_method(method, method, 2)
        contest.add_method(f"{method}, 2 ranks", method, 2, ranks=2)
        contest.add_threaded(f"{method}, 2 threads", method, 2)
    seconds, scores = contest.run(contest.settings.repeats)
    rows: Rows = []
    for name in (name for name in seconds if ", 2 " not in name):
        one = seconds[name]
        ratios = [common.ratio(one, seconds["spectral"])]
        ratios += [common.ratio(one, seconds.get(f"{name}, 2 {workers}")) for workers in ("ranks", "threads")]
        rows.append([contest.name, name, scores[name], one, *ratios])
    return rows


def many(contest: Contest) -> Rows:
    contest.add_peer("igraph", "igraph", "leading_eigenvector", MANY)
    for method in METHODS:
        contest.add_method(method, method, MANY)
    seconds, scores = contest.run(contest.settings.repeats)
    slowest = seconds.get("igraph")
    return [[contest.name, name, scores[name], taken, common.ratio(slowest, taken)] for name, taken in seconds.items()]


def shapes(nodes: int) -> dict[str, list[tuple[float, ...]]]:
    rng, ends, side = random.Random(1), [0], math.isqrt(nodes)
    for node in range(1, nodes):
        ends += [rng.choice(ends), node]
    across = [(node, node + 1) for node in range(side * side) if (node + 1) % side]
    return {
        "spider": [edge for leg in range(1, nodes, 2) for edge in ((0, leg, 1), (leg, leg + 1, rng.uniform(1, 2)))],
        "tree": list(zip(ends[1::2], ends[2::2], strict=True)),
        "star": [(0, node) for node in range(1, nodes)],
        "grid": [*across, *((node, node + side) for node in range(side * (side - 1)))],
    }


def growth(settings: argparse.Namespace, folder: Path) -> Rows:
    sizes, rows = (10**4, 10**5), []
    for nodes in sizes:
        for name, edges in shapes(nodes).items():
            (folder / f"{name}{nodes}.tsv").write_text("".join(" ".join(map(str, edge)) + "\n" for edge in edges))
        common.coterie(settings.coterie, ["generate", "lfr", "--nodes", nodes, "-o", folder / f"LFR{nodes}.tsv"])
    for name in (*shapes(4), "LFR"):
        row: list[object] = [name]
        for method in METHODS:
            runs = [common.detect(settings.coterie, folder / f"{name}{n}.tsv", ["--method", method]) for n in sizes]
            small, large = (run["seconds"]["detect"] for run in runs)
            row.append(f"{large:.2f} s ({large / small:.0f}×), {runs[1]['modularity']:.3f}")
        rows.append(row)
    return rows


TABLES = {
    "quality": (
        quality,
        ["Graph", "Eigenvector", *(f"`{m} -k 2`" for m in METHODS), "igraph", *(f"`{m}`" for m in METHODS)],
    ),
    "rules": (rules, ["Graph", *(f"`{rule}`, {start}" for rule in RULES for start in STARTS), "Defaults"]),
    "speed": (speed, ["Graph", "Method", "Q", "1 core, s", "Against `spectral`", "Gain of 2 ranks", "Of 2 threads"]),
    "many": (many, ["Graph", "Method", "Q", "Seconds", "Faster than igraph"]),
}


def main() -> None:
    parser = common.parser(__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("table", choices=[*TABLES, "growth"])
    parser.add_argument("graphs", type=Path, nargs="*", help="graphs with integer ids and no self-loops")
    parser.add_argument("--without", action="append", default=[], choices=["scipy", "igraph"], help="skip a peer")
    settings = parser.parse_intermixed_args()
    if settings.table == "growth":
        with tempfile.TemporaryDirectory() as folder:
            print(common.table(["Graph", *(f"`{m}`" for m in METHODS)], growth(settings, Path(folder))))
        return
    measure, header = TABLES[settings.table]
    rows: Rows = []
    for graph in settings.graphs:
        with tempfile.TemporaryDirectory() as folder:
            rows += measure(Contest(settings, graph, Path(folder)))
    print(common.table(header, rows))


if __name__ == "__main__":
    main()
