"""propagate against Girvan-Newman, k-means, spectral clustering and BIRCH, as its source compares them.

Weights are ignored, and `coterie score` scores every partition.
"""

import argparse
import json
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import common

Labels = Iterable[int]

GIRVAN_NEWMAN_EDGES = 1000  # it takes time in proportion to nodes times edges squared
BIRCH_COLUMNS = 100  # on whole rows its tree passes 13 GB for 5,000 nodes
OURS: dict[str, list[common.Word]] = {
    "default": [],
    "published, degree": ["--published"],
    "published, spread": ["--published", "--seeding", "spread"],
}


@dataclass
class Problem:
    name: str
    graph: Path
    ks: Sequence[int]
    truth: Path | None = None


def problems(data: Path) -> list[Problem]:
    inputs = Path(__file__).resolve().parent.parent / "inputs"
    return [
        Problem("karate", inputs / "karate.tsv", [2], inputs / "karate.truth.tsv"),
        Problem("Les Misérables", inputs / "lesmis.csv", range(2, 9)),
        Problem("CA-GrQc", data / "CA-GrQc.txt.gz", range(18, 29)),
        Problem("YeastS", data / "YeastS.net", [13], data / "Yeast.clu"),
        Problem("NDyeast", data / "NDyeast.net", [13]),
    ]


def peers(matrix: Path) -> dict[str, Callable[[int], Labels]]:
    """Each labels the nodes for one K. k-means and BIRCH cluster the rows of the adjacency matrix."""
    import igraph
    import numpy as np
    from scipy import io, sparse
    from sklearn import cluster, decomposition

    a = sparse.csr_matrix(io.mmread(matrix), dtype=np.float64)
    _, component = sparse.csgraph.connected_components(a)
    largest = np.flatnonzero(component == np.bincount(component).argmax())

    def girvan_newman(k: int) -> Labels:
        graph = igraph.Graph(a.shape[0], np.transpose(sparse.triu(a).nonzero()).tolist())
        return list(graph.community_edge_betweenness(k, directed=False).as_clustering(k).membership)

    def spectral(k: int, affinity: object = a) -> Labels:
        return list(cluster.SpectralClustering(k, affinity="precomputed", random_state=0).fit_predict(affinity))

    def spectral_on_largest(k: int) -> Labels:
        """Small components use up spectral clustering's K, so here each is a free community beyond it."""
        labels = component + k
        labels[largest] = spectral(k, a[largest][:, largest])
        return list(labels)

    def birch(k: int) -> Labels:
        reduce = decomposition.TruncatedSVD(BIRCH_COLUMNS, random_state=0)
        return list(
            cluster.Birch(n_clusters=k).fit_predict(reduce.fit_transform(a) if a.shape[1] > BIRCH_COLUMNS else a)
        )

    return {
        **({"Girvan–Newman": girvan_newman} if a.nnz <= 2 * GIRVAN_NEWMAN_EDGES else {}),
        "k-means": lambda k: cluster.KMeans(k, random_state=0).fit_predict(a),
        "spectral": spectral,
        **({"spectral, largest component": spectral_on_largest} if component.any() else {}),
        "BIRCH": birch,
    }


def run_peers(matrix: Path, ks: Sequence[int]) -> common.Result:
    """Labels for each K, and the seconds of the first."""
    warnings.simplefilter("ignore")
    results = {}
    for name, label in peers(matrix).items():
        start = time.perf_counter()
        first = label(ks[0])
        seconds = time.perf_counter() - start
        results[name] = {"seconds": seconds, "labels": [list(map(int, x)) for x in (first, *map(label, ks[1:]))]}
    return results


def measure(arguments: argparse.Namespace, problem: Problem, folder: Path) -> dict[str, list[common.Result]]:
    """Each contender's scores for each K; the first has its "time"."""
    matrix, result, labels = folder / "graph.mtx", folder / "result.h5", folder / "labels.tsv"
    reading: list[common.Word] = ["--unweighted"]
    if problem.truth:
        reading += ["--truth", problem.truth]
    scores: dict[str, list[common.Result]] = {}
    for name, options in OURS.items():
        words: list[common.Word] = ["detect", problem.graph, *reading, "--method", "propagate", *options]
        scores[name] = [
            common.coterie(arguments.coterie, [*words, "-k", k, "-o", result, "--force"]) for k in problem.ks
        ]
        scores[name][0]["time"] = scores[name][0]["seconds"]["detect"]
    if not all(common.has_module(arguments.python, module) for module in ("igraph", "sklearn")):
        return scores
    common.pinned([arguments.coterie, "convert", problem.graph, "--unweighted", "-o", matrix])
    rows = common.pinned([arguments.coterie, "export", result]).splitlines()
    ids = [row.split("\t")[0] for row in rows[-scores["default"][0]["nodes"] :]]
    for name, found in common.peer([arguments.python, __file__, "--peers", matrix, *problem.ks]).items():
        scores[name] = []
        for partition in found["labels"]:
            labels.write_text("".join(f"{node}\t{label}\n" for node, label in zip(ids, partition, strict=True)))
            scores[name].append(common.coterie(arguments.coterie, ["score", problem.graph, labels, *reading]))
        scores[name][0]["time"] = found["seconds"]
    return scores


def report(problem: Problem, scores: dict[str, list[common.Result]]) -> str:
    def modularity(score: common.Result, k: int) -> str:
        return f"{score['modularity']:.3f}" + ("" if score["communities"] == k else f" ({score['communities']})")

    rows: list[list[object]] = [
        [f"Q, K = {k}", *(modularity(runs[i], k) for runs in scores.values())] for i, k in enumerate(problem.ks)
    ]
    if problem.truth:
        rows.append(["NMI", *(f"{runs[0]['nmi']:.3f}" for runs in scores.values())])
    rows.append([f"ms, K = {problem.ks[0]}", *(1e3 * runs[0]["time"] for runs in scores.values())])
    return common.table([problem.name, *scores], rows)


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--data", type=Path, default=Path("."), help="the folder of the arXiv and yeast graphs")
    parser.add_argument("--peers", nargs="+", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.peers:
        print(json.dumps(run_peers(Path(arguments.peers[0]), [int(k) for k in arguments.peers[1:]])))
        return
    for problem in problems(arguments.data):
        if not problem.graph.exists():
            print(f"{problem.name} is left out: there is no {problem.graph}\n")
            continue
        with tempfile.TemporaryDirectory() as folder:
            print(report(problem, measure(arguments, problem, Path(folder))), flush=True)


if __name__ == "__main__":
    main()
