import numpy as np
import pytest

import popsim

REWARDS, MOVES = np.ones((3, 2)), np.full((3, 2, 3), 1 / 3)


@pytest.mark.parametrize(
    ("keys", "live"),
    [
        ({"terminal": [False, False, True]}, [0, 1]),
        ({"terminal": np.array([False, True, False])}, [0, 2]),
        ({"terminal": 2}, [0, 1]),
        ({"terminal": "end", "states": ["a", "end", "b"]}, [0, 2]),
        ({"terminal": [2], "states": [1, 2, 0]}, [0, 2]),
    ],
)
def test_ways_to_name_terminal_states(keys, live):
    game = popsim.stochastic_game(REWARDS, MOVES, 0.9, **keys)
    assert game.live.tolist() == live
    assert game.start.tolist() == [1, 0, 0]


def test_a_number_means_the_same_state_under_start_and_next():
    states = {"1": {"payoffs": [1], "next": 1}, "2": {"payoffs": [5], "next": 2}}
    summary = popsim.analyze({"game": {"states": states, "start": 1}}).summary
    assert summary["game_value"] == pytest.approx(10)


@pytest.mark.parametrize(
    "keys", [{"states": 3}, {"actions": 2}, {"actions": [2]}, {"terminal": [False, True]}]
)
def test_misshapen_names_are_refused(keys):
    with pytest.raises(popsim.ScenarioError, match=next(iter(keys))):
        popsim.stochastic_game(REWARDS, MOVES, 0.9, **keys)


def test_a_dict_is_no_list_of_actions():
    with pytest.raises(popsim.ScenarioError, match="actions: give a list"):
        popsim.stochastic_game([[1, 0]], [[[1], [1]]], 0.9, actions={("a", "b"): 1})


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"payoffs": [[1, [2]], [1]]}, "game.states.a"),
        ({"payoffs": [1], "next": {"a": 1.5, "b": -0.5}}, "a chance is -0.5"),
    ],
)
def test_a_bad_state_is_named_with_its_fault(state, message):
    with pytest.raises(popsim.ScenarioError, match=message):
        popsim.analyze({"game": {"states": {"a": state, "b": {"terminal": True}}}})
