"""Makes the benchmarks' graphs, as Matrix Market files without self-loops or weights.

Four are real, and are read from the folder that --real names. Five large ones have the structure of real graphs:

web       12 copies of cnr-2000, in which 5% of the edges lead to another copy
social    40 copies of soc-Slashdot0902, with 20% of such edges
coauthor  20 copies of com-dblp, with 5%, and shuffled ids
knn       the 15 nearest neighbours of a million points in clusters, with shuffled ids, as for single cells
road      10 million nodes of a grid that lacks 30% of its streets, and has a bend in half of the others

Copies keep every node's degree, and most triangles. Unless they are shuffled, ids follow the structure, as a crawl's
do.
"""

import argparse
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeAlias

import h5py
import numpy as np
import numpy.typing as npt
from scipy.spatial import KDTree

Edges: TypeAlias = npt.NDArray[np.int64]  # a row for each edge

REAL = {
    "com-dblp": "com-dblp.ungraph.txt.gz",
    "soc-Slashdot0902": "soc-Slashdot0902.txt.gz",
    "web-NotreDame": "web-NotreDame.txt.gz",
    "cnr-2000": "cnr-2000.graph",
}


def without_gaps(edges: Edges) -> Edges:
    """Numbers the nodes that have an edge from 0, in their order."""
    used = np.zeros(edges.max() + 1, bool)
    used[edges] = True
    return np.asarray(np.cumsum(used)[edges] - 1)


def read(program: Path, graph: Path, scratch: Path) -> Edges:
    subprocess.run(
        [program, "convert", graph, "--unweighted", "-o", scratch, "--force"], check=True, capture_output=True
    )
    with h5py.File(scratch) as file:
        degree, column = np.diff(file["graph/offset"][:]), file["graph/neighbor"][:].astype(np.int64)
    scratch.unlink()
    row = np.repeat(np.arange(len(degree)), degree)
    return without_gaps(np.column_stack([row, column])[row > column])


def shuffled(edges: Edges, rng: np.random.Generator) -> Edges:
    return rng.permutation(edges.max() + 1)[edges]


def copies(edges: Edges, count: int, crossing: float, rng: np.random.Generator) -> Edges:
    """A crossing edge leads the same number of copies further on in each."""
    nodes = edges.max() + 1
    step = np.where(rng.random(len(edges)) < crossing, rng.integers(1, count, len(edges)), 0)
    return np.concatenate([edges + nodes * np.column_stack([0 * step + c, (step + c) % count]) for c in range(count)])


def nearest_neighbours(nodes: int, rng: np.random.Generator) -> Edges:
    clusters, dimensions, neighbours = nodes // 5000, 5, 15
    sizes = rng.multinomial(nodes, rng.dirichlet([0.7] * clusters))
    points = rng.normal(np.repeat(rng.normal(0, 3, (clusters, dimensions)), sizes, axis=0), 0.7)
    found = KDTree(points).query(points, neighbours + 1, eps=0.5)[1].ravel()
    own = np.repeat(np.arange(nodes), neighbours + 1)
    pairs = np.unique((np.maximum(own, found) * nodes + np.minimum(own, found))[own != found])
    return np.column_stack(np.divmod(pairs, nodes))


def road_map(nodes: int, rng: np.random.Generator) -> Edges:
    """Each crossing has three ids: its own, and those of the bends to its east and south."""
    side = round((nodes / 1.7) ** 0.5)
    crossing = 3 * np.arange(side * side).reshape(side, side)
    parts = []
    for bend, here, there in ((1, crossing[:, :-1], crossing[:, 1:]), (2, crossing[:-1], crossing[1:])):
        draw = rng.random(here.shape)
        straight, bent = draw < 0.35, draw > 0.65
        for ends, kept in (((here, there), straight), ((here, here + bend), bent), ((here + bend, there), bent)):
            parts.append(np.column_stack([end[kept] for end in ends]))
    return without_gaps(np.concatenate(parts))


def write_pairs(path: Path, header: str, edges: Edges) -> None:
    with path.open("w") as file:
        file.write(header)
        for part in np.array_split(edges, len(edges) // 2**20 + 1):
            file.write("%d %d\n" * len(part) % tuple(part.ravel().tolist()))


def write_market(path: Path, edges: Edges) -> None:
    nodes = edges.max() + 1
    header = f"%%MatrixMarket matrix coordinate pattern symmetric\n{nodes} {nodes} {len(edges)}\n"
    write_pairs(path, header, np.column_stack([edges.max(axis=1), edges.min(axis=1)]) + 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where the graphs go; those that are there stay")
    parser.add_argument("--real", type=Path, required=True, help=f"a folder that holds {', '.join(REAL.values())}")
    parser.add_argument("--coterie", type=Path, default=Path("build/coterie"), help="the program, to read those")
    settings = parser.parse_args()
    settings.folder.mkdir(parents=True, exist_ok=True)

    def real(name: str, _: np.random.Generator) -> Edges:
        return read(settings.coterie, settings.real / REAL[name], settings.folder / "scratch.h5")

    makers: dict[str, Callable[[np.random.Generator], Edges]] = {name: partial(real, name) for name in REAL}
    makers |= {
        "web": lambda rng: copies(real("cnr-2000", rng), 12, 0.05, rng),
        "social": lambda rng: copies(real("soc-Slashdot0902", rng), 40, 0.2, rng),
        "coauthor": lambda rng: shuffled(copies(real("com-dblp", rng), 20, 0.05, rng), rng),
        "knn": lambda rng: shuffled(nearest_neighbours(10**6, rng), rng),
        "road": partial(road_map, 10**7),
    }
    for name, make in makers.items():
        if not (path := settings.folder / f"{name}.mtx").exists():
            write_market(path, make(np.random.default_rng(1)))


if __name__ == "__main__":
    main()
