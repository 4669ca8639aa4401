"""What the benchmarks share: pinned runs of coterie and its peers, taken in turn, and Markdown tables."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

Result = dict[str, Any]
Word = str | int | float | Path


def parser(description: str | None) -> argparse.ArgumentParser:
    """The arguments that every benchmark takes."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--coterie", type=Path, default=Path("build/coterie"), help="the program to measure")
    arguments.add_argument("--python", type=Path, default=Path(sys.executable), help="a Python that has the peers")
    arguments.add_argument("--repeats", type=int, default=3, help="runs of each contender; the median is reported")
    return arguments


def first_cores(count: int) -> list[int]:
    cores = sorted(os.sched_getaffinity(0))
    if count > len(cores):
        raise SystemExit(f"this benchmark needs {count} cores and has {len(cores)}")
    return cores[:count]


def output_of(command: Sequence[Word], threads: int) -> str:
    words = [str(word) for word in command]
    environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
    done = subprocess.run(words, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{' '.join(words)} ended with status {done.returncode}:\n{done.stderr}")
    return done.stdout


def pinned(command: Sequence[Word], cores: int = 1, threads: int | None = None) -> str:
    """The output of a command held to the first `cores` cores, with a thread for each unless `threads` is given."""
    return output_of(["taskset", "-c", ",".join(map(str, first_cores(cores))), *command], threads or cores)


def launcher(ranks: int, threads: int = 1) -> list[Word]:
    """Open MPI's command for one rank on each core. Ranks with threads, or beyond the cores, run unbound."""
    placement = ["core"] if threads == 1 and ranks <= len(os.sched_getaffinity(0)) else ["none", "--oversubscribe"]
    return ["mpirun", "-n", ranks, "--bind-to", *placement]


def coterie(program: Path, arguments: Sequence[Word], ranks: int = 1, threads: int = 1) -> Result:
    """The summary of a coterie command, and under "wall" its seconds with start-up. Adds --json."""
    command = [program, arguments[0], "--json", *arguments[1:]]
    start = time.perf_counter()
    output = pinned(command, threads) if ranks == 1 else output_of([*launcher(ranks, threads), *command], threads)
    return {**json.loads(output), "wall": time.perf_counter() - start}


def detect(program: Path, graph: Path, options: Sequence[Word] = (), ranks: int = 1, threads: int = 1) -> Result:
    """The summary of `coterie detect`, whose result file is thrown away."""
    with tempfile.TemporaryDirectory() as folder:
        return coterie(program, ["detect", graph, "-o", Path(folder) / "result.h5", *options], ranks, threads)


def peer(command: Sequence[Word], cores: int = 1) -> Result:
    """The JSON object on the last line that a pinned peer prints. The peer times itself."""
    return dict(json.loads(pinned(command, cores).splitlines()[-1]))


def has_module(python: Path, module: str) -> bool:
    """Whether a peer is installed. A benchmark leaves out those that are not."""
    probe = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec({module!r}))"
    return subprocess.run([python, "-c", probe], check=False).returncode == 0


def in_turn(contenders: Mapping[str, Callable[[], Result]], repeats: int) -> dict[str, list[Result]]:
    """Runs A, B, A, B, ..., so that a drift in the machine's speed falls on all alike."""
    results: dict[str, list[Result]] = {name: [] for name in contenders}
    for repeat in range(repeats):
        for name, contender in contenders.items():
            print(f"{name}: run {repeat + 1} of {repeats}", file=sys.stderr, flush=True)
            results[name].append(contender())
    return results


def median(results: Iterable[Result], key: str) -> float:
    """The median of a value; a dotted key, such as "seconds.detect", reaches into nested objects."""
    values: list[Any] = list(results)
    for part in key.split("."):
        values = [value[part] for value in values]
    return float(statistics.median(values))


def ratio(theirs: float | None, ours: float | None) -> str | None:
    """How many times faster, or smaller, ours is."""
    return None if theirs is None or ours is None else f"{theirs / ours:.2f}×"


def cell(value: object) -> str:
    if value is None:
        return "–"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Markdown. Floats get three digits, None a dash, and text stays as it is."""
    rule = "|---|" + "--:|" * (len(header) - 1)
    lines = ["| " + " | ".join(map(cell, row)) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], rule, *lines[1:]]) + "\n"
