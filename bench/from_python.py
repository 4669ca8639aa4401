"""The package against the program on a native graph, and with --cells `annotate` against Scanpy's `leiden`.

The Python that runs this needs the coterie package, and for --cells Scanpy and igraph. Each call runs in a new process.
Its time includes loading the library, and its memory is the peak less what the process held with its input.
"""

import json
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import common
import h5py
import numpy as np
from common import Result
from scipy import sparse

FORMS = {"matrix": "A SciPy matrix", "both": "An `edge_index`", "shuffled": "The same, one way and shuffled"}
CELL_FORMS = {"annotate": "`coterie.annotate`", "scanpy": "Scanpy's `leiden` with igraph"}


def read_matrix(path: Path) -> sparse.csr_matrix:
    with h5py.File(path) as file:
        offset, neighbor = file["graph/offset"][:], file["graph/neighbor"][:]
        weight = file["graph/weight"][:] if "graph/weight" in file else np.ones(len(neighbor))
        matrix = sparse.csr_matrix((weight, neighbor, offset), (len(offset) - 1,) * 2)
        return matrix + sparse.diags(file["graph/loop"][:]) if "graph/loop" in file else matrix


def prepare_detect(matrix: sparse.csr_matrix, form: str) -> Callable[[], Result]:
    import coterie

    graph, options = matrix, dict[str, Any]()
    if form != "matrix":
        entries = matrix.tocoo() if form == "both" else sparse.triu(matrix)
        order = slice(None) if form == "both" else np.random.default_rng(0).permutation(entries.nnz)
        graph = np.stack([entries.row[order], entries.col[order]]).astype(np.int64)
        options = {"num_nodes": matrix.shape[0], "weight": None if (entries.data == 1).all() else entries.data[order]}
    return lambda: coterie.detect(graph, **options).summary


def prepare_cells(matrix: sparse.csr_matrix, form: str) -> tuple[Callable[[], object], Callable[[], Result]]:
    """Scanpy's neighbours have weights from 0 to 1 in single precision, so a graph without any gets such."""
    import coterie
    import scanpy

    upper = sparse.triu(matrix, 1, "csr").astype(np.float32)
    if (upper.data == 1).all():
        upper.data = np.random.default_rng(0).uniform(0.05, 1, upper.nnz).astype(np.float32)
    cells = scanpy.AnnData(shape=(matrix.shape[0], 0), obsp={"connectivities": upper + upper.T})
    igraph = {"flavor": "igraph", "n_iterations": 2, "directed": False}
    call = coterie.annotate if form == "annotate" else partial(scanpy.tl.leiden, **igraph)
    return (
        lambda: call(cells, key_added="found", obsp="connectivities"),
        lambda: coterie.score(cells.obsp["connectivities"], cells.obs["found"].cat.codes.to_numpy()),
    )


def memory(key: str) -> int:
    return 1024 * int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure(path: Path, form: str) -> Result:
    call, score = prepare_cells(read_matrix(path), form) if form in CELL_FORMS else (None, None)
    call = call or prepare_detect(read_matrix(path), form)
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts anew
    held, start, cpu = memory("VmRSS"), time.perf_counter(), time.process_time()
    summary: Any = call()
    cost = {"wall": time.perf_counter() - start, "cpu": time.process_time() - cpu, "bytes": memory("VmHWM") - held}
    return {**(score() if score else summary), **cost}


def program(coterie: Path, graph: Path, cores: int) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        start, cpu = time.perf_counter(), sum(os.times()[2:4])
        summary = common.peer([coterie, "detect", graph, "--json", "-o", Path(folder) / "result.h5"], cores)
        cost = {"wall": time.perf_counter() - start, "cpu": sum(os.times()[2:4]) - cpu}
        return summary | cost | {"bytes": summary["peak_bytes"]}


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("graph", type=Path, help="a native graph")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--cells", action="store_true", help="take the graph as the neighbours of cells")
    parser.add_argument("--form", choices=[*FORMS, *CELL_FORMS], help="measure this one call, and print JSON")
    options = parser.parse_args()
    if options.form:
        print(json.dumps(measure(options.graph, options.form)))
        return
    contenders: dict[str, Callable[[], Result]] = {}
    if not options.cells:
        contenders["The program, from its native file"] = partial(
            program, options.coterie, options.graph, options.cores
        )
    for form, name in (CELL_FORMS if options.cells else FORMS).items():
        contenders[name] = partial(
            common.peer, [sys.executable, __file__, options.graph, "--form", form], options.cores
        )
    rows = [
        [name, *(common.median(runs, key) for key in ("wall", "cpu"))]
        + [common.median(runs, "bytes") / 2**20, f"{runs[0]['modularity']:.4f}", runs[0]["checksum"]]
        for name, runs in common.in_turn(contenders, options.repeats).items()
    ]
    print(common.table(["Call", "Seconds", "CPU seconds", "MiB", "Modularity", "Checksum"], rows))


if __name__ == "__main__":
    main()
