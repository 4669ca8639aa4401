"""Which node each of a caller's values belongs to."""

from collections import Counter
from typing import Any

import numpy as np

from .edges import Request
from .errors import InputError
from .kinds import as_string, is_instance, narrow
from .loading import Graph
from .result import Array


def look_up(known: list[Any], keys: list[Any], what: str) -> Array:
    place = {key: number for number, key in enumerate(known)}
    try:
        found = np.fromiter((place.get(key, -1) for key in keys), np.int64, len(keys))
    except TypeError as error:
        raise InputError(f"{what} has a key that cannot be a node: {error}") from None
    if len(place) < len(known):
        uses = Counter(known)
        found[[uses[key] > 1 for key in keys]] = -2
    return found


def look_up_numbers(known: Array, keys: Array) -> Array:
    order = np.argsort(known, kind="stable")
    nearest = order[np.searchsorted(known, keys, sorter=order).clip(max=len(known) - 1)]
    return np.where(known[nearest] == keys, nearest, -1)


def find_keys(graph: Graph, keys: Array, what: str, sides: Array | None = None) -> Array:
    """The caller's place of each key, or -1. Keys are ids or names, as they are or else as they print: whichever fits
    most. In a two-mode graph, an id that both sides have needs its side."""
    ids, keys = narrow(graph.ids), narrow(keys)
    if ids.dtype.kind == keys.dtype.kind == "i" and graph.sides is None and len(ids):
        return look_up_numbers(ids, keys)
    best = np.full(len(keys), -1)
    for spell in (list, lambda items: [*map(as_string, items)]):
        for known in (graph.ids, graph.names if graph.aliases is None else graph.aliases):
            only_places = graph.aliases is not None and known is graph.ids and spell is not list
            if known is None or only_places or (best >= 0).all():
                continue
            ours, theirs = spell(known.tolist()), spell(keys.tolist())
            if sides is not None and graph.sides is not None:
                ours = [*zip(ours, graph.sides.tolist(), strict=True)]
                theirs = [*zip(theirs, sides.tolist(), strict=True)]
            best = max(best, look_up(ours, theirs, what), key=lambda places: np.count_nonzero(places != -1))
    if (best == -2).any():
        raise InputError(
            f"{what}: {keys[best == -2].tolist()[0]!r} stands for several nodes; give a value for each node, in order"
        )
    return best


def is_default_index(index: Any) -> bool:
    return bool(index.name is None and index.dtype.kind == "i" and np.array_equal(index, np.arange(len(index))))


def find_rows(graph: Graph, count: int, what: str, request: Request) -> Array:
    """Rows without keys count from `first_id`, or else follow the nodes' order."""
    if (first := request.options.get("first_id")) is not None:
        return find_keys(graph, np.arange(count) + int(first), what)
    if graph.kept is not None and count == len(graph.kept):
        return np.where(graph.kept, np.cumsum(graph.kept) - 1, -1)
    if count != len(graph.ids):
        needed = "row" if what == "features" else "label"
        advice = "; first_id gives the id of the first, and num_nodes declares nodes without edges"
        raise InputError(
            f"{what} needs a {needed} for each of the {len(graph.ids)} nodes, or keys that name them, but has {count}"
            + (advice if graph.ids.dtype.kind == "i" else "")
        )
    return np.arange(count)


def find_index(graph: Graph, index: Any, what: str, request: Request) -> Array:
    """The default index of pandas may be meant as ids, or may only count the rows."""
    keys = np.asarray(index.to_flat_index() if is_instance(index, "pandas", "MultiIndex") else index)
    if not is_default_index(index):
        return find_keys(graph, keys, what)
    ids = narrow(graph.ids)
    if request.options.get("first_id") is not None or ids.dtype.kind not in "iu" or graph.sides is not None:
        return find_rows(graph, len(keys), what, request)
    covered = (ids >= 0) & (ids < len(keys))
    if len(keys) != len(ids) or covered.all():
        return find_keys(graph, keys, what)
    if covered.any():
        raise InputError(
            f"{what} has the default index, 0 to {len(keys) - 1}, and the ids run from {ids.min()} to {ids.max()}, so "
            "the index may hold ids or only count the rows; first_id=0 takes it as ids, and to_numpy() gives the rows "
            "to the nodes in order"
        )
    return np.arange(len(keys))


def note_strangers(graph: Graph, places: Array, what: str, request: Request) -> None:
    if graph.whole and (strangers := np.count_nonzero(places < 0)) and strangers < len(places):
        request.notes.append(f"The graph lacks {strangers} of the ids in {what}.")


def own_numbers(graph: Graph, places: Array) -> Array:
    """The local number of the node at each of the caller's places, or -1 where this rank has none."""
    numbers = np.full(len(graph.ids) + 1, -1, np.int32)
    numbers[graph.own_places()] = np.arange(len(graph.own_ids))
    return numbers[places]
