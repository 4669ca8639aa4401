"""What it costs to load a text edge list, whose nodes are numbered from 0, with a tab between them.

time    seconds until the graph is in memory, against igraph's and NetworKit's readers
formats seconds on one core, two threads and two ranks, for files that hold the same graph in any format
command seconds of each step of `detect` on one thread and on two, and its peak bytes above the idle program's
memory  peak bytes of `detect --method dhnn` above the idle program's, on 1 and 4 ranks; --urls rewrites the ids first
"""

import argparse
import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import common
from common import Result

PEERS = Path(__file__).with_name("split_peers.py")
READERS = {"igraph": "igraph_read", "networkit": "networkit_read"}

Rows = list[list[object]]


def detect(program: Path, graph: Path, options: list[str], ranks: int = 1, threads: int = 1) -> Result:
    """On several ranks or on several threads, with a core for each."""
    if ranks > 1:
        return common.detect(program, graph, options, ranks)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "result.h5"
        return dict(json.loads(common.pinned([program, "detect", graph, "--json", "-o", output, *options], threads)))


def read(program: Path, graph: Path, ranks: int = 1, threads: int = 1) -> Result:
    """With -k 1 there is nothing to detect."""
    summary = detect(program, graph, ["--method", "dhnn", "-k", "1"], ranks, threads)
    return {"seconds": summary["seconds"]["read"], "edges": summary["edges"]}


def readings(program: Path, graph: Path) -> dict[str, Callable[[], Result]]:
    return {
        "coterie": partial(read, program, graph),
        "coterie, 2 threads": partial(read, program, graph, threads=2),
        "coterie, 2 ranks": partial(read, program, graph, ranks=2),
    }


def time(settings: argparse.Namespace, graph: Path, folder: Path) -> Rows:
    contenders = readings(settings.coterie, graph)
    for module, task in READERS.items():
        if common.has_module(settings.python, module):
            contenders[module] = partial(common.peer, [settings.python, PEERS, task, graph])
    results = common.in_turn(contenders, settings.repeats)
    seconds = {name: common.median(runs, "seconds") for name, runs in results.items()}
    return [
        [graph.name, name, results[name][0]["edges"], taken, common.ratio(taken, seconds["coterie"])]
        for name, taken in seconds.items()
    ]


def formats(settings: argparse.Namespace, graph: Path, folder: Path) -> Rows:
    results = common.in_turn(readings(settings.coterie, graph), settings.repeats)
    return [
        [graph.name, results["coterie"][0]["edges"], *(common.median(runs, "seconds") for runs in results.values())]
    ]


def write_idle(folder: Path) -> Path:
    path = folder / "idle.tsv"
    path.write_text("0\t1\n")
    return path


def command(settings: argparse.Namespace, graph: Path, folder: Path) -> Rows:
    idle = detect(settings.coterie, write_idle(folder), [])["peak_bytes"]
    contenders = {str(count): partial(detect, settings.coterie, graph, [], threads=count) for count in (1, 2)}
    rows: Rows = []
    for threads, runs in common.in_turn(contenders, settings.repeats).items():
        seconds = [common.median(runs, f"seconds.{step}") for step in ("read", "detect", "score", "write")]
        rows.append([graph.name, threads, *seconds, (common.median(runs, "peak_bytes") - idle) / runs[0]["edges"]])
    return rows


def url(node: int) -> str:
    """Pages of one site sort together, and the sites fall in an order unrelated to the nodes'."""
    return f"https://www.site-{node // 50 * 2654435761 % 2**32:08x}.example.org/articles/{node}.html"


def write_urls(graph: Path, path: Path) -> int:
    """Copies the edge list with URLs as ids. Returns the bytes of the distinct ids."""
    names: dict[str, str] = {}
    with graph.open() as source, path.open("w") as copy:
        for line in source:
            ends = [names.get(end) or names.setdefault(end, url(int(end))) for end in line.split()]
            copy.write("\t".join(ends) + "\n")
    return sum(map(len, names.values()))


def memory(settings: argparse.Namespace, graph: Path, folder: Path) -> Rows:
    idle_graph, name, id_bytes = write_idle(folder), graph.name, 0
    if settings.urls:
        id_bytes = write_urls(graph, folder / "urls.tsv")
        graph, name = folder / "urls.tsv", f"{name}, URLs"
    rows: Rows = []
    alone = 0
    for ranks in (1, 4):
        idle, busy = (common.detect(settings.coterie, g, ["--method", "dhnn"], ranks) for g in (idle_graph, graph))
        total, largest = (busy[key] - idle[key] for key in ("peak_bytes", "peak_rank_bytes"))
        alone = alone or total
        edges = busy["edges"]
        rows.append([name, ranks, edges, id_bytes / edges or None, total / edges, f"{largest / alone:.1%}"])
    return rows


TABLES = {
    "time": (time, ["File", "Reader", "Edges", "Seconds", "Against coterie"]),
    "formats": (formats, ["File", "Edges", "1 core, s", "2 threads, s", "2 ranks, s"]),
    "command": (command, ["File", "Threads", "Read, s", "Detect, s", "Score, s", "Write, s", "Peak bytes an edge"]),
    "memory": (memory, ["File", "Ranks", "Edges", "Id bytes an edge", "Peak bytes an edge", "Largest rank, of one"]),
}


def main() -> None:
    parser = common.parser(__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("graphs", type=Path, nargs="+")
    parser.add_argument("--urls", action="store_true", help="needs room in TMPDIR for about 125 bytes an edge")
    settings = parser.parse_args()
    measure, header = TABLES[settings.table]
    rows: Rows = []
    for graph in settings.graphs:
        with tempfile.TemporaryDirectory() as folder:
            rows += measure(settings, graph, Path(folder))
    print(common.table(header, rows))


if __name__ == "__main__":
    main()
