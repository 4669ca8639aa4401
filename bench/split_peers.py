"""One run of a peer for split.py or load.py: split_peers.py TASK GRAPH [VALUE]. Prints a JSON object."""

import json
import random
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

Result = dict[str, Any]


def read_edges(path: str) -> tuple[int, Any]:
    """A plain edge list's node count, and its edges with the nodes numbered in order of id."""
    ids, ends = np.unique(np.loadtxt(path, dtype=np.int64), return_inverse=True)
    return len(ids), ends.reshape(-1, 2)


def eigsh(path: str, tolerance: str) -> Result:
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import LinearOperator
    from scipy.sparse.linalg import eigsh as solve

    nodes, edges = read_edges(path)
    edges = edges.astype(np.int32)
    upper = csr_array((np.ones(len(edges)), (edges[:, 0], edges[:, 1])), shape=(nodes, nodes))
    adjacency = (upper + upper.T).tocsr()
    degree = adjacency.sum(axis=1)
    share = degree / degree.sum()
    operator = LinearOperator((nodes, nodes), lambda x: adjacency @ x - share * (degree @ x), dtype=float)
    first = np.random.default_rng(0).uniform(-1, 1, nodes)
    start = time.perf_counter()
    vector = solve(operator, k=1, which="LA", tol=float(tolerance), v0=first)[1][:, 0]
    seconds = time.perf_counter() - start
    signs = np.where(vector < 0, -1.0, 1.0)
    return {"seconds": seconds, "modularity": signs @ (operator @ signs) / (2 * degree.sum())}


def leading_eigenvector(path: str, communities: str) -> Result:
    """`communities` is 0 for no limit. The modularity is null where ARPACK does not converge."""
    import igraph

    nodes, edges = read_edges(path)
    graph = igraph.Graph(n=nodes, edges=edges)
    random.seed(0)  # igraph draws its start vectors from here
    start = time.perf_counter()
    try:
        found = graph.community_leading_eigenvector(clusters=int(communities) or None)
    except igraph.InternalError:
        return {"seconds": time.perf_counter() - start, "modularity": None}
    return {"seconds": time.perf_counter() - start, "modularity": found.modularity}


def igraph_read(path: str) -> Result:
    import igraph

    start = time.perf_counter()
    graph = igraph.Graph.Read_Edgelist(path, directed=False)
    return {"seconds": time.perf_counter() - start, "edges": graph.ecount()}


def networkit_read(path: str) -> Result:
    import networkit

    start = time.perf_counter()
    graph = networkit.graphio.EdgeListReader("\t", 0).read(path)
    return {"seconds": time.perf_counter() - start, "edges": graph.numberOfEdges()}


TASKS: list[Callable[..., Result]] = [eigsh, leading_eigenvector, igraph_read, networkit_read]

if __name__ == "__main__":
    task = next(task for task in TASKS if task.__name__ == sys.argv[1])
    print(json.dumps(task(*sys.argv[2:])))
