"""A GPU against the CPU beside it, and against PyTorch on the same GPU.

engine    the default method's seconds on all cores, and on the GPU; it fails if a checksum differs
networks  milliseconds an epoch of ClusterNet and NOCD, and the loss on each device; PyTorch needs the graph as text
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import common
import neural
from common import Result, Word

ON_GPU: list[Word] = ["--device", "gpu"]


def engine(settings: argparse.Namespace) -> None:
    rows: neural.Rows = []
    differing = []
    for graph in settings.graphs:
        for ranks in settings.ranks:
            threads = max(len(os.sched_getaffinity(0)) // ranks, 1)
            contenders = {
                "cpu": partial(common.detect, settings.coterie, graph, [], ranks, threads),
                "gpu": partial(common.detect, settings.coterie, graph, ON_GPU, ranks, threads),
            }
            runs = common.in_turn(contenders, settings.repeats)
            cpu, gpu = (common.median(runs[device], "seconds.detect") for device in contenders)
            start = common.median(runs["gpu"], "seconds.open_device")
            rows.append([graph.name, ranks, cpu, gpu, common.ratio(cpu, gpu), start])
            if len({run["checksum"] for run in runs["cpu"] + runs["gpu"]}) > 1:
                differing.append(f"{graph.name} on {ranks} ranks")
    print(common.table(["Graph", "Ranks", "CPU seconds", "GPU, with upload", "Ratio", "Starting the GPU"], rows))
    if differing:
        raise SystemExit(f"the labels differ: {', '.join(differing)}")


def later_epochs(run: Callable[[list[Word]], Result], words: list[Word], epochs: int) -> Result:
    """The difference between a short run and a long one leaves out what the libraries do on first use."""
    short, long = (count * run([*words, "--epochs", count])["epoch"] for count in (epochs, 3 * epochs))
    return {"epoch": (long - short) / (2 * epochs)}


def networks(settings: argparse.Namespace) -> None:
    rows: neural.Rows = []
    has_peer = common.has_module(settings.python, "torch")
    for graph in settings.graphs:
        for method in ("clusternet", "nocd"):
            shared: list[Word] = [graph, "--method", method, "-k", 32]
            ours: list[Word] = [*shared, "--start", "random"]
            timed = {"gpu": (partial(neural.our_epoch, settings), [*ours, *ON_GPU])}
            if has_peer:
                timed["peer"] = (partial(neural.their_epoch, settings), [*shared, "--device", settings.peer_device])
            contenders = {name: partial(later_epochs, *how, settings.epochs) for name, how in timed.items()}
            times = {n: common.median(r, "epoch") for n, r in common.in_turn(contenders, settings.repeats).items()}
            losses = [neural.detect(settings, [*ours, "--epochs", 5, *device])["loss"] for device in ([], ON_GPU)]
            rows.append([f"{method}, {graph.name}", times["gpu"], times.get("peer")])
            rows[-1] += [common.ratio(times.get("peer"), times["gpu"]), *(f"{loss:.5f}" for loss in losses)]
    header = ["Milliseconds an epoch", "coterie", "Tuned PyTorch", "Ratio", "Loss after 5, CPU", "GPU"]
    print(common.table(header, rows))


def main() -> None:
    tasks = {task.__name__: task for task in (engine, networks)}
    parser = common.parser(__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("task", choices=tasks)
    parser.add_argument("graphs", type=Path, nargs="+", metavar="GRAPH")
    parser.add_argument("--ranks", type=lambda text: [int(n) for n in text.split(",")], default=[1, 2, 3])
    parser.add_argument("--epochs", type=int, default=50, help="of the short run")
    parser.add_argument("--peer-device", default="cuda", help="PyTorch's name for the GPU")
    settings = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        settings.result = Path(folder) / "result.h5"
        tasks[settings.task](settings)


if __name__ == "__main__":
    main()
