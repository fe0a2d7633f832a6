"""What every checked scenario can do: name itself, and write itself out in full."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any, Self

from popsim import __version__
from popsim.scenario.document import Document
from popsim.scenario.objects import keys_of_rule
from popsim.scenario.text import FORMAT, toml_text


@dataclass(frozen=True, eq=False, repr=False)
class Scenario:
    document: Document  # as written, so that overrides can be applied again
    title: str

    @property
    def name(self) -> str:
        return self.document.name

    def run_by(self, subclass: str | None) -> Self:
        """With the name of the model's class, so that nothing runs it again without that class."""
        if subclass in (None, "PopulationModel"):
            return self
        data = self.document.data | {"subclass": subclass}
        return replace(self, document=replace(self.document, data=data))

    def settings(self) -> dict[str, Any]:
        """Every section, with all defaults and the seed filled in."""
        raise NotImplementedError

    def to_toml(self) -> str:
        """A self-contained file that gives the same run."""
        heading = {"title": self.title, "popsim": __version__, "format": FORMAT}
        heading["subclass"] = self.document.data.get("subclass")
        data, parameters = self.document.data, self.document.parameters
        settings = self.settings()
        if of_rule := keys_of_rule(data):
            settings["revision"] = {"rule": None, **of_rule, **settings["revision"]}
        for name, section in settings.items():
            settings[name] = with_formulas(section, data.get(name), parameters)
        return toml_text(heading | {"define": data.get("define") or None} | settings)

    def save(self, folder: Path) -> None:
        (folder / "scenario.toml").write_text(self.to_toml(), encoding="utf-8")

    def __repr__(self) -> str:
        return self.to_toml()


def with_formulas(settings: object, typed: object, parameters: Collection[str]) -> object:
    """Settings with a formula wherever one was typed, so that they still follow the parameters."""
    if isinstance(settings, dict) and isinstance(typed, dict):
        return {
            key: with_formulas(each, typed.get(key), parameters) for key, each in settings.items()
        }
    if (
        isinstance(settings, list | tuple)
        and isinstance(typed, list)
        and parameters
        and len(settings) == len(typed)
    ):
        return [with_formulas(*pair, parameters) for pair in zip(settings, typed, strict=True)]
    is_number = isinstance(settings, Real) and not isinstance(settings, bool)
    return typed if is_number and follows_parameters(typed, parameters) else settings


def follows_parameters(typed: object, parameters: Collection[str]) -> bool:
    """Whether a number, or any in a table or list of them, is a formula of a parameter."""
    if isinstance(typed, dict | list):
        values = typed.values() if isinstance(typed, dict) else typed
        return any(follows_parameters(value, parameters) for value in values)
    return isinstance(typed, str) and bool(parameters) and any(name in typed for name in parameters)


def fresh_seed() -> int:
    """Short enough to retype, and to survive a spreadsheet or JavaScript."""
    return secrets.randbelow(10**12)
