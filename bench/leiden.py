"""leiden against GVE-Leiden, igraph, NetworKit and another build of coterie: time, modularity and memory.

The graphs are those of graphs.py, or any others: GVE-Leiden reads only Matrix Market files. Each graph's results are
kept in the work folder, and the tables cover all that are there.
"""

import argparse
import json
import re
import shlex
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import common
import graphs
from common import Result, Word

OURS = ("default", "fast")


def measured(command: list[Word], cores: int) -> tuple[str, Result]:
    """A command's output, its wall time and, by GNU time, its peak memory. It has a thread on each core."""
    start = time.perf_counter()
    output = common.pinned(["/usr/bin/time", "-o", "/dev/stdout", "-a", "-f", "\npeak %M", *command], cores)
    text, _, kibibytes = output.rpartition("\npeak ")
    return text, {"wall": time.perf_counter() - start, "peak": 1024 * int(kibibytes)}


def run_coterie(program: Path, graph: Path, options: list[str], cores: int, seed: int) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        words: list[Word] = ["detect", graph, "--json", "--seed", seed, "-o", Path(folder) / "result.h5", *options]
        output, result = measured([program, *words], cores)
    summary = json.loads(output)
    quality = summary.get("quality", summary["modularity"])
    return result | {"detect": summary["seconds"]["detect"], "modularity": quality, "edges": summary["edges"]}


def run_python(settings: argparse.Namespace, graph: Path, method: str, cores: int, _: int) -> Result:
    text = settings.work / f"{graph.stem}.txt"
    if not text.exists():
        graphs.write_pairs(text, "", graphs.read(settings.coterie, graph, settings.work / "scratch.h5"))
    output, result = measured([settings.python, Path(__file__).with_name("leiden_peers.py"), method, text], cores)
    return result | dict(json.loads(output.splitlines()[-1]))


def run_gve(program: Path, graph: Path, cores: int, _: int) -> Result:
    """Its program may also run Louvain, which is taken off the wall time."""
    output, result = measured([program, graph, 1, 0], cores)
    lines = re.findall(r"\{([\d.]+)ms,.* (-?[\d.]+) modularity.*\} (\w+)StaticOmp", output)
    runs = {name: (float(milliseconds) / 1000, float(q)) for milliseconds, q, name in lines}
    seconds, modularity = runs["leiden"]
    return result | {"detect": seconds, "modularity": modularity, "wall": result["wall"] - runs.get("louvain", [0])[0]}


def contenders(settings: argparse.Namespace, graph: Path) -> dict[str, Callable[[int], Result]]:
    """Each takes a seed, which only coterie uses."""
    options = shlex.split(settings.options)
    runs: dict[str, Callable[[int, int], Result]] = {
        effort: partial(run_coterie, settings.coterie, graph, [*options, "--effort", effort]) for effort in OURS
    }
    if settings.other:
        runs["other"] = partial(run_coterie, settings.other, graph, options)
    if settings.gve:
        runs["GVE-Leiden"] = partial(run_gve, settings.gve, graph)
    for module, method in ("igraph", "igraph"), ("networkit", "PLM"), ("networkit", "ParallelLeiden"):
        if common.has_module(settings.python, module):
            runs[method] = partial(run_python, settings, graph, method)
    return {
        f"{name}/{cores}": partial(run, cores)
        for name, run in runs.items()
        for cores in settings.cores
        if not {name, f"{name}/{cores}"} & set(settings.without) and (name != "igraph" or cores == 1)
    }


def print_tables(results: dict[str, dict[str, list[Result]]], core_counts: list[int]) -> None:
    def value(graph: str, name: str, cores: int, key: str) -> float | None:
        runs = results[graph].get(f"{name}/{cores}")
        return common.median(runs, key) if runs else None

    def by_cores(graph: str, name: str, key: str) -> str:
        return " / ".join(common.cell(value(graph, name, cores, key)) for cores in core_counts)

    def score(graph: str, name: str) -> str | None:
        runs = results[graph].get(f"{name}/{core_counts[0]}")
        return f"{statistics.mean(run['modularity'] for run in runs):.5f}" if runs else None

    def speedup(ours: str, peer: str, cores: int) -> str:
        pairs = [(value(graph, peer, cores, "detect"), value(graph, ours, cores, "detect")) for graph in results]
        ratios = [theirs / own for theirs, own in pairs if theirs and own]
        return f"{statistics.geometric_mean(ratios):.2f}×" if ratios else "–"

    def bytes_per_edge(graph: str, name: str) -> float | None:
        peak, edges = value(graph, name, core_counts[0], "peak"), value(graph, "default", core_counts[0], "edges")
        return peak / edges if peak and edges else None

    names = list(dict.fromkeys(key.split("/")[0] for runs in results.values() for key in runs))
    views: dict[str, Callable[[str, str], object]] = {
        f"Seconds of detection, {' / '.join(map(str, core_counts))} cores": partial(by_cores, key="detect"),
        "Seconds of the whole command": partial(by_cores, key="wall"),
        "Mean quality": score,
        "Peak bytes per edge": bytes_per_edge,
    }
    for title, view in views.items():
        print(common.table([title, *names], [[graph, *(view(graph, name) for name in names)] for graph in results]))
    peers = [name for name in names if name not in OURS]
    rows = [
        [ours, *(" / ".join(speedup(ours, peer, cores) for cores in core_counts) for peer in peers)]
        for ours in OURS
        if ours in names
    ]
    print(common.table(["Times faster, geometric mean", *peers], rows))


def measure(runs: dict[str, Callable[[int], Result]], repeats: int, path: Path) -> None:
    """Saves after each run, so that a peer that fails loses no other. Short runs, the noisiest, are made five times."""
    results: dict[str, list[Result]] = {}
    for repeat in range(max(repeats, 5)):
        for name, run in runs.items():
            if repeat < repeats or results[name][0]["detect"] < 1.5:
                results.setdefault(name, []).append(run(repeat))
                path.write_text(json.dumps(results))


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("graphs", nargs="*", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="a folder for the results")
    parser.add_argument("--gve", type=Path, help="GVE-Leiden's program, taking its thread count from OMP_NUM_THREADS")
    parser.add_argument("--other", type=Path, help="another build of coterie")
    parser.add_argument("--options", default="", help="for detect, as one word")
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--without", nargs="*", default=[], help="contenders to leave out, such as fast or other/2")
    settings = parser.parse_args()
    settings.work.mkdir(parents=True, exist_ok=True)
    for graph in settings.graphs:
        measure(contenders(settings, graph), settings.repeats, settings.work / f"{graph.stem}.json")
    results = {path.stem: json.loads(path.read_text()) for path in sorted(settings.work.glob("*.json"))}
    print_tables(results, settings.cores)


if __name__ == "__main__":
    main()
