"""Compares what `coterie plan` predicts with the measured peak memory, for each method. Prints Markdown."""

import shlex
from pathlib import Path

import common

METHODS = [
    "leiden",
    "dhnn",
    "spectral -k 8",
    "oja -k 8",
    "propagate",
    "clusternet -k 8 --epochs 2",
    "nocd -k 8 --epochs 2",
]


def main() -> None:
    arguments = common.parser(__doc__)
    arguments.add_argument("graphs", type=Path, nargs="+")
    arguments.add_argument("--methods", nargs="+", default=METHODS, help="each with its options, as one word")
    arguments.add_argument("--ranks", type=int, default=1)
    options = arguments.parse_args()
    rows = []
    for method in options.methods:
        words = ["--method", *shlex.split(method)]
        for graph in options.graphs:
            plan = common.coterie(options.coterie, ["plan", graph, "--ranks", options.ranks, *words])
            run = common.detect(options.coterie, graph, words, options.ranks)
            planned, measured = plan["peak_bytes"] / 2**20, run["peak_bytes"] / 2**20
            rows.append([f"`{method}`", graph.name, planned, measured, f"{planned / measured - 1:+.0%}"])
    print(common.table(["Method", "Graph", "Planned, MiB", "Measured, MiB", "Error"], rows))


if __name__ == "__main__":
    main()
