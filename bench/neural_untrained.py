"""The baseline for neural.py that needs no training: TF-IDF, an SVD, smoothing over the graph, and k-means."""

import gzip
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import normalize

RANK, STEPS, KEPT, TRIES = 64, 15, 0.2, 10


def read(data: Path, name: str) -> tuple[Any, Any, Any]:
    """The edges, the features and the classes."""
    if name in ("cora", "citeseer"):
        with gzip.open(data / f"citation/{name}.content.gz", "rt") as file:
            rows = [line.split() for line in file]
        number = {row[0]: node for node, row in enumerate(rows)}
        pairs = map(str.split, (data / f"citation/{name}.cites").read_text().splitlines())
        edges = np.array([(number[u], number[v]) for u, v in pairs if u in number and v in number])
        return (
            edges,
            sparse.csr_matrix([[word == "1" for word in row[1:-1]] for row in rows]),
            [row[-1] for row in rows],
        )
    edges, truth = (np.loadtxt(data / f"attributed/{name}.{end}", dtype=int) for end in ("edges.gz", "truth.tsv"))
    return edges, sparse.load_npz(data / f"attributed/{name}.features.npz"), truth[truth[:, 0].argsort(), 1]


def scores(data: Path, name: str, seeds: int) -> list[float]:
    """The NMI against the classes, for each seed."""
    edges, features, truth = read(data, name)
    links = sparse.coo_matrix((np.ones(len(edges)), edges.T), shape=(len(truth), len(truth)))
    mean = normalize((links + links.T + sparse.eye(len(truth)) > 0).astype(np.float32), norm="l1")
    weighed, found = TfidfTransformer().fit_transform(features).astype(np.float32), []
    for seed in range(seeds):
        reduced = TruncatedSVD(RANK, random_state=seed).fit_transform(weighed)
        smoothed = start = normalize(reduced - reduced.mean(axis=0))
        for _ in range(STEPS):
            smoothed = KEPT * start + (1 - KEPT) * (mean @ smoothed)
        labels = KMeans(len(set(truth)), n_init=TRIES, random_state=seed).fit_predict(normalize(smoothed))
        found.append(float(normalized_mutual_info_score(truth, labels)))
    return found
