"""The C library through ctypes: calls that raise, handles that free themselves, and its arrays as NumPy's."""

import atexit
import ctypes
import functools
import json
import numbers
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from ctypes import POINTER, Structure, byref, c_bool, c_char_p, c_int, c_int32, c_int64, c_ssize_t, c_void_p
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from . import process
from .errors import Error, InputError
from .result import Array, decode

T = TypeVar("T")
BAD_INPUT, STOPPED, OUT_OF_MEMORY = 201, 203, 55
DECIDE, JSON_FORMAT, MOST_THREADS = -1, 1, 1024

# In the order of CoterieColumnType, which has "absent" before them and text after them.
COLUMN_TYPES = [np.dtype(kind) for kind in (np.int32, np.int64, np.uint64, np.float32, np.float64)]


# The garbage collector may strike in the middle of a call. What it drops then is destroyed before the next job.
calling = threading.Lock()
abandoned: list["Handle"] = []


class Strings(Structure):
    _fields_ = (("count", c_int64), ("bytes", c_void_p), ("ends", c_void_p))

    def to_numpy(self) -> Array:
        offsets = np.append(0, copy(self.ends, self.count, np.int64))
        return decode(copy(self.bytes, offsets[-1], np.uint8).tobytes(), offsets)


class IdList(Structure):
    _fields_ = (("count", c_int64), ("numbers", c_void_p), ("isUnsigned", c_bool), ("text", Strings))

    def to_numpy(self) -> Array:
        if self.text.count:
            return Strings.to_numpy(self.text)
        return copy(self.numbers, self.count, np.uint64 if self.isUnsigned else np.int64)


class Measures(Structure):
    _fields_ = (
        ("count", c_int64),
        *((name, c_void_p) for name in ("size", "internal_weight", "degree", "conductance")),
    )


class Option(Structure):
    _fields_ = (
        *(("name", c_char_p), ("kind", c_int)),
        *((name, c_char_p) for name in ("value", "fallback", "help")),
        *((name, ctypes.c_double) for name in ("low", "high")),
    )


class Column(Structure):
    _fields_ = (("type", c_int), ("count", c_int64), ("values", c_void_p), ("stride", c_int64), ("ends", c_void_p))


class TableTop(Structure):
    _fields_ = (("names", Column), ("cells", Column), ("weighed", c_bool))


class EdgeArrays(Structure):
    _fields_ = (
        *((name, Column) for name in ("sources", "targets", "weights", "offsets")),
        ("nodes", Column * 2),
        ("nodeCount", c_int64),
        ("isMatrix", c_bool),
        ("top", POINTER(TableTop)),
    )


def as_column(values: Array | list[str] | None, kept: list[Any]) -> Column:
    """Of numbers or strings. The column points into arrays, which `kept` keeps alive."""
    if values is None:
        return Column()
    if isinstance(values, np.ndarray) and values.dtype.kind != "O":
        wider = [kind for kind in COLUMN_TYPES if np.can_cast(values.dtype, kind)] or [np.dtype(float)]
        kept.append(values := values.astype(wider[0], copy=False))
        return Column(COLUMN_TYPES.index(wider[0]) + 1, len(values), values.ctypes.data, values.strides[0])
    try:
        joined = "\0".join([*values, ""]).encode(errors="surrogateescape")
    except UnicodeEncodeError as error:
        raise InputError(f"an id or a name is not text: {error}") from None
    ends = np.flatnonzero(np.frombuffer(joined, np.uint8) == 0)
    if len(ends) != len(values):
        raise InputError("an id or a name holds a NUL character, and so is not text")
    kept += [np.frombuffer(joined.replace(b"\0", b""), np.uint8), ends - np.arange(len(ends))]
    return Column(len(COLUMN_TYPES) + 1, len(ends), kept[-2].ctypes.data, 0, kept[-1].ctypes.data)


def copy(address: int | None, count: int, dtype: Any) -> Array:
    values = np.empty(count, dtype)
    if count and address:
        ctypes.memmove(values.ctypes.data, address, values.nbytes)
    return values


@functools.cache
def load() -> ctypes.CDLL:
    with process.lock, process.left_as_it_was():
        try:
            library = ctypes.CDLL(str(Path(__file__).with_name("libcoterie_python.so")))
        except OSError as error:
            raise Error(
                f"this installation of coterie can only read results, since its C library does not load: {error}"
            ) from None
        if library.BridgeStart(c_bool(process.is_worker())):
            raise Error("PETSc could not start")
    library.BridgeCommunicator.restype = c_ssize_t
    library.CoterieMethodDescribe.restype = c_bool
    library.BridgeMessage.restype = c_char_p
    library.CoterieOptionsFind.restype = POINTER(c_char_p)
    starter = os.getpid()
    atexit.register(lambda: os.getpid() == starter and library.BridgeFinish())  # a forked child only inherited MPI
    return library


def index_type() -> Any:
    return c_int64 if load().BridgeIndexBytes() == 8 else c_int32


def as_argument(value: Any) -> Any:
    if isinstance(value, (str, os.PathLike)):
        return os.fsencode(value)
    return c_void_p(value.ctypes.data) if isinstance(value, np.ndarray) else value


class Ranks:
    """The processes that make a call together: those of an mpi4py communicator, or this one alone."""

    def __init__(self, comm: Any = None) -> None:
        self.comm = comm
        self.rank: int = 0 if comm is None else comm.Get_rank()
        self.size: int = 1 if comm is None else comm.Get_size()
        self.handle = c_ssize_t(
            load().BridgeCommunicator(c_bool(comm is None), c_int(0 if comm is None else comm.py2f()))
        )
        if comm is not None and comm.Get_name() == "MPI_COMM_WORLD" and not process.is_worker():
            self.call("CoterieLaunchCheck", self.handle)

    def gather(self, value: Any) -> list[Any]:
        return [value] if self.size == 1 else list(self.comm.allgather(value))

    def join(self, values: Array) -> Array:
        return (
            values
            if self.size == 1
            else np.concatenate([part for part in self.gather(values) if len(part)] or [values])
        )

    def agree(self, work: Callable[[], T]) -> T:
        """Does this rank's part. If any rank refuses its input, all do."""
        try:
            outcome = work()
        except (InputError, TypeError) as error:
            self.gather(error)
            raise
        for refusal in filter(None, self.gather(None)):
            raise refusal
        return outcome

    def call(self, name: str, *arguments: Any, threaded: bool = True) -> None:
        library = load()
        work = functools.partial(getattr(library, name), *map(as_argument, arguments))
        with process.lock, calling:
            library.BridgeEnter(c_bool(self.size > 1))
            try:
                code = process.on_fresh_thread(work) if threaded and process.is_worker() else work()
                message = library.BridgeMessage().decode(errors="replace") if code else ""
            finally:
                library.BridgeLeave()
        if code == STOPPED:
            raise KeyboardInterrupt
        if code:
            raise {BAD_INPUT: InputError, OUT_OF_MEMORY: MemoryError}.get(code, Error)(message)

    def create(self, kind: str, name: str, *arguments: Any) -> "Handle":
        """Calls a function whose last argument returns an object of this kind."""
        handle = Handle(self, kind)
        self.call(name, *arguments, byref(handle.pointer))
        return handle

    def borrow(self, name: str, *arguments: Any) -> c_void_p:
        pointer = c_void_p()
        self.call(name, *arguments, byref(pointer))
        return pointer

    @contextmanager
    def working(self, threads: int | None = None) -> Iterator[None]:
        """Holds the library for one job."""
        if threads is not None and not (isinstance(threads, numbers.Integral) and 1 <= threads <= MOST_THREADS):
            raise InputError(f"threads is a whole number from 1 to {MOST_THREADS}, or None, not {threads!r}")
        with process.lock, process.serial_blas(load()):
            while abandoned:
                abandoned.pop().close()
            self.call("CoterieThreadsSet", self.handle, c_int(threads or DECIDE))
            load().CoteriePhasesReset()
            yield

    def summarize(self, name: str, *arguments: Any) -> dict[str, Any]:
        """Calls a function whose last argument is a summary to fill in."""
        summary = self.create("Summary", "CoterieSummaryCreate")
        self.call(name, *arguments, summary)
        return self.parse(summary)

    def parse(self, summary: "Handle") -> dict[str, Any]:
        """Closes the summary."""
        self.call("CoterieSummaryGetText", summary, c_int(JSON_FORMAT), byref(text := c_char_p()))
        parsed: dict[str, Any] = json.loads(text.value or b"{}")
        self.call("BridgeFree", text)
        summary.close()
        return parsed


class Handle:
    """Destroying is collective, and the garbage collector is not. So on several ranks only `close` frees the object."""

    def __init__(self, ranks: Ranks, kind: str) -> None:
        self.ranks, self.kind, self.pointer = ranks, kind, c_void_p()

    @property
    def _as_parameter_(self) -> c_void_p:
        return self.pointer

    def close(self) -> None:
        if self.pointer and not ctypes.c_bool.in_dll(load(), "PetscFinalizeCalled"):
            self.ranks.call(f"Coterie{self.kind}Destroy", byref(self.pointer), threaded=False)

    def __del__(self) -> None:
        if self.ranks.size == 1 and self.pointer and calling.locked():
            abandoned.append(self)
        elif self.ranks.size == 1:
            self.close()


def paths_argument(paths: Iterable[Any]) -> tuple[int, Any]:
    encoded = [os.fsencode(path) for path in paths]
    return len(encoded), (c_char_p * len(encoded))(*encoded)
