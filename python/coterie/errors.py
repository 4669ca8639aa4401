"""The exceptions and the warning, whose messages are those of the program."""

import inspect
import os
import warnings
from collections.abc import Iterable


class Error(RuntimeError):
    """A failure while running, such as a full disk."""


class InputError(Error, ValueError):
    """A bad graph, file or option."""


class Note(UserWarning):
    """Something to know about how the input was read, or about the result."""


def warn(notes: Iterable[str]) -> None:
    """The warnings point to the line that called the package."""
    frame, level = inspect.currentframe(), 1
    while frame and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        frame, level = frame.f_back, level + 1
    for note in notes:
        warnings.warn(note, Note, stacklevel=level)
