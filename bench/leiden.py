"""leiden against igraph, NetworKit, GVE-Leiden and Vite: time, modularity and memory, on graphs without self-loops.

Each graph's results are kept in the work folder, and the tables cover all that are there.
"""

import argparse
import json
import re
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeAlias

import common
import h5py
import numpy as np
import numpy.typing as npt
from common import Result, Word

Ends: TypeAlias = npt.NDArray[np.int64]
OURS = ("default", "fast")


def read_entries(program: Path, graph: Path, scratch: Path) -> tuple[Ends, Ends]:
    """Both directions of each edge, in row order, without self-loops and the nodes that have no other edge."""
    common.pinned([program, "convert", graph, "--unweighted", "-o", scratch, "--force"])
    with h5py.File(scratch) as file:
        degree, column = np.diff(file["graph/offset"][:]), file["graph/neighbor"][:]
    number = np.cumsum(degree > 0) - 1
    return np.repeat(number, degree), number[column]


def write_pairs(path: Path, header: str, first: Ends, second: Ends) -> None:
    with path.open("w") as file:
        file.write(header)
        for start in range(0, len(first), 1 << 20):
            pairs = np.column_stack([first[start : start + (1 << 20)], second[start : start + (1 << 20)]])
            file.write("%d %d\n" * len(pairs) % tuple(pairs.ravel().tolist()))


def prepare(program: Path, graph: Path, stem: Path) -> None:
    """The same graph as an edge list, a Matrix Market file, Vite's binary file and coterie's."""
    native = stem.with_suffix(".h5")
    if native.exists():
        return
    row, column = read_entries(program, graph, stem.with_suffix(".raw.h5"))
    nodes, once = int(row[-1]) + 1, row > column
    write_pairs(stem.with_suffix(".txt"), "", column[once], row[once])
    banner = f"%%MatrixMarket matrix coordinate pattern symmetric\n{nodes} {nodes} {len(row) // 2}\n"
    write_pairs(stem.with_suffix(".mtx"), banner, row[once] + 1, column[once] + 1)
    with stem.with_suffix(".vite").open("wb") as file:
        np.concatenate([[nodes, len(row), 0], np.cumsum(np.bincount(row))]).astype(np.int64).tofile(file)
        np.rec.fromarrays([column.astype(np.int64), np.ones(len(row))]).tofile(file)
    common.pinned([program, "convert", stem.with_suffix(".txt"), "-o", native])
    stem.with_suffix(".raw.h5").unlink()


def measured(command: list[Word], cores: int, threads: int | None = None) -> tuple[str, Result]:
    """A peer's output, its wall time and, by GNU time, the peak memory of its largest process."""
    start = time.perf_counter()
    output = common.pinned(["/usr/bin/time", "-o", "/dev/stdout", "-a", "-f", "\npeak %M", *command], cores, threads)
    text, _, kibibytes = output.rpartition("\npeak ")
    return text, {"wall": time.perf_counter() - start, "peak": 1024 * int(kibibytes)}


def run_ours(program: Path, stem: Path, effort: str, cores: int) -> Result:
    summary = common.detect(program, stem.with_suffix(".txt"), ["--effort", effort], cores)
    return summary | {"detect": summary["seconds"]["detect"], "peak": summary["peak_bytes"]}


def run_python(python: Path, stem: Path, method: str, cores: int) -> Result:
    output, result = measured(
        [python, Path(__file__).with_name("leiden_peers.py"), method, stem.with_suffix(".txt")], cores
    )
    return result | dict(json.loads(output.splitlines()[-1]))


def run_gve(program: Path, stem: Path, cores: int) -> Result:
    """Its program also runs Louvain, which is taken off the wall time."""
    output, result = measured([program, stem.with_suffix(".mtx"), 1, 0], cores)
    lines = re.findall(r"\{([\d.]+)ms,.* (-?[\d.]+) modularity.*\} (\w+)StaticOmp", output)
    runs = {name: (float(milliseconds) / 1000, float(q)) for milliseconds, q, name in lines}
    return result | {
        "detect": runs["leiden"][0],
        "modularity": runs["leiden"][1],
        "wall": result["wall"] - runs["louvain"][0],
    }


def run_vite(program: Path, stem: Path, cores: int) -> Result:
    output, result = measured([*common.launcher(cores), program, "-f", stem.with_suffix(".vite")], cores, threads=1)
    seconds = float(re.findall(r"Average total time \(secs.\): (\S+)", output)[-1])
    return result | {"detect": seconds, "modularity": max(map(float, re.findall(r"Modularity: ([^,]+),", output)))}


def contenders(options: argparse.Namespace, stem: Path) -> dict[str, Callable[[], Result]]:
    runs: dict[str, Callable[[int], Result]] = {
        effort: partial(run_ours, options.coterie, stem, effort) for effort in OURS
    }
    for module, method in ("igraph", "igraph"), ("networkit", "PLM"), ("networkit", "ParallelLeiden"):
        if common.has_module(options.python, module):
            runs[method] = partial(run_python, options.python, stem, method)
    if options.gve:
        runs["GVE-Leiden"] = partial(run_gve, options.gve, stem)
    if options.vite:
        runs["Vite"] = partial(run_vite, options.vite, stem)
    return {
        f"{name}/{cores}": partial(run, cores)
        for name, run in runs.items()
        for cores in (1, 2)
        if name not in options.without and f"{name}/{cores}" not in options.without and (name, cores) != ("igraph", 2)
    }


def print_tables(results: dict[str, dict[str, list[Result]]]) -> None:
    def value(graph: str, name: str, cores: int, key: str) -> float | None:
        runs = results[graph].get(f"{name}/{1 if name == 'igraph' else cores}")  # igraph has one thread
        return common.median(runs, key) if runs else None

    def both(graph: str, name: str, key: str) -> str:
        return " / ".join(common.cell(value(graph, name, cores, key)) for cores in (1, 2))

    def score(graph: str, name: str) -> str | None:
        modularity = value(graph, name, 1, "modularity")
        return None if modularity is None else f"{modularity:.4f}"

    def speedup(ours: str, peer: str, cores: int) -> str:
        pairs = [(value(graph, peer, cores, "detect"), value(graph, ours, cores, "detect")) for graph in results]
        ratios = [theirs / own for theirs, own in pairs if theirs and own]
        return f"{statistics.geometric_mean(ratios):.1f}×" if ratios else "–"

    def bytes_per_edge(graph: str, name: str) -> float | None:
        peak, edges = value(graph, name, 1, "peak"), value(graph, "default", 1, "edges")
        return peak / edges if peak and edges else None

    names = list(dict.fromkeys(key.split("/")[0] for runs in results.values() for key in runs))
    views: dict[str, Callable[[str, str], object]] = {
        "Seconds of detection, 1 / 2 cores": partial(both, key="detect"),
        "Seconds of the whole command": partial(both, key="wall"),
        "Modularity": score,
        "Peak bytes per edge": bytes_per_edge,
    }
    for title, view in views.items():
        print(common.table([title, *results], [[name, *(view(graph, name) for graph in results)] for name in names]))
    peers = [name for name in names if name not in OURS]
    rows = [[ours, *(f"{speedup(ours, peer, 1)} / {speedup(ours, peer, 2)}" for peer in peers)] for ours in OURS]
    print(common.table(["Times faster, geometric mean", *peers], rows))


def measure(runs: dict[str, Callable[[], Result]], repeats: int, path: Path) -> None:
    """Saves after each run, so that a peer that fails loses no other. coterie's short runs, the noisiest, get more."""
    results: dict[str, list[Result]] = {}
    for repeat in range(repeats + 2):
        for name, run in runs.items():
            if repeat < repeats or (name.startswith(OURS) and results[name][0]["wall"] < 5):
                results.setdefault(name, []).append(run())
                path.write_text(json.dumps(results))


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("graphs", nargs="*", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="a folder for the converted graphs and the results")
    parser.add_argument("--gve", type=Path, help="GVE-Leiden's program, taking its thread count from OMP_NUM_THREADS")
    parser.add_argument("--vite", type=Path, help="Vite's graphClustering")
    parser.add_argument("--without", nargs="*", default=[], help="contenders to leave out, such as Vite or Vite/2")
    parser.add_argument("--prepare-only", action="store_true", help="convert the graphs, and time nothing")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    for graph in options.graphs:
        stem = options.work / graph.name.split(".")[0]
        prepare(options.coterie, graph, stem)
        if not options.prepare_only:
            measure(contenders(options, stem), options.repeats, stem.with_suffix(".json"))
    print_tables({path.stem: json.loads(path.read_text()) for path in sorted(options.work.glob("*.json"))})


if __name__ == "__main__":
    main()
