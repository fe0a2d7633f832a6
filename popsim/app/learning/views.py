"""Live views of learners."""

import numpy as np
import solara
from mesa.visualization.utils import update_counter

from popsim.app.learning.exhibition import exhibition_frame, exhibition_scene
from popsim.app.learning.live import Live, LiveCournot, LiveRepeated, LiveStochastic, Point
from popsim.app.learning.states import board_frame, board_options, states_table
from popsim.app.widgets import CanvasCard, TablesCard, floats, painter, use_menu
from popsim.learning.studies.report import BEHAVIORS, STOCHASTIC_LABELS, number, weight_text
from popsim.plots.style import strategy_colors

_BY_NAME = ("frequencies", "minds")  # the charts whose lines are actions or hypotheses
_ROUNDS_LISTED = 8
_MOST_BELIEFS_LISTED = 3


def _chart(live: Live, title: str, chart: str, **scene: object) -> solara.Element:
    """A hook: call it once, from a component."""
    update_counter.get()
    end, look = int(live.stops[-1]), solara.use_memo(live.look, [live])
    still = solara.use_memo(lambda: _styles(live, look, chart) | scene | {"end": end}, [live, end])
    values = [list(point[chart].values()) for point in live.points]
    frame: dict[str, object] = {
        "rounds": floats(live.stops[: len(values)]),
        "values": floats(values),
    }
    if values:
        ranked = (still["entries"][line] for line in np.argsort(values[-1], kind="stable")[::-1])
        frame["ranks"] = list(dict.fromkeys(ranked))
    return CanvasCard(title=title, painter=painter("curves"), scene=still, frame=frame)


def _styles(live: Live, look: Point, chart: str) -> dict[str, object]:
    """In every chart, an action keeps its color, and a player its color and its dashes."""
    lines, players = list(look[chart]), list(live.players)
    by_player = chart not in _BY_NAME and all(player for player, _ in lines)
    related = [each for each in _BY_NAME if each in look] if chart in _BY_NAME else [chart]
    known = list(dict.fromkeys(name for each in related for _, name in look[each]))
    colors = dict(zip(known, strategy_colors(len(known)), strict=True))
    if by_player:
        colors = dict(zip(players, strategy_colors(len(players)), strict=True))
    names = [player if by_player else measured for player, measured in lines]
    listed = list(dict.fromkeys(names))
    dashed = [player == "column" for player, _ in lines]
    key = [
        {
            "label": name,
            "color": colors[name],
            "mark": "dashes" if by_player and name == "column" else "line",
        }
        for name in listed
    ]
    if any(dashed) and not by_player:
        key.append({"label": "column", "mark": "dashes"})
    return {
        "key": key,
        "dashed": dashed,
        "colors": [colors[name] for name in names],
        "entries": list(map(listed.index, names)),
    }


@solara.component
def Frequencies(live: LiveRepeated) -> solara.Element:
    return _chart(live, "Frequencies", "frequencies", range=[0, 1])


@solara.component
def Minds(live: LiveRepeated) -> solara.Element:
    """What each player believes of the other, or else its own policy."""
    learners = [player for player in live.scenario.players if not player.machine]
    kinds = [f"{p.seat.name}'s {'beliefs' if p.believed else 'policy'}" for p in learners]
    caption = f"The {' and the '.join(kinds)}" if kinds else "Both follow a fixed strategy"
    return _chart(live, "Beliefs and policies", "minds", range=[0, 1], lines=[caption])


@solara.component
def Payoffs(live: LiveRepeated) -> solara.Element:
    return _chart(live, "Average payoff", "payoffs")


@solara.component
def Distances(live: LiveRepeated) -> solara.Element:
    return _chart(live, "Distance from equilibrium", "distances")


@solara.component
def Rounds(live: LiveRepeated) -> solara.Element:
    """The textbook's table, for the latest stops."""
    update_counter.get()
    players = live.scenario.players
    believers = [k for k, p in enumerate(players) if 0 < len(p.believed) <= _MOST_BELIEFS_LISTED]
    rows = []
    for played, moves in live.table[-_ROUNDS_LISTED:]:
        cells = [f"{move.action} ({number(move.payoff)})" if played else "" for move in moves]
        for beliefs in (moves[k].beliefs for k in believers):
            cells.append("" if beliefs is None else ", ".join(map(weight_text, beliefs)))
        rows.append([f"{played:,}", *cells])
    names = live.game.players
    columns = ["Round", *names, *(f"{names[k]} believes" for k in believers)]
    tables = [{"columns": columns, "rows": rows[::-1]}]
    return TablesCard(title="Rounds", headline=BEHAVIORS[live.behavior()], tables=tables, notes=[])


@solara.component
def Exhibition(live: LiveStochastic) -> solara.Element:
    """Friendly games between the policies as they stand. Nobody learns from them."""
    update_counter.get()
    scene = solara.use_memo(lambda: exhibition_scene(live.game), [live])
    frame = solara.use_memo(lambda: exhibition_frame(live), [live, len(live.points)])
    return CanvasCard(title="Match", painter=painter("board", "match"), scene=scene, frame=frame)


@solara.component
def States(live: LiveStochastic) -> solara.Element:
    """Each state's learned policy and value: on the board if there is one, or else in a table."""
    update_counter.get()
    game, title = live.game, "Policies and values"
    scene = solara.use_memo(lambda: exhibition_scene(game) | {"key": []}, [live])
    options = solara.use_memo(lambda: board_options(game), [live])
    chosen, menu, choose = use_menu("Policy of", list(options) or [""])
    square, pick = solara.use_state(None)
    if not game.board:
        return TablesCard(title=title, **states_table(live))
    player, ball = options[chosen]
    return CanvasCard(
        title=title,
        painter=painter("board", "policy"),
        scene=scene,
        frame=board_frame(live, player, ball, square),
        menu=menu,
        event_choose=choose,
        event_pick=pick,
    )


@solara.component
def Values(live: LiveStochastic) -> solara.Element:
    solved = live.evaluator.solution is not None
    return _chart(live, "Mean error of the values" if solved else "Learned value", "values")


@solara.component
def Losses(live: LiveStochastic) -> solara.Element:
    return _chart(live, "Exploitability" if live.game.zero_sum else "Regret", "losses")


@solara.component
def Measures(live: LiveStochastic) -> solara.Element:
    update_counter.get()
    rows = [
        [label.strip().capitalize(), *(number(own.get(key)) for own in live.measured)]
        for key, label in STOCHASTIC_LABELS.items()
        if any(key in own for own in live.measured)
    ]
    value = live.evaluator.game_value
    headline = "" if value is None else f"The game's value to the row player is {value:.6g}"
    tables = [{"columns": ["", *live.game.players], "rows": rows}]
    return TablesCard(
        title="Against the exact solution", headline=headline, tables=tables, notes=[]
    )


def _quantities(live: LiveCournot, title: str, rule: str) -> solara.Element:
    levels = np.unique(live.scenario.market.equilibrium).tolist()
    return _chart(live, title, rule, levels=levels, lines=["Quantities. The equilibrium is dotted"])


@solara.component
def Averaging(live: LiveCournot) -> solara.Element:
    return _quantities(live, "Replying to the average", "fictitious-play")


@solara.component
def Reacting(live: LiveCournot) -> solara.Element:
    return _quantities(live, "Replying to the last round", "best-response")
