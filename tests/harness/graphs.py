"""Graphs for the tests, and what coterie made of a file as plain Python."""

import csv
import random

import networkx as nx

# Options that make even a tiny graph take the path of a large one, through many small messages.
DISTRIBUTED = ["--", "-coterie_multilevel_replicated_size", "0"]
LARGE_BLOCKS = ["-coterie_multilevel_fewest_blocks", "16"]
ONE_START = ["-coterie_multilevel_small_budget", "0", "-coterie_multilevel_weak_budget", "0"]
THREADED = ["-coterie_threaded_work", "1"]
SMALL_ROUNDS = ["-coterie_round_bytes", "30000", "-coterie_exchange_radix", "2"]


def read_edges(coterie, *words, **how):
    """{(id, id): weight}, with the ids as text and in order. A node without edges is {(id,): 0}."""
    coterie("convert", *words, "-o", "read.tsv", "--force", **how)
    with open(coterie.folder / "read.tsv", newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter="\t"))
    if rows[0][0].startswith("# coterie:"):
        del rows[0]
    if rows[0][:2] == ["source", "target"]:
        del rows[0]
    return as_edges([[*filter(None, row[1:])] if row[0] == "#node" else row for row in rows])


def as_edges(rows):
    """The same, from rows of (id, id), (id, id, weight) or (id,)."""
    return {tuple(sorted(map(str, row[:2]))): float(row[2]) if len(row) > 2 else len(row) - 1 for row in rows}


def save(coterie, edges, name="graph.txt"):
    """With a header, so that no column of weights is in doubt."""
    header = "source target weight"[: 13 if len(edges[0]) == 2 else None]
    return coterie.write(name, header + "\n" + "".join(" ".join(map(str, edge)) + "\n" for edge in edges))


def pieces(edges, labels):
    """The connected parts of all communities. Only an edge of positive weight connects."""
    graph = nx.Graph()
    graph.add_nodes_from(labels)
    graph.add_edges_from((u, v) for u, v, *w in edges if labels[u] == labels[v] and (not w or w[0] > 0))
    return nx.number_connected_components(graph)


def lfr(coterie, nodes, *options):
    coterie("generate", "lfr", "--nodes", nodes, *options, "-o", "lfr.h5", "--truth-out", "truth.tsv", "--force")
    return "lfr.h5"


def awkward_edges(seed, nodes):
    """Planted groups with hubs, self-loops and small components. By seed the weights are absent, partly zero, real or
    extreme. Nodes whose edges all weigh zero are as good as isolated."""
    rng = random.Random(seed)
    size = rng.choice([8, 30, 100])
    pairs = {(0, v) for v in range(1, nodes, 7)} | {(v, nodes - 1) for v in range(1, nodes, 11)}
    pairs |= {(v, v) for v in range(0, nodes, 41)} | {(nodes + 2 * v, nodes + 2 * v + 1) for v in range(5)}
    for u in range(nodes):
        for _ in range(rng.randint(1, 5)):
            v = rng.randrange(nodes) if rng.random() < 0.3 else min(u // size * size + rng.randrange(size), nodes - 1)
            pairs.add((min(u, v), max(u, v)))
    weights = [
        lambda: (),
        lambda: (rng.randrange(3),),
        lambda: (rng.lognormvariate(0, 2),),
        lambda: (rng.choice([0, 1, 10.0 ** rng.randint(-12, 12)]),),
    ]
    return [(u, v, *weights[seed % 4]()) for u, v in sorted(pairs)]
