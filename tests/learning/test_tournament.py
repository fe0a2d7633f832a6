import numpy as np
import pytest

import popsim
from tests.learning.playing import DILEMMA


def test_a_tournament_is_a_game_that_evolves(command):
    entrants = ["D", "tit-for-tat", {"learner": "limited-punishment", "length": [2]}]
    table = popsim.tournament({"game": DILEMMA, "run": {"rounds": 10}}, learners=entrants)
    assert table.game.matrix == pytest.approx(np.array([[1, 1.2, 1.8], [0.9, 2, 2], [0.6, 2, 2]]))
    assert ["1", "0", "0"] in popsim.analyze(table.game).summary["ess"]
    assert (
        command(
            "tournament", "stackelberg", "--learners", "teacher,fictitious-play", "--out", "t"
        ).returncode
        == 0
    )
    assert (
        popsim.load("t").game
        == popsim.run("t/game.toml", {"run.duration": 1}).scenario.game.two_player
    )


def test_a_tournament_refuses_what_it_would_ignore():
    with pytest.raises(popsim.ScenarioError, match="row: a tournament seats its own"):
        popsim.tournament("prisoners-dilemma", {"row.errors": 0.1})
    with pytest.raises(popsim.ScenarioError, match="repeats one matrix game"):
        popsim.tournament("cournot")

    with pytest.raises(popsim.ScenarioError, match=r"run\.record_every: a tournament"):
        popsim.tournament("prisoners-dilemma", {"run.record_every": 2})


@pytest.mark.parametrize("game", [DILEMMA, DILEMMA | {"column_payoffs": [[2, 9], [0, 1]]}])
def test_a_saved_tournament_replays(game, tmp_path):
    entrants = [
        "D",
        "smooth-fictitious-play",  # its temperature depends on its seat
        {"learner": "q-learning", "name": "hasty", "rate": 0.5, "errors": 0.1},
        {"learner": "limited-punishment", "length": [1, 3]},
        {"learner": "bayesian", "hypotheses": ["C", {"learner": "stationary"}]},
    ]
    first = popsim.tournament({"game": game, "run": {"rounds": 50}}, learners=entrants)
    folder = first.save(tmp_path / "league")
    for again in (popsim.tournament(folder), popsim.run(folder), popsim.load(folder)):
        assert again.summary == first.summary
        assert again.table.equals(first.table)
    assert popsim.tournament(folder, learners=["C"]).summary["learners"] == ["C"]
    with pytest.raises(popsim.ScenarioError, match="popsim tournament"):
        popsim.LearningModel(folder)


def test_a_saved_tournament_asks_for_its_classes(tmp_path):
    class Second(popsim.Learner):
        def act(self, state):
            return 1

    first = popsim.tournament({"game": DILEMMA}, learners=[Second, "C"])
    folder = first.save(tmp_path / "league")
    assert popsim.load(folder).report() == first.report()
    with pytest.raises(popsim.ScenarioError, match="Second is a class"):
        popsim.tournament(folder)
    assert popsim.tournament(folder, learners=[Second, "C"]).table.equals(first.table)


def test_a_tournament_says_when_a_response_is_approximate():
    league = popsim.tournament(
        {"game": DILEMMA | {"discount": 0.5}},
        learners=[{"learner": "bayesian", "assumed_errors": 0.1}],
    )
    assert "approximate" in league.report()
