"""Every learner by name, and reading a player's section into one."""

from dataclasses import dataclass
from os import PathLike

from popsim.core.compiled import Floats
from popsim.core.errors import ScenarioError, suggest
from popsim.games.machines import Machine
from popsim.learning.learners.bayesian import BayesianKeys
from popsim.learning.learners.fictitious import FictitiousPlayKeys, SmoothPlayKeys
from popsim.learning.learners.fixed import (
    OptimalKeys,
    PolicyKeys,
    RunningMachine,
    Teacher,
    load_policy,
)
from popsim.learning.learners.joint_q import CorrelatedQKeys, FriendQKeys, MinimaxQKeys, NashQKeys
from popsim.learning.learners.q_learning import QLearningKeys, WolfKeys
from popsim.learning.learners.regret import ConditionalRegretKeys, RegretMatchingKeys
from popsim.learning.protocol import LearnerKeys, Learning, Seat
from popsim.learning.python_learner import PythonKeys
from popsim.scenario.document import Document
from popsim.scenario.machines import FIXED, Fixed, PlayerKeys
from popsim.scenario.schema import check_keys

LEARNERS: dict[str, type[LearnerKeys] | type[Fixed]] = {
    "fictitious-play": FictitiousPlayKeys,
    "smooth-fictitious-play": SmoothPlayKeys,
    "bayesian": BayesianKeys,
    "regret-matching": RegretMatchingKeys,
    "conditional-regret-matching": ConditionalRegretKeys,
    "q-learning": QLearningKeys,
    "wolf-phc": WolfKeys,
    "minimax-q": MinimaxQKeys,
    "nash-q": NashQKeys,
    "friend-q": FriendQKeys,
    "correlated-q": CorrelatedQKeys,
    "optimal": OptimalKeys,
    "teacher": Teacher,
    **FIXED,
}


@dataclass(frozen=True, eq=False)
class Participant:
    """A learner or fixed strategy in its seat."""

    seat: Seat
    learner_name: str
    keys: PlayerKeys
    learner: Learning | None  # before the first round; None for a class that a file only names
    believed: tuple[str, ...] = ()
    machine: Machine | None = None  # of a fixed strategy

    def as_played(self, policy: Floats) -> Floats:
        """With its errors. Frequencies that stand in for a policy have them already."""
        if self.keys.errors and self.learner and self.learner.policy(self.seat) is not None:
            return self.seat.with_errors(policy, self.keys.errors)
        return policy

    def notes(self) -> list[str]:
        """What a reader of its results has to know."""
        return self.learner.notes(self.seat) if self.learner else []

    def settings(self) -> dict[str, object]:
        return dict(self.keys) | {"learner": self.learner_name}


def learners_for(seat: Seat) -> list[str]:
    """The names of those that can play in this seat."""
    if seat.game.stage:
        return list(LEARNERS)
    with_states: dict[str, type[PlayerKeys]] = {**LEARNERS, "stationary": PolicyKeys}
    return [
        name
        for name, keys in with_states.items()
        if issubclass(keys, LearnerKeys) and keys.any_states
        if keys.any_players or len(seat.game.players) == 2
    ]


def read_player(
    typed: dict[str, object], seat: Seat, document: Document, *, needed: bool
) -> Participant:
    """Unless the learner is `needed`, a user's class may be known by its name alone."""
    learner = typed.get("learner", "")
    name, schema = _identify(learner, seat, needed)
    if name == "stationary" and ("policy" in typed or not seat.game.stage):
        schema = PolicyKeys
        if isinstance(policy := typed.get("policy"), str | PathLike):
            path = document.path_of(f"{seat.name}.policy", policy)
            typed = typed | {"policy": load_policy(path, seat.name)}
    typed = {
        key: value
        for key, value in typed.items()
        if key in schema.model_fields
        or not document.outdated(f"{seat.name}.{key}", by=f"{seat.name}.learner")
    }
    keys = check_keys(schema, typed, seat.name)
    if isinstance(keys, Fixed):
        machine = keys.machine(seat.stage, seat.name)
        return Participant(seat, name, keys, learner=RunningMachine.of(machine), machine=machine)
    if schema is PythonKeys and isinstance(learner, str):
        return Participant(seat, name, keys, learner=None)
    assert isinstance(keys, LearnerKeys)
    return Participant(seat, name, keys, learner=keys.build(seat), believed=keys.believed(seat))


def _identify(learner: object, seat: Seat, needed: bool) -> tuple[str, type[PlayerKeys]]:
    key = f"{seat.name}.learner"
    if not isinstance(learner, str):
        return f"python:{getattr(learner, '__name__', type(learner).__name__)}", PythonKeys
    if learner.startswith("python:"):
        if needed:
            raise ScenarioError(
                f"{key}: this scenario ran the class {learner.removeprefix('python:')}, and files "
                f"never hold code. Supply it again: popsim.run(path, {{'{key}': MyLearner}})."
            )
        return learner, PythonKeys
    name, able = learner.strip().lower(), learners_for(seat)
    if name not in LEARNERS:
        raise ScenarioError(f"{key}: there is no learner {name!r}. {suggest(name, able)}")
    if name not in able:
        raise ScenarioError(
            f"{key}: {name} cannot play this game ({seat.game}). Choose from: {', '.join(able)}."
        )
    return name, LEARNERS[name]
