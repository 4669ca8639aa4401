"""How leiden's memory and traffic change with the ranks, and a projection from them. Prints Markdown.

Counts do not depend on the cores, so the ranks may outnumber them. Needs h5py and SciPy.
"""

import contextlib
import math
import os
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

import common
import h5py
import numpy as np
from scipy.optimize import nnls

MIB = 2**20
TINY_GRAPH = Path(__file__).parent.parent / "inputs" / "karate.tsv"
PROJECTED = [(1e10, 1000), (1e10, 10000), (1e11, 1000), (1e11, 10000)]  # edges and ranks
# Assumed, not measured: a rank's share of its node's network, and the start of one message.
BYTES_PER_SECOND, MESSAGE_SECONDS = 1e8, 2e-6


@dataclass
class Point:
    ranks: int
    nodes: float
    edges: float
    checksum: str = ""
    memory: float = 0  # private to the mean rank, above the idle program's
    resident: float = 0  # likewise, with shared pages
    sent: float = 0  # by the busiest rank
    messages: float = 0
    collectives: float = 0

    def terms(self) -> list[float]:
        """A rank's entries, and its ghosts if edges join nodes at random."""
        entries = 2 * self.edges / self.ranks
        return [entries, -self.nodes * math.expm1(-entries / self.nodes) * (1 - 1 / self.ranks)]


def watch(program: Path, graph: Path, ranks: int, result: Path, log: Path) -> tuple[common.Result, float]:
    """The summary, and the mean rank's peak of private memory, sampled from /proc. The resident size also counts MPI's
    shared buffers, once for every rank that has read from them."""
    peaks: dict[Path, int] = {}
    with ThreadPoolExecutor(1) as pool:
        words: list[common.Word] = ["detect", graph, "-o", result, "--force", "--", "-log_view", f":{log}"]
        run = pool.submit(common.coterie, program, words, ranks)
        while not wait([run], timeout=0.02).done:
            for process in list(peaks) if len(peaks) == ranks else Path("/proc").glob("[0-9]*"):
                with contextlib.suppress(OSError, IndexError):
                    command = (process / "cmdline").read_bytes().split(b"\0")
                    if command[0] == bytes(program) and bytes(result) in command:
                        private = int(re.findall(r"RssAnon:\s+(\d+)", (process / "status").read_text())[0])
                        peaks[process] = max(peaks.get(process, 0), 1024 * private)
    return run.result(), sum(peaks.values()) / ranks


def measure(program: Path, graph: Path, ranks: int) -> Point:
    with tempfile.TemporaryDirectory() as folder:
        result, log = Path(folder, "result.h5"), Path(folder, "log")
        idle, idle_private = watch(program, TINY_GRAPH, ranks, result, log)
        run, private = watch(program, graph, ranks, result, log)
        with h5py.File(result) as file:
            phases = file["trace/phases"]
            text, offsets = phases["name/bytes"][()].tobytes().decode(), phases["name/offset"][()]
            detect = [text[a:b] for a, b in zip(offsets, offsets[1:], strict=False)].index("detect")
            sent, messages = phases["bytes_max"][detect], phases["messages_max"][detect]
        collectives = float(re.findall(r"MPI Reductions: +(\S+)", log.read_text())[0])
    memory, resident = private - idle_private, (run["peak_bytes"] - idle["peak_bytes"]) / ranks
    point = Point(ranks, run["nodes"], run["edges"], run["checksum"], memory, resident, sent, messages, collectives)
    print(point, file=sys.stderr, flush=True)
    return point


def fit(points: list[Point], values: list[float], constant: bool) -> tuple[list[float], float]:
    """Non-negative coefficients for the terms, and the worst relative error."""
    matrix = np.array([[*point.terms(), float(constant)] for point in points]) / np.array(values)[:, None]
    coefficients = nnls(matrix, np.ones(len(points)))[0]
    return list(coefficients), float(abs(matrix @ coefficients - 1).max())


def project(program: Path, points: list[Point]) -> None:
    memory, memory_error = fit(points, [point.memory for point in points], constant=True)
    sent, sent_error = fit(points, [point.sent for point in points], constant=False)
    rows: list[list[object]] = [
        ["memory", *memory[:2], memory[2] / MIB, f"{memory_error:.0%}"],
        ["sent", *sent[:2], None, f"{sent_error:.0%}"],
    ]
    print(common.table(["Fit", "Bytes an entry", "Bytes a ghost", "Constant, MiB", "Worst error"], rows))

    degree, collectives = 2 * points[0].edges / points[0].nodes, max(point.collectives for point in points)
    rows = []
    for edges, ranks in PROJECTED:
        terms = [*Point(ranks, round(2 * edges / degree), edges).terms(), 1]
        counts: list[common.Word] = ["--nodes", round(2 * edges / degree), "--edges", int(edges), "--ranks", ranks]
        plan = common.coterie(program, ["plan", *counts, "--memory-per-node", "1P"])
        traffic = float(np.dot(sent, terms))
        # Each exchange may send to every other rank, and a large one takes several rounds of 2 MiB.
        starts = (collectives + traffic / (2 * MIB)) * ranks
        sizes = [float(np.dot(memory, terms)) / MIB, plan["memory_per_rank_bytes"] / MIB, traffic / MIB]
        seconds = [plan["wall_seconds"], traffic / BYTES_PER_SECOND, starts * MESSAGE_SECONDS]
        rows.append([f"10^{math.log10(edges):.0f}", ranks, *sizes, *seconds])
    header = ["Edges (projected)", "Ranks", "MiB a rank, fit", "MiB a rank, plan", "MiB sent a rank"]
    print(common.table([*header, "Plan, s", "Bandwidth, s", "Latency, s"], rows))


def main() -> None:
    arguments = common.parser(__doc__)
    arguments.add_argument(
        "graph", type=Path, help="a native graph with shuffled ids, such as `coterie generate` makes"
    )
    arguments.add_argument("--ranks", type=int, nargs="+", default=[2, 4, 8, 16, 32, 64])
    arguments.add_argument(
        "--fit-from", type=int, default=8, help="fewer ranks see most of the graph, and exchange otherwise"
    )
    options = arguments.parse_args()
    os.environ.setdefault("OMPI_MCA_mpi_yield_when_idle", "1")
    points = [measure(options.coterie, options.graph, ranks) for ranks in options.ranks]
    header = ["Ranks", "Checksum", "Private MiB", "Resident MiB", "MiB sent", "Messages", "Collectives"]
    rows = [
        [p.ranks, p.checksum, p.memory / MIB, p.resident / MIB, p.sent / MIB, int(p.messages), int(p.collectives)]
        for p in points
    ]
    print(common.table(header, rows), flush=True)
    project(options.coterie, [point for point in points if point.ranks >= options.fit_from])


if __name__ == "__main__":
    main()
