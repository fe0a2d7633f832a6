"""`popsim.export`."""

from os import PathLike
from pathlib import Path

from popsim.core.errors import ScenarioError
from popsim.core.paths import user_path
from popsim.files.games import game_file_text
from popsim.scenario.document import Overrides, Source, read_document
from popsim.scenario.game import build_game
from popsim.scenario.kinds import game_kind, has_states
from popsim.scenario.names import dotted_keys
from popsim.scenario.paths import table_at
from popsim.scenario.schema import ScenarioKeys, check_keys


def export(source: Source, path: str | PathLike[str], overrides: Overrides | None = None) -> Path:
    """Write a scenario's game to a new file.

    Args:
        source: A scenario or game, as for `popsim.run`.
        path: The new file: a table if it ends in `.csv`, or a game for Gambit if in `.nfg`.
        overrides: New values by key, as for `popsim.run`.

    Returns:
        The path that was written.

    Example:
        ```python
        print(popsim.export("hawk-dove", "costly.csv", {"cost": 8}).read_text())
        ```
    """
    document, path = read_document(source, overrides, subclass_needed=False), user_path(path)
    for key in dotted_keys(document, overrides or {}):
        if key.partition(".")[0].lower() not in ScenarioKeys.model_fields:
            raise ScenarioError(
                f"{key} has no effect on an exported game.",
                key=key,
                code="no-effect",
                remedy="Remove it.",
            )
    if has_states(document) or game_kind(document) == "cournot":
        raise ScenarioError("game: only a game with one payoff table can be exported. Name one.")
    # Of a repeated game, the stage game is written.
    table_at(document.data, ("game",)).pop("discount", None)
    shared = {
        key: value for key, value in document.data.items() if key in ScenarioKeys.model_fields
    }
    keys = check_keys(ScenarioKeys, shared)
    suffix = path.suffix.lower()
    text = game_file_text(build_game(keys.game), suffix, keys.title or document.name)
    # Excel takes a table for UTF-8 only if it has a byte-order mark.
    encoding = "utf-8-sig" if suffix == ".csv" and not text.isascii() else "utf-8"
    try:
        with path.open("x", encoding=encoding, newline="") as file:
            file.write(text)
    except FileExistsError:
        raise ScenarioError(
            f"{path} exists, and popsim never overwrites. Name a new file."
        ) from None
    except FileNotFoundError:
        raise ScenarioError(f"There is no folder {path.parent}. Create it first.") from None
    return path
