"""The controls of a scenario of learners."""

from popsim.app.draft import Draft
from popsim.app.panel.declared import add_keys, add_parameters
from popsim.app.panel.form import Form
from popsim.app.panel.game import add_game
from popsim.learning.catalog import LEARNERS, Participant, learners_for
from popsim.learning.cournot import MarketKeys
from popsim.learning.keys import DiscountKeys, RoundsKeys
from popsim.learning.learners.q_learning import DecayKeys
from popsim.learning.protocol import Seat
from popsim.learning.scenario import LearningScenario
from popsim.learning.states import StateKeys
from popsim.scenario.kinds import game_kind, has_states
from popsim.scenario.machines import PlayerKeys
from popsim.scenario.paths import at, is_matrix, list_at, table_at

_MOST_STATES_SHOWN = 12  # the others are in the text


def add_learners(form: Form) -> None:
    scenario = form.scenario if isinstance(form.scenario, LearningScenario) else None
    document, skip = form.draft.document, {"restarts"}
    if game_kind(document) == "cournot":
        form.section("Market")
        add_keys(form, ("game",), MarketKeys.declared(), skip={"kind"})
        scenario, skip = None, {"restarts", "seed"}
    elif not has_states(document):
        add_game(form, DiscountKeys.declared())
    elif scenario and scenario.has_states:
        _add_states(form, scenario)
        skip = set()
    if scenario:
        for player in scenario.players:
            _add_player(form, player)
    form.section("Run")
    add_keys(form, ("run",), RoundsKeys.declared(), skip=skip)


def _add_states(form: Form, scenario: LearningScenario) -> None:
    form.section("Game")
    declared = scenario.game_keys.declared()
    add_keys(form, ("game",), declared, skip={"kind", "states", "parameters"})
    for name in list(table_at(form.data, ("game", "states")))[:_MOST_STATES_SHOWN]:
        place, skip = ("game", "states", name), set()
        form.row(label=f"State {name}", heading=True)
        if is_matrix(matrix := at(form.data, (*place, "payoffs"))):
            own = list_at(form.data, (*place, "strategies"))
            sides = own, list_at(form.data, (*place, "column_strategies")) or own
            rows, columns = (
                [{"label": str(at(names, (k,)) or k + 1)} for k in range(count)]
                for names, count in zip(sides, (len(matrix), len(matrix[0])), strict=True)
            )
            form.grid((*place, "payoffs"), f"{name} pays", rows, columns)
            skip.add("payoffs")
        skip |= StateKeys.declared().keys() - table_at(form.data, place).keys()
        add_keys(form, place, StateKeys.declared(), skip=skip, prefix=name)
    if "parameters" in declared:
        add_parameters(form)


def _add_player(form: Form, player: Participant) -> None:
    seat, about = player.seat, PlayerKeys.declared()["learner"]
    typed, prefix = at(form.data, (seat.name, "learner")), seat.name.capitalize()
    name = typed if isinstance(typed, str) else player.learner_name

    def choose(draft: Draft, chosen: str) -> None:
        if not isinstance(typed, str | None):  # a class in Python
            draft.shelf[name] = typed
        draft.set((seat.name, "learner"), draft.shelf.get(chosen, chosen))
        for key, value in _first_keys(seat).get(chosen, {}).items():
            if (seat.name, key) not in draft.aside and at(draft.data, (seat.name, key)) is None:
                draft.set((seat.name, key), value)

    form.section(f"{prefix} player")
    options = [*_on_offer(seat), *form.draft.shelf]
    field = form.choice(f"{seat.name}.learner", f"{prefix} learner", name, options, choose)
    form.row(label=about.title, hint=about.description, field=field)
    running = name == player.learner_name
    declared = (type(player.keys) if running else LEARNERS.get(name, PlayerKeys)).declared()
    defaults = dict(player.keys) if running else {}
    for key, about in declared.items():
        if key == "learner":
            continue
        path, default = (seat.name, key), defaults.get(key)
        is_schedule = isinstance(default, dict) and default.keys() == DecayKeys.declared().keys()
        if is_schedule and isinstance(at(form.data, path), dict | None):
            form.row(label=about.title, hint=about.description, heading=True)
            add_keys(form, path, DecayKeys.declared(), default, prefix=f"{prefix} {key}")
        else:
            add_keys(form, path[:1], {key: about}, defaults, prefix=prefix)


def _on_offer(seat: Seat) -> list[str]:
    """An automaton is a table, for the text. Only some games have an optimal policy."""
    solved = seat.game.zero_sum or len(seat.game.players) == 1
    left_out = {"automaton"} if solved else {"automaton", "optimal"}
    return [name for name in learners_for(seat) if name not in left_out]


def _first_keys(seat: Seat) -> dict[str, dict[str, object]]:
    """Something to start from, for the strategies whose keys have no default."""
    return {
        "sequence": {"actions": list(seat.game.actions[seat.game.players.index(seat.name)])},
        "memory-one": {"chances": [1, 0.3, 1, 0.3]},
        "kalai-lehrer": {"until": 10},
    }
