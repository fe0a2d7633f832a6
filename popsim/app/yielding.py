"""Keys that an edit elsewhere makes invalid. They step aside, and return once they fit again."""

from collections.abc import Callable

from popsim.app.draft import Draft
from popsim.app.kinds import open_session
from popsim.app.session import Session
from popsim.core.errors import ScenarioError
from popsim.scenario.paths import Data, KeyPath, at, enclosing_keys, key_of, put, table_at
from popsim.scenario.roles import OF_ROLES

# Their limits follow from the payoffs and the rates, so any edit can make them yield.
DERIVED: tuple[KeyPath, ...] = (("revision", "beta"), ("run", "dt"))
# A default in their place would be another model altogether.
_FIRM: tuple[str, ...] = ("structure", "rule", "learner", "size", "duration", "rounds", "seed")
_FIRM += ("birth", "death", "rewire")
_MODEL = ("game", "define", "environment", "agents")
_UNUSED = ("no-effect", "unknown-key")


def start_yielding(
    draft: Draft, may_yield: Callable[[KeyPath], bool]
) -> tuple[Draft, Session, list[KeyPath]]:
    """The draft as it runs, its session, and the keys that newly stepped aside.

    A refusal names the key at fault, so no table of what excludes what is needed.
    """
    draft = draft.copy()
    yielded: list[KeyPath] = []
    refusals: list[ScenarioError] = []
    returning = [path for path in draft.aside if len(path) == 2 or at(draft.data, path[:-1])]
    while True:
        trial = draft.copy()
        for path in returning:
            put(trial.data, path, trial.aside.pop(path))
        try:
            return trial, open_session(trial.document), yielded
        except ScenarioError as refusal:
            blamed = _path_of(refusal.key, trial.data)
            if blamed in returning:
                returning.remove(blamed)
            elif blamed and blamed[-1] not in _FIRM and may_yield(blamed):
                refusals.append(refusal)
                yielded.append(blamed)
                draft.aside.setdefault(blamed, at(draft.data, blamed))
                put(draft.data, blamed, None)
            elif returning:
                returning.pop()
            else:
                # A key without any effect was right to yield, and is not what is wrong.
                causes = [each for each in refusals if each.code not in _UNUSED]
                raise (causes or [refusal])[0] from None


def _path_of(key: str, data: Data) -> KeyPath:
    """The entry that holds this key, if it is one that can step aside. Otherwise empty."""
    sections: list[KeyPath] = [("population", "imitation")]
    sections += [(OF_ROLES, role) for role in table_at(data, (OF_ROLES,))]
    sections += [(name,) for name in data if name not in _MODEL]
    paths = [(*section, name) for section in sections for name in table_at(data, section)]
    if "group_size" in table_at(data, ("game",)):
        paths.append(("game", "group_size"))
    return next((path for path in paths if key_of(path) in enclosing_keys(key)), ())
