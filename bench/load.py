"""What it costs to load a text edge list, whose nodes are numbered from 0, with a tab between them.

time    seconds until the graph is in memory, against igraph's and NetworKit's readers
formats seconds on one core, two threads and two ranks, for files that hold the same graph in any format
memory  peak bytes of `detect --method dhnn` above the idle program's, on 1 and 4 ranks; --urls rewrites the ids first
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import common
from common import Result

PEERS = Path(__file__).with_name("split_peers.py")
READERS = {"igraph": "igraph_read", "networkit": "networkit_read"}

Rows = list[list[object]]


def read(program: Path, graph: Path, ranks: int) -> Result:
    """With -k 1 there is nothing to detect."""
    summary = common.detect(program, graph, ["--method", "dhnn", "-k", 1], ranks)
    return {"seconds": summary["seconds"]["read"], "edges": summary["edges"]}


def time(settings: argparse.Namespace, graph: Path, folder: Path) -> Rows:
    contenders: dict[str, Callable[[], Result]] = {
        "coterie": partial(read, settings.coterie, graph, 1),
        "coterie, 2 ranks": partial(read, settings.coterie, graph, 2),
    }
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
    results = common.in_turn({str(n): partial(read, settings.coterie, graph, n) for n in (1, 2)}, settings.repeats)
    one, two = (common.median(runs, "seconds") for runs in results.values())
    return [[graph.name, results["1"][0]["edges"], one, two, common.ratio(one, two)]]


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
    idle_graph, name, id_bytes = folder / "idle.tsv", graph.name, 0
    idle_graph.write_text("0\t1\n")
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
    "formats": (formats, ["File", "Edges", "1 rank, s", "2 ranks, s", "Speed-up"]),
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
