"""Result folders: written whole or not at all, never over other files, and read back exactly."""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from popsim.core.errors import ScenarioError, suggest
from popsim.files.cells import as_text, from_text
from popsim.results.contents import CONTENTS, STAGING, Columns, Contents, damaged, read_json

FIGURE_FORMATS = ("png", "svg", "pdf")
TABLE_FORMATS = ("csv", "parquet")
_IN_ARROW = {"b": "bool", "f": "float64", "i": "int64", "u": "uint64"}  # by NumPy's kind
_ROWS_PER_WRITE = 200_000  # keeps each call short enough for Ctrl-C


def check_formats(figures: str, tables: str) -> list[str]:
    """The figure formats as a list."""
    formats = [name.strip().lower() for name in figures.split(",")]
    for key, names, known in (
        ("figures", formats, FIGURE_FORMATS),
        ("tables", [tables], TABLE_FORMATS),
    ):
        for name in names:
            if name.lower() not in known:
                raise ScenarioError(f"{key}: there is no format {name!r}. {suggest(name, known)}")
    return formats


def check_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ScenarioError(
            f"{folder} already exists, and popsim never overwrites. Name a new or empty folder."
        )


@contextmanager
def writing(folder: Path) -> Iterator[Path]:
    """Yields the place to write to. Its files move into `folder` once all are written."""
    check_unused(folder)
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    staging = folder / STAGING
    staging.mkdir(parents=True)  # fails if another process has claimed the folder meanwhile
    try:
        if len(list(folder.iterdir())) > 1:
            check_unused(folder)
        yield staging
        for path in sorted(staging.iterdir(), key=lambda path: path.name == CONTENTS):
            path.rename(folder / path.name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        with suppress(OSError):
            for path in created:
                path.rmdir()  # only goes if it is empty


def write_parts(folder: Path, parts: Mapping[str, Any], tables: str) -> dict[str, Columns]:
    """Returns the files' names, with the types that a CSV file cannot hold itself."""
    files = {}
    for name, part in parts.items():
        columns = None
        if name == "summary":
            path = folder / "summary.json"
            path.write_text(json.dumps(part, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
        elif not isinstance(part, pd.DataFrame):
            path = folder / f"{name}.npz"
            np.savez_compressed(path, **part)
        elif tables.lower() == "parquet":
            path = folder / f"{name}.parquet"
            part.to_parquet(path, index=False)
        else:
            path = folder / f"{name}.csv"
            write_csv(part, path)
            columns = {column: str(dtype) for column, dtype in part.dtypes.items()}
        files[path.name] = columns
    return files


def read_parts(folder: Path, contents: Contents) -> dict[str, Callable[[], object]]:
    """A reader for each part, which works from any later working folder."""
    paths = {folder.absolute() / Path(name).name: types for name, types in contents.files.items()}
    return {path.stem: partial(_read, path, types) for path, types in paths.items()}


def write_csv(table: pd.DataFrame, destination: Path | BinaryIO) -> None:
    import pyarrow as pa
    from pyarrow import csv

    safe = pa.Table.from_pandas(_with_text(table, as_text), preserve_index=False)
    with csv.CSVWriter(destination, safe.schema) as writer:
        for batch in safe.to_batches(_ROWS_PER_WRITE):
            writer.write_batch(batch)


def _with_text(table: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    """The table with `change` applied to its column names and its text."""
    table = table.copy(deep=False)
    for name, column in table.select_dtypes(exclude=["number", "bool"]).items():
        texts = [text for text in column.unique() if isinstance(text, str)]
        if changed := {text: change(text) for text in texts if change(text) != text}:
            table[name] = column.replace(changed)
    return table.rename(columns=change)


def _read(path: Path, columns: Columns) -> object:
    if path.suffix == ".json":
        return read_json(path)
    try:
        if path.suffix == ".npz":
            with path.open("rb") as file, np.load(file) as arrays:
                return dict(arrays)
        if path.suffix == ".parquet":
            return pd.read_parquet(path)
        return _read_csv(path, columns or {})
    except (ValueError, TypeError, KeyError, OSError, EOFError, BadZipFile) as error:
        raise damaged(path, error) from None


def _read_csv(path: Path, columns: dict[str, str]) -> pd.DataFrame:
    """With pyarrow, since pandas 2 would lose the last digit of a float."""
    from pyarrow import csv

    types = {as_text(name): pd.api.types.pandas_dtype(dtype) for name, dtype in columns.items()}
    conversion = csv.ConvertOptions(
        column_types={name: _IN_ARROW.get(dtype.kind, "string") for name, dtype in types.items()},
        include_columns=list(types),
        null_values=[""],  # "NA" is a fine name for a strategy
        strings_can_be_null=True,
    )
    parsing = csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)
    arrays = csv.read_csv(path, parse_options=parsing, convert_options=conversion)
    table = arrays.to_pandas(integer_object_nulls=True)
    # pandas 2 would turn a blank into the text "None" on the way to "str".
    table = table.astype({name: dtype for name, dtype in types.items() if dtype.kind != "U"})
    return _with_text(table, from_text)
