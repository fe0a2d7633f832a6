"""The result as text and LaTeX, its command, and its folder."""

import json
import pickle
from pathlib import Path

import pytest

import popsim
from popsim.theory.symbolic.storage import from_json
from tests.population.studies.equations.games import GAMES


def test_the_command_prints_and_saves_what_loads_again(command):
    done = command("equations", "regulator", "--set", "fine=5", "--seconds", 600, "--out", "saved")
    loaded = popsim.load("saved")
    assert done.returncode == 0
    assert "dz/dt = z*(1 - z)*(reward - effort - reward*y)" in done.stdout
    assert "stable if    cost > fine and effort > reward and upkeep > 0" in done.stdout
    assert done.stdout.startswith(loaded.report())
    assert list(loaded.rest_points["verdict"]) == [point.verdict for point in loaded.points]
    assert loaded.values[loaded.symbols["fine"]] == 5
    assert loaded.latex() in Path("saved/equations.tex").read_text(encoding="utf-8")
    assert r"$E_{1}$ ($0$, $0$, $0$) & always & $\textit{fine} - \textit{cost}$" in loaded.latex()


@pytest.mark.parametrize("name", ["kinks and jumps", "environment", "mutation", "time"])
def test_expressions_survive_saving_and_pickling(name, tmp_path):
    result = popsim.equations(GAMES[name], seconds=0)
    for again in (popsim.load(result.save(tmp_path)), pickle.loads(pickle.dumps(result))):
        for part in ("symbols", "drift", "jacobian", "points", "summary"):
            assert getattr(again, part) == getattr(result, part)
        assert again.latex() == result.latex()


@pytest.mark.parametrize("saved", [["exp", "1 + 1"], ["sympify", ["Symbol", "a"]], ["Symbol", "a"]])
def test_saved_text_is_never_handed_to_sympy(saved):
    with pytest.raises((KeyError, TypeError)):
        from_json(json.dumps(saved).encode())


def test_a_fraction_that_is_too_wide_for_the_table_is_named_below_it():
    game = {
        "payoffs": [[0, "temptation - punishment"], ["reward + K_1", 0]],
        "parameters": {"temptation": 5, "punishment": 1, "reward": 3, "K_1": 0},
    }
    table, below = popsim.equations({"game": game}).latex().split("In the table,")
    assert "$E_{3}$ ($K_{2}$)" in table
    assert r"K_{2} &= \frac{\textit{temptation} - \textit{punishment}}" in below


def test_names_stay_text_in_latex(tmp_path):
    game = {
        "strategies": [r"50% \bf{$x_1$}", "R&D", "#3"],
        "payoffs": [["local", "theta", 0], ["C_r", "β", 0], ["c1", 0, 0]],
        "parameters": dict.fromkeys(["local", "theta", "C_r", "β", "c1"], 1),
    }
    result = popsim.equations({"title": "A_b ^ c", "game": game}, seconds=0)
    latex = (result.save(tmp_path) / "equations.tex").read_text(encoding="utf-8")
    texts = [r"50\% \textbackslash{}bf\{\$x\_1\$\}", r"R\&D", r"\#3", r"A\_b \textasciicircum{} c"]
    for expected in [*texts, r"\textit{local}", r"\theta", "C_{r}", r"\beta", "c_{1}"]:
        assert expected in latex
    assert latex.isascii()
