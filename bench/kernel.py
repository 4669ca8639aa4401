"""The sparse times dense kernel against PETSc's MatMatMult and SciPy, and its share of memory bandwidth."""

import argparse
import json
import math
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import common

RUNS = 3


def time_scipy(path: Path, width: int) -> common.Result:
    """The same product as bench_kernel's, in float32 with 32-bit indices."""
    import numpy as np
    from scipy import io, sparse

    a = sparse.csr_matrix(io.mmread(path), dtype=np.float64)
    a = a + sparse.identity(a.shape[0])
    scale = sparse.diags(np.asarray(a.sum(axis=1)).ravel() ** -0.5)
    a = (scale @ a @ scale).astype(np.float32).tocsr()
    a.sort_indices()
    x = ((np.arange(a.shape[0])[:, None] + 3 * np.arange(width)) % 7).astype(np.float32)
    norm = float(np.linalg.norm((a @ x).astype(np.float64)))
    seconds = []
    for _ in range(RUNS):
        start = time.perf_counter()
        a @ x
        seconds.append(time.perf_counter() - start)
    return {"seconds": statistics.median(seconds), "norm": norm}


def run_kernel(program: Path, words: list[common.Word], ranks: int) -> common.Result:
    return dict(json.loads(common.output_of([*common.launcher(ranks), program, *words], threads=1)))


def bytes_moved(nodes: int, edges: int, width: int) -> int:
    """A product without any cache: each entry's column and row of x, and each node's offset and rows of x and y."""
    return 2 * edges * (4 + 4 * width) + nodes * (8 + 2 * 4 * width)


def measure(arguments: argparse.Namespace, graph: Path, matrix: Path, width: int, bandwidth: float) -> list[object]:
    words: list[common.Word] = ["-graph", graph, "-width", width]
    ours = {
        "one": partial(run_kernel, arguments.kernel, words, 1),
        "two": partial(run_kernel, arguments.kernel, words, 2),
    }
    peers = {"petsc": partial(run_kernel, arguments.kernel, [*words, "-petsc"], 1)}
    if common.has_module(arguments.python, "scipy"):
        peers["scipy"] = partial(common.peer, [arguments.python, __file__, "--scipy", matrix, "--widths", width])
    results = common.in_turn(ours, arguments.repeats) | common.in_turn(peers, 1)
    first = results["one"][0]
    for name, runs in results.items():
        if not math.isclose(runs[0]["norm"], first["norm"], rel_tol=1e-5):
            raise SystemExit(f"{name} computed another product at width {width}")
    ms = {name: 1e3 * common.median(runs, "seconds") for name, runs in results.items()}
    rate = 1e3 * bytes_moved(first["nodes"], first["edges"], width) / ms["one"]
    return [
        width,
        ms["one"],
        *(cell for peer in ("petsc", "scipy") for cell in (ms.get(peer), common.ratio(ms.get(peer), ms["one"]))),
        ms["two"],
        common.ratio(ms["one"], ms["two"]),
        rate / 1e9,
        f"{rate / bandwidth:.0%}",
    ]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--kernel", type=Path, default=Path("build/bench/bench_kernel"))
    parser.add_argument(
        "--graph", type=Path, help="native, without weights or self-loops (default: LFR, 5 million edges)"
    )
    parser.add_argument("--widths", type=int, nargs="+", default=[16, 64, 128])
    parser.add_argument("--scipy", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.scipy:
        print(json.dumps(time_scipy(arguments.scipy, arguments.widths[0])))
        return
    with tempfile.TemporaryDirectory() as folder:
        graph, matrix = arguments.graph or Path(folder) / "lfr.h5", Path(folder) / "graph.mtx"
        if not arguments.graph:
            lfr = ["lfr", "--nodes", "500000", "--degree", "20", "--mu", "0.3"]
            common.pinned([arguments.coterie, "generate", *lfr, "-o", graph])
        common.pinned([arguments.coterie, "convert", graph, "-o", matrix])
        one, two = (run_kernel(arguments.kernel, ["-bandwidth"], ranks)["bytes_per_second"] for ranks in (1, 2))
        rows = [measure(arguments, graph, matrix, width, one) for width in arguments.widths]
    print(f"Reading memory in order: {one / 1e9:.1f} GB/s on one core, {two / 1e9:.1f} GB/s on two.\n")
    header = [
        "Width",
        "coterie, ms",
        "PETSc, ms",
        "Ratio",
        "SciPy, ms",
        "Ratio",
        "2 ranks, ms",
        "Ratio",
        "GB/s",
        "Share",
    ]
    print(common.table(header, rows))


if __name__ == "__main__":
    main()
