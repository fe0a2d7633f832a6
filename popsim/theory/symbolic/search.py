"""Seeking rest points face by face, for a bounded time.

Nothing can stop a thread in the middle of SymPy or FLINT, so the faces are solved in a process of
their own, which runs this file. `multiprocessing` would run the user's script again to start it.
"""

import faulthandler
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from popsim.theory.symbolic.points import Found, rest_points
from popsim.theory.symbolic.system import Face, System

_PART_FOR_ONE_FACE = 1 / 3  # of the time, so that a hard face leaves some to the others
_OUT_OF_TIME = "the time ran out"


def search(system: System, faces: list[Face], seconds: float) -> list[Found]:
    """By face. Single states need no solving, come first, and are never left out."""
    found = [rest_points(system, face) for face in faces if not system.unknowns(face)]
    end = time.monotonic() + seconds
    while len(found) < len(faces) and (left := end - time.monotonic()) > 0:
        found += _in_process(system, faces[len(found) :], left, seconds * _PART_FOR_ONE_FACE)
    return found + [Found([], _OUT_OF_TIME)] * (len(faces) - len(found))


def _in_process(
    system: System, faces: list[Face], seconds: float, seconds_each: float
) -> Iterator[Found]:
    """For the first faces, up to one that takes too long."""
    # A file is simpler than a pipe here: it keeps all that was written before the process ended.
    with tempfile.TemporaryFile() as task, tempfile.TemporaryFile() as answers:
        pickle.dump((system, faces, seconds_each), task)
        task.seek(0)
        obstacle = _OUT_OF_TIME
        with suppress(subprocess.TimeoutExpired):
            errors = subprocess.run(
                [sys.executable, "-P", "-m", __name__],  # -P keeps the working folder off the path
                stdin=task,
                stdout=answers,
                stderr=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": _import_path()},
                timeout=seconds,
            ).stderr.decode(errors="replace")
            if "Timeout (" not in errors:
                last_line = errors.strip().rpartition("\n")[2]
                obstacle = f"the solver failed ({last_line or 'its process was ended'})"
        answers.seek(0)
        for _ in faces:
            try:
                yield pickle.load(answers)
            except (EOFError, pickle.UnpicklingError):
                yield Found([], obstacle)
                return


def _import_path() -> str:
    """This process's, which a notebook may have changed."""
    return os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path)


def _answer() -> None:
    system, faces, seconds_each = pickle.load(sys.stdin.buffer)
    for face in faces:
        # This ends the process even within C code, and even if its parent is gone.
        faulthandler.dump_traceback_later(seconds_each, exit=True)
        sys.stdout.buffer.write(pickle.dumps(rest_points(system, face)))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _answer()
