"""Matrices, arrays and lists as edges."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .edges import Edges, Request
from .errors import InputError
from .kinds import are_whole, as_array, as_ids, as_objects, as_weights, narrow
from .objects import choose_weights
from .result import Array

LAYOUTS = {"rows": "an edge from each row", "columns": "an edge from each column", "matrix": "an adjacency matrix"}


def as_matrix(edges: Edges, shape: tuple[int, ...], request: Request) -> Edges:
    request.refuse_weight("a matrix")
    edges.is_matrix = True
    if request.has("bipartite"):
        edges = edges.expand()
        edges.targets = edges.targets.astype(np.int64) + shape[0]
        edges.nodes = np.concatenate([np.arange(length) for length in shape])
        edges.sides = np.repeat(np.array([0, 1], np.int8), shape)
    elif shape[0] == shape[1]:
        edges.node_count = shape[0]
    else:
        raise InputError(
            f"the matrix is {shape[0]} x {shape[1]}, and that of a graph is square; "
            "bipartite=True reads its rows and columns as two sides"
        )
    return edges


def from_sparse(matrix: Any, request: Request) -> Edges:
    """A CSR matrix is read where it lies, and so is a CSC matrix whose transpose is the same graph."""
    request.accept(layout="matrix")
    if len(matrix.shape) != 2:
        raise InputError(f"a matrix has two dimensions, but the shape is {matrix.shape}")
    turned = matrix.format == "csc" and not request.has("directed") and not request.has("bipartite")
    rows = matrix if turned else matrix.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    count = rows.indptr[-1]
    edges = Edges(rows.indptr, rows.indices[:count], as_weights(rows.data[:count]), compressed=True)
    return as_matrix(edges, matrix.shape, request)


def from_dense(matrix: Array, request: Request) -> Edges:
    entries = as_weights(matrix)
    rows, columns = entries.nonzero()
    return as_matrix(Edges(rows, columns, entries[rows, columns]), matrix.shape, request)


def from_columns(columns: list[Array], request: Request) -> Edges:
    """The sources, the targets, and perhaps the weights. Those may be dictionaries, as NetworkX lists them."""
    sources, targets, *third = columns
    weights = None
    if third and third[0].dtype.kind == "O" and all(isinstance(item, Mapping) for item in third[0]):
        weights = choose_weights(request, third[0], zip(sources, targets, strict=True))
    elif request.chose_weight:
        weights = request.listed_weights(len(sources), zip(sources, targets, strict=True))
    elif third and not request.ignores_weights:
        absent = third[0].dtype.kind == "O" and all(item is None for item in third[0])
        filled = [1 if item is None else item for item in third[0]] if third[0].dtype.kind == "O" else third[0]
        weights = None if absent else as_weights(filled)
        if weights is not None and len(weights) and not weights.any():
            raise InputError("every weight is 0; weight=None ignores the third column, as for the keys of a multigraph")
    return Edges(as_ids(sources), as_ids(targets), weights)


def list_readings(array: Array, request: Request) -> list[str]:
    """The layouts that the shape and the values allow."""
    (height, width), numeric = array.shape, array.dtype.kind in "iuf"
    if array.dtype.kind == "b":
        return ["matrix"]
    by_rows = width in (2, 3) and (not numeric or are_whole(array[:, :2]))
    by_columns = height == 2 and (are_whole(array) if numeric else width > 3)
    if by_rows and by_columns:
        by_columns = (array >= 0).all() and not np.array_equal(array, array.T)
    if request.has("bipartite"):
        matrix = numeric and (width != 2 or not by_rows or (height > 2 and np.isin(array, (0, 1)).all()))
    else:
        matrix = numeric and height == width and (width > 2 or not by_rows)
    matrix = matrix and not request.lists_weights
    if request.lists_weights and width == 3 and by_columns:
        by_rows = False
    readings = [name for name, fits in zip(LAYOUTS, (by_rows, by_columns, matrix), strict=True) if fits]
    return readings or (["rows"] if width in (2, 3) else ["columns"] if height == 2 else [])


def take_layout(array: Array, request: Request) -> str:
    given, shape = request.options.pop("layout", None), " x ".join(map(str, array.shape))
    if given not in (None, *LAYOUTS):
        raise InputError(f"the layout of an array is one of {', '.join(LAYOUTS)}, not {given!r}")
    readings = [] if array.ndim != 2 else [given] if given in LAYOUTS else list_readings(array, request)
    if len(readings) > 1:
        raise InputError(
            f"an array of {shape} can be read in {len(readings)} ways: "
            + ", and ".join(f"layout={name!r} reads {LAYOUTS[name]}" for name in readings)
        )
    if (
        not readings
        or (given == "rows" and array.shape[1] not in (2, 3))
        or (given == "columns" and len(array) not in (2, 3))
    ):
        raise InputError(
            "an array of edges has 2 or 3 columns, an edge_index has 2 rows, and an adjacency matrix is square, "
            f"but the shape is {array.shape}; layout='columns' takes weights from a third row"
        )
    return readings[0]


def from_array(array: Array, request: Request) -> Edges:
    array = narrow(array if array.size or array.ndim == 2 else array.reshape(0, 2))
    reading = take_layout(array, request)
    if reading == "matrix":
        return from_dense(array, request)
    edges = from_columns(list(array.T if reading == "rows" else array), request)
    edges.is_edge_index = reading == "columns"
    return edges


def from_items(items: list[Any], request: Request) -> Edges:
    """Tuples of two or three are edges, and two or three arrays are their columns. Other rows make an array."""
    if not all(hasattr(item, "__len__") and not isinstance(item, (str, bytes, Mapping)) for item in items):
        raise InputError("each edge in a list is a source, a target and perhaps a weight")
    widths, given = set(map(len, items)), request.options.get("layout")
    if (
        given in (None, "rows")
        and widths <= {2, 3}
        and all(isinstance(item, (tuple, set, frozenset)) for item in items)
    ):
        request.options.pop("layout", None)
    elif len(widths) == 1 and not given and len(items) in (2, 3) and min(widths) > 3 and not request.has("bipartite"):
        return from_columns([as_array(item) for item in items], request)
    elif len(widths) == 1:
        if all(hasattr(item, "__array__") for item in items):
            return from_array(np.stack([as_array(item) for item in items]), request)
        return from_array(as_objects([cell for item in items for cell in item]).reshape(len(items), -1), request)
    elif not widths <= {2, 3}:
        raise InputError(f"each edge in a list has 2 or 3 items, but some have {max(widths - {2, 3})}")
    rows = items if len(widths) == 1 else [(*item, None)[:3] for item in items]
    return from_columns([as_objects(column) for column in zip(*rows, strict=True)] or [np.empty(0, int)] * 2, request)
