"""Games of any number of roles, and named formulas."""

from itertools import product

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import popsim
from popsim import ScenarioError
from popsim.population.load import load_scenario
from popsim.theory.dynamic import MeanDynamic

ROLES = {
    "Regulator": ["Audit", "Wait"],
    "Firm": ["Comply", "Cheat"],
    "Public": ["Report", "Ignore"],
}
SMALL = {"size": 100, "duration": 2, "replicates": 2}


def payoffs(audit, comply, report):
    """Of the regulator's game, as a paper's table has them."""
    return [
        f"(fine + trust*{report})*{1 - comply} - cost" if audit else 0,
        "-upkeep" if comply else f"-fine*{audit} - fine/2*{(1 - audit) * report}",
        f"reward*{1 - comply} - effort" if report else 0,
    ]


CELLS = [payoffs(*firsts) for firsts in product((1, 0), repeat=3)]
TABLE = [[*names, *row] for names, row in zip(product(*ROLES.values()), CELLS, strict=True)]
ARRAY = np.reshape(np.array(CELLS, object), (2, 2, 2, 3))


def with_table(rows):
    return {"game.payoffs": None, "game.table": rows}


def path(overrides, times):
    scenario = load_scenario("regulator", overrides)
    start = np.append(scenario.counts / scenario.size_of, scenario.environment.starts)
    return MeanDynamic(scenario.process()).solve(start, np.array(times, float)).states


@pytest.mark.parametrize(
    "overrides",
    [
        with_table(TABLE),
        with_table(TABLE[::-1]),
        {"game.payoffs": ARRAY},
        {"game.payoffs": dict(zip(ROLES, np.moveaxis(ARRAY, -1, 0), strict=True))},
        {
            "define": {"caught": "penalty*count.Audit", "penalty": "fine", "half": "penalty/2"},
            "game.payoffs.Cheat": "-caught - half*count.Wait*count['Report (Public)']",
        },
    ],
)
def test_every_way_to_write_the_game_gives_one_table_and_is_saved(overrides, tmp_path):
    written = load_scenario("regulator", overrides)
    assert written.game == load_scenario("regulator").game
    written.save(tmp_path)
    assert load_scenario(tmp_path, {"fine": 3}).game == load_scenario("regulator", {"fine": 3}).game


def test_the_regulators_path():
    states = path({"alpha": 16, "beta": 1 / 16}, [2, 10])[:, ::2]
    known = [[0.48724055, 0.82552084, 0.48182251], [0.10793157, 0.83035316, 0.28435768]]
    assert states == pytest.approx(np.array(known), abs=1e-8)


def test_each_role_has_its_own_rate_beside_an_environment():
    def by_hand(_, state):
        x, y, z, n = state
        gains = (4 + 4 * z) * (1 - y) - 2 * n, -2 + 4 * x + 2 * (1 - x) * z, 3 * (1 - y) - 1
        shares = [
            0.1 * a * s * (1 - s) * g for a, s, g in zip((1, 3, 0.5), state, gains, strict=False)
        ]
        return [*shares, 0.2 * (x - n)]

    overrides = {
        "beta": 0.1,
        "populations.Firm.alpha": 3,
        "populations.Public.alpha": 0.5,
        "environment.n": {"start": 1, "range": [0, 1], "rate": "(share.Audit - n)/5"},
        "game.payoffs.Audit": "(fine + trust*count.Report)*count.Cheat - cost*n",
    }
    end = solve_ivp(by_hand, (0, 20), [0.5, 0.5, 0.5, 1], rtol=1e-11, atol=1e-12).y[:, -1]
    assert path(overrides, [20])[0, ::2] == pytest.approx(end, abs=1e-8)
    summary = popsim.run("regulator", overrides | {"duration": 20, "size": 5_000}).summary
    assert summary["as_expected"]
    assert summary["noise"] == pytest.approx(summary["predicted_noise"], rel=0.35)


def test_two_named_roles_run_as_a_row_and_a_column():
    short = popsim.run("battle-of-the-sexes", SMALL | {"column_population.size": 70})
    named = {
        "game": {
            "roles": {"Ann": ["Opera", "Football"], "Bo": ["Opera", "Football"]},
            "payoffs": {"Ann": [[3, 0], [0, 2]], "Bo": [[2, 0], [0, 3]]},
        },
        "population": {"shares": {"Opera (Ann)": 0.9}},
        "populations": {"Bo": {"size": 70, "shares": {"Opera": 0.15}}},
        "run": {"seed": 1},
    }
    result = popsim.run(named, SMALL)
    assert result.trajectory["count"].equals(short.trajectory["count"])
    assert list(result.trajectory["population"].unique()) == ["Ann", "Bo"]
    assert result.summary["final"]["Opera (Bo)"] == short.summary["column_final"]["Opera"]


def test_starts_and_events_reach_each_role_and_are_saved(tmp_path):
    overrides = {
        "populations.Firm": {"size": 40, "committed": {"Comply": 5}},
        "populations.Firm.shares.Cheat": 0.75,
        "population.shares.Audit": 0.1,
        "events": [
            {"time": 0, "invaders": {"Ignore": 100}},
            {"time": 1, "set": {"game.parameters.fine": 1}},
        ],
    }
    result = popsim.run("regulator", SMALL | overrides)
    assert result.scenario.counts.tolist() == [10, 90, 10, 30, 50, 50]
    assert list(result.summary["final"]) == [name for own in ROLES.values() for name in own]
    assert result.summary["final"]["Ignore"] == 1
    result.scenario.save(tmp_path)
    assert popsim.run(tmp_path).trajectory.equals(result.trajectory)
    assert load_scenario(tmp_path, {"size": 200}).counts.tolist()[:4] == [20, 180, 10, 30]


def test_mesa_agents_know_their_roles():
    model = popsim.PopulationModel("regulator", {"populations.Firm.size": 4}, size=6, rng=1)
    model.invade({"Cheat": 4, "Audit": 6, "Report": 6})
    model.step()
    assert model.counts.tolist() == [6, 0, 0, 4, 6, 0]
    earned = {agent.population: agent.fitness for agent in model.agents}
    assert earned == {"Regulator": 6, "Firm": -4, "Public": 2}


def test_payoffs_read_attributes_and_strategies_by_role():
    overrides = {
        "agents.zeal": {"start": {"Heads (Third)": 5, "*": 1}, "range": [0, 5]},
        "game.payoffs.Heads (Third)": "own.zeal*count['Tails (First)']",
        "game.payoffs.Heads (First)": "own.strategy == 'Heads (Second)'",
    }
    model = popsim.PopulationModel("three-player-pennies", overrides, size=20, fitness="expected")
    model.step()
    earned = {(agent.population, agent.played): agent.fitness for agent in model.agents}
    assert earned["Third", "Heads"] == pytest.approx(5 * 0.45)
    assert (earned["First", "Heads"], earned["First", "Tails"]) == (0, 0.5)


def test_a_fit_recovers_a_parameter_from_a_trajectory_with_shared_names():
    model = {
        "game.parameters": {"stake": 0.5},
        "game.payoffs.Heads (First)": "stake*count['Heads (Second)']",
    }
    truth = model | {"game.parameters": {"stake": 0.7}, "size": 200_000, "replicates": 1}
    data = popsim.run("three-player-pennies", truth | {"duration": 8}).trajectory
    fitted = popsim.fit(data, "three-player-pennies", free=["stake"], overrides=model)
    assert fitted.summary["parameters"]["stake"] == pytest.approx(0.7, abs=0.02)
    assert fitted.scenario.counts[::2] == pytest.approx([11_000, 10_000, 10_000], rel=0.01)


def test_a_fit_takes_one_share_for_each_role_and_needs_a_scenario():
    clock = {"alpha": 20, "beta": 0.05, "duration": 4}
    paths = popsim.solve("regulator", clock | {"fine": 5}).paths.drop(columns="start")
    with pytest.raises(ScenarioError, match="fitted only from a scenario"):
        popsim.fit(paths)
    firsts = [names[0] for names in ROLES.values()]
    data = paths.pivot(index="time", columns="strategy", values="share")[firsts][::10].round(4)
    fitted = popsim.fit(data, "regulator", free=["fine"], overrides=clock, strategies=firsts)
    assert fitted.summary["parameters"]["fine"] == pytest.approx(5, abs=0.01)


def test_a_role_takes_its_strategies_and_its_own_name_as_they_are_written_elsewhere():
    given = {'populations."Third".shares': {"Heads (Third)": 1}, "size": 10}
    model = popsim.PopulationModel("three-player-pennies", given)
    assert model.spec.populations[2].counts == (10, 0)
    model.agents[29].strategy = "Tails (Third)"
    assert model.agents[29].strategy == "Tails"


def test_agents_spend_their_time_as_the_exact_chain_says():
    overrides = {"size": 3, "rule": "fermi", "mutation": 0.1, "populations.Firm.alpha": 3}
    exact = popsim.stationary("regulator", overrides).summary["mean"]
    agents = popsim.stationary("regulator", overrides, method="agents", duration=2e4).summary
    assert agents["estimate"] == pytest.approx(exact, abs=0.01)


def test_a_sweep_measures_each_role_and_knows_its_keys():
    few = {"size": 3, "mutation": 0.1}
    table = popsim.sweep("regulator", {"fine": [1, 5]}, few, measure="stationary").table
    alone = popsim.stationary("regulator", few | {"fine": 5}).summary["mean"]
    last = table.query("fine == 5")
    assert dict(zip(last["strategy"], last["mean"], strict=True)) == alone
    assert list(last["role"].unique()) == list(ROLES)
    with pytest.raises(ScenarioError, match="no effect on what is measured"):
        popsim.sweep("regulator", {"populations.Firm.shares.Cheat": [0.5]}, measure="rest-points")
    sizes = popsim.sweep("regulator", {"populations.Firm.size": "10:20:4"}, measure="equation")
    assert list(sizes.table["populations.Firm.size"].unique()) == [10, 13, 17, 20]


def test_a_file_can_use_definitions_and_variables(tmp_path):
    (tmp_path / "game.csv").write_text(",C,D\nC,gain,n\nD,2*gain,1 - n\n", encoding="utf-8")
    names = {"define": {"gain": "3/2"}, "environment": {"n": {"start": 0.25, "rate": 0}}}
    names["environment"]["n"]["range"] = [0, 1]
    typed = {"strategies": ["C", "D"], "payoffs": [["gain", "n"], ["2*gain", "1 - n"]]}
    games = typed, {"file": str(tmp_path / "game.csv")}
    expected, found = (popsim.solve({"game": game} | names).summary for game in games)
    assert found["final"] == expected["final"]


def test_a_definition_serves_any_number_and_follows_events():
    overrides = {
        "define": {"many": "100*cost", "fight": "prize/2 - cost"},
        "game.payoffs": [["fight", "prize"], [0, "prize/2"]],
        "size": "many",
        "events": [{"time": 1, "set": {"game.parameters.prize": 8}}],
    }
    scenario = load_scenario("hawk-dove", overrides)
    assert scenario.size == 500
    assert [phase.game.table[0][0] for phase in scenario.phases] == [-2, -1]


def test_a_definition_makes_a_game_in_groups():
    game = {"group_size": 4, "payoffs": {"C": "pot - 1", "D": "pot"}, "parameters": {"r": 3}}
    defined = load_scenario({"game": game, "define": {"pot": "r*count.C/size"}})
    built_in = load_scenario({"game": {"kind": "public-goods", "group_size": 4, "multiplier": 3}})
    assert defined.game.table == built_in.game.table


def test_learners_play_two_roles_with_a_definition():
    payoffs = {"x": "stake*count.u", "y": 0, "u": 0, "v": "count.x"}
    game = {"roles": {"a": ["x", "y"], "b": ["u", "v"]}, "payoffs": payoffs}
    model = popsim.LearningModel({"game": game, "define": {"stake": 2}})
    assert model.spec.game.stage == popsim.Game.of(
        [[2, 0], [0, 0]], [[0, 1], [0, 0]], strategies=["x", "y"], column_strategies=["u", "v"]
    )


DOUBLING = {f"x{k}": f"x{k - 1} + x{k - 1}" for k in range(1, 60)} | {"x0": "share.Audit"}
BAD = [
    (with_table(TABLE[1:]), "no row for (Audit, Comply, Report)"),
    (with_table([*TABLE, TABLE[2]]), "row 9: (Audit, Cheat, Report) is in row 3"),
    (with_table([["Audit", "Cheet", "Report", 0, 0, 0]]), "Did you mean 'Cheat'"),
    (with_table([["Audit", "Cheat", 0, 0]]), "row 1 has 4 cells"),
    (with_table(TABLE) | {"game.roles": None}, "under [game.roles]"),
    ({"game.payoffs": np.zeros((3, 2, 2, 2))}, "Make it (2, 2, 2, 3)"),
    ({"game.payoffs.Wait": None}, "no formula for 'Wait'"),
    ({"game.payoffs.Wait": "other.degree"}, "other.degree has no meaning here"),
    ({"game.roles.Public": ["Audit", "Ignore"]}, "as in 'Audit (Regulator)'"),
    ({"game.roles": {str(k): list("ABC") for k in range(12)}}, "the limit is 50,000"),
    ({"game.group_size": 3}, "no meaning beside game.roles"),
    ({"populations.Frim.size": 5}, "Did you mean 'Firm'"),
    ({"populations.Firm.shares.Audit": 1}, "populations.Firm.shares: there is no strategy"),
    ({"population.counts": {"Audit": 5}}, "Put them under that role"),
    ({"population.shares": {"Cheat": 1}, "populations.Firm.shares": {"Cheat": 0}}, "both set it"),
    ({f"populations.{role}.size": 9 for role in ROLES}, "population.size has no effect"),
    ({"column_population.size": 5}, "Write [populations.Firm]"),
    ({"populations.Firm.alpha": 2, "rule": "wright-fisher"}, "share their generations"),
    ({"populations.Firm.alpha": 2, "dt": 1}, "largest valid value is 0.5"),
    ({"structure": "ring"}, "a network holds one population"),
    ({"define.fnie": 3}, "define.fnie has no effect"),
    ({"define": {"a": "b", "b": "a + time"}}, "define: a needs b needs a"),
    ({"define": {"fine": 1}}, "in game.parameters too"),
    ({"define": {"time": 1}}, "has a meaning already"),
    ({"define": DOUBLING}, "written out, this has more than"),
    ({"define": {"a": "count.Audi"}, "game.payoffs.Wait": "a"}, "define.a: there is no strategy"),
]


@pytest.mark.parametrize(("overrides", "message"), BAD, ids=[message for _, message in BAD])
def test_bad_input_names_the_cause(overrides, message):
    with pytest.raises(ScenarioError) as refusal:
        load_scenario("regulator", overrides)
    assert message in str(refusal.value)
