"""What a command does about its own start. This imports nothing heavy."""

import atexit
import gc
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# It gets one record, at the level INFO, for each function that is about to be compiled.
compilations = logging.getLogger("popsim.compilations")
NOTICE = "Compiling this kind of model. That takes a few seconds, the first time only."

# Imports and compilation make about a million objects that all stay alive. By default Python looks
# for garbage after every 700, which takes a fifth of a short run.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


class _Notice(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(NOTICE, file=sys.stderr)
        compilations.removeHandler(self)


@contextmanager
def as_command() -> Iterator[None]:
    """Say once that code is being compiled, and spend little time on garbage."""
    level, thresholds = compilations.level, gc.get_threshold()
    notice = _Notice()
    compilations.addHandler(notice)
    compilations.setLevel(logging.INFO)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or Python would search all objects again as it exits
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        compilations.setLevel(level)
        compilations.removeHandler(notice)
