"""Runs one of igraph's or NetworKit's multilevel methods on a 0-based edge list, and prints its time and score."""

import json
import os
import sys
import time


def run_igraph(path: str) -> tuple[float, float, list[int]]:
    import igraph

    graph = igraph.Graph.Read_Edgelist(path, directed=False)
    start = time.perf_counter()
    found = graph.community_leiden(objective_function="modularity", n_iterations=2)
    return time.perf_counter() - start, graph.modularity(found.membership), found.membership


def run_networkit(path: str, method: str) -> tuple[float, float, list[int]]:
    import networkit

    networkit.setNumberOfThreads(len(os.sched_getaffinity(0)))
    graph = networkit.graphio.EdgeListReader(" ", 0).read(path)
    start = time.perf_counter()
    detector = getattr(networkit.community, method)(graph)
    detector.run()
    seconds = time.perf_counter() - start
    partition = detector.getPartition()
    return seconds, networkit.community.Modularity().getQuality(partition, graph), partition.getVector()


def main() -> None:
    method, path, *labels_path = sys.argv[1:]
    seconds, modularity, labels = run_igraph(path) if method == "igraph" else run_networkit(path, method)
    if labels_path:
        with open(labels_path[0], "w") as file:
            file.writelines(f"{node}\t{community}\n" for node, community in enumerate(labels))
    print(json.dumps({"detect": seconds, "modularity": modularity}))


if __name__ == "__main__":
    main()
