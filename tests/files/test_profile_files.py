"""Games of any number of roles, from tables of profiles and from Gambit."""

from itertools import cycle, islice, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

import popsim
from popsim import ScenarioError
from popsim.files.games import read_game_file
from popsim.population.load import load_scenario
from tests.files.test_game_files import payoff

ROLES = {"Regulator": ["Audit", "Wait"], "Firm": ["Comply", "Cheat"], "Public": ["Report", "Nod"]}
# No two payoffs are alike, so that any slip of a row or a column shows.
TABLE = [[*names, k, -10.5 - k, 20 + k] for k, names in enumerate(product(*ROLES.values()))]
HEADING = "Regulator,Firm,Public,Regulator payoff,Firm payoff,Public payoff"
PLAIN = "{0},{1},{2},{3},{4},{5}"


def lines(heading=HEADING, row=PLAIN, table=TABLE):
    return "\n".join([heading, *(row.format(*cells, k=k) for k, cells in enumerate(table, 1))])


def merged(table):
    """A strategy stands only in the first of the rows that it spans."""
    return [
        [row[0] if k % 4 == 0 else "", row[1] if k % 2 == 0 else "", *row[2:]]
        for k, row in enumerate(table)
    ]


@pytest.fixture
def read(tmp_path):
    def read_text(text, suffix=".csv", as_table=False, **given):
        (tmp_path / f"game{suffix}").write_text(text, encoding="utf-8")
        return read_game_file(tmp_path / f"game{suffix}", given, as_table)

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        lines(),
        lines(table=merged(TABLE)),
        "Table 2. Payoffs of the three parties\n\n" + lines() + "\nSource: our own",
        lines("Strategies,,,Payoffs,,\nRegulator,Firm,Public,Regulator,Firm,Public"),
        lines("No.," + HEADING, "{k}," + PLAIN),
        lines("Case," + HEADING, "E{k}," + PLAIN, merged(TABLE)),
        lines("," + HEADING, "({k})," + PLAIN),
        lines(HEADING + ",Remark", PLAIN + ",see the text"),
        lines(
            "Regulator,Firm,Public,Public's payoff,Regulator's payoff,Firm's payoff",
            "{0},{1},{2},{5},{3},{4}",
        ),
        lines("Regulator,Firm,Public,u_F,u_P,u_R", "{0},{1},{2},{4},{5},{3}"),
        lines("Regulator,Firm,Public,UF,UP,UReg", "{0},{1},{2},{4},{5},{3}"),
        lines("Regulator,Firm,Public,u3,u2,u1", "{0},{1},{2},{5},{4},{3}"),
        lines("u_P,u_F,u_R,Regulator,Firm,Public", "{5},{4},{3},{0},{1},{2}"),
        lines("Regulator,Firm,Public,first,second,third"),
        lines("Regulator,gets,Firm,gets,Public,gets", "{0},{3},{1},{4},{2},{5}"),
        lines("Regulator,Firm,Public,Payoffs", "{0},{1},{2},({3}, {4}, {5})"),
        lines("Profile;Regulator;Firm;Public", "({0}, {1}, {2});{3};{4};{5}"),
        lines("(Regulator, Firm, Public)\tPayoffs", "{{{0},{1},{2}}}\t{3}, {4}, {5}"),
        lines().replace(",", ";").replace(".", ",").replace("-", "−"),
    ],
)
@pytest.mark.parametrize("as_table", [False, True])
def test_profiles_as_papers_print_them(read, text, as_table):
    found = read(text, as_table=as_table)
    assert (found["roles"], found["table"]) == (ROLES, TABLE)


def test_merged_cells_of_a_workbook(tmp_path):
    book = Workbook()
    for row in [["Table 2"], HEADING.split(","), *TABLE]:
        book.active.append(row)
    for cells in ("A1:F1", "A3:A6", "A7:A10", "B3:B4", "B5:B6", "B7:B8", "B9:B10"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    found = read_game_file(tmp_path / "a.xlsx", {})
    assert (found["roles"], found["table"]) == (ROLES, TABLE)


def test_the_source_says_whose_payoff_is_whose(read):
    assert read(lines("No,Regulator,Firm,Public,u_F,u_P,u_R", "{k}," + PLAIN))["source"] == (
        "game.csv: rows 2 to 9 and columns 2 to 7, named by row 1 and column 1 (layout profiles); "
        "passed over nothing; Regulator earns column 7 (u_R), Firm earns column 5 (u_F), "
        "Public earns column 6 (u_P)"
    )


def test_a_slip_of_letter_case_is_no_new_strategy(read):
    assert read(lines().replace("Audit", "AUDIT", 1))["table"] == TABLE
    by_case = [[{"Wait": "audit"}.get(cell, cell) for cell in row] for row in TABLE]
    assert read(lines(table=by_case))["table"] == by_case


SWAPPED = "{0},{1},{2},{4},{3},{5}"


@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("Regulator,Firm,Public,Payoffs,,\n,,,Firm,Regulator,Public", SWAPPED),
        ("Regulator,Firm,Public,Firms,Regulators,Publics", SWAPPED),
        ("Regulator,Firm,Public,FirmPayoff,RegulatorPayoff,PublicPayoff", SWAPPED),
        ("政府,企业,公众,企业收益,政府收益,公众收益", SWAPPED),
        ("Власть,Фирма,Народ,Выигрыш фирмы,Выигрыш власти,Выигрыш народа", SWAPPED),
        (
            'Regulator,Firm,Public,"Payoffs (Firm, Regulator, Public)"',
            '{0},{1},{2},"({4},{3},{5})"',
        ),
    ],
)
def test_headings_that_name_the_roles_in_another_order(read, heading, row):
    found = read(lines(heading, row))
    assert list(found["roles"]) == heading.split(",")[:3]
    assert found["table"] == TABLE
    assert "passed over nothing" in found["source"]


@pytest.mark.parametrize("heading", ["", "Player 1,Player 2,Player 3,u1,u2,u3"])
def test_strategies_that_are_numbers(read, heading):
    table = [[*names, k, 1, 2] for k, names in enumerate(product("12", "12", "12"))]
    found = read(lines(heading, table=table))
    assert list(found["roles"]) == ["Player 1", "Player 2", "Player 3"]
    assert found["table"] == table
    with pytest.raises(ScenarioError, match=r"no row for \(2, 2, 2\)"):
        read(lines(heading, table=table[:-1]))


@pytest.mark.parametrize("parameters", [{}, {"cost": 1, "C": 2, "R": 3}])
def test_payoffs_are_formulas_and_names_stay_names(read, parameters):
    roles = {"A": ["High cost", "Low cost"], "B": ["C", "D"], "Z": ["Help", "Non-cooperation"]}
    typed = [
        "R − cost",
        "max(R, pot)",
        "2×share.C",
        "R",
        "'-cost",
        "0",
        "+".join(["cost"] * 60),
        "pot",
    ]
    meant = ["R - cost", "max(R, pot)", "2*share.C", "R", "-cost", 0, *typed[6:]]

    def table(payoffs):
        profiles = enumerate(product(*roles.values()))
        return [[*names, *(payoffs * 2)[k : k + 3]] for k, names in profiles]

    assert read(lines("", table=table(typed)), parameters=parameters)["table"] == table(meant)
    found = read(lines("A,B,Z,u_A,u_B,u_Z", table=table(typed)), parameters=parameters)
    assert (found["roles"], found["table"]) == (roles, table(meant))


def changed(row, column, cell):
    table = [list(cells) for cells in TABLE]
    table[row][column] = cell
    return lines("A title\n" + HEADING, table=table)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (changed(5, 2, "Report"), "row 8: (Wait, Comply, Report) is in row 7 already"),
        (lines(table=TABLE[:-1]), "no row for (Wait, Cheat, Nod)"),
        (changed(5, 1, "Comlpy"), "Add one. Only row 8 has 'Comlpy'"),
        (changed(0, 1, ""), "row 3 needs a strategy for each role"),
        (changed(2, 4, ""), "row 5, column 5 is empty"),
        (changed(0, 3, ""), "row 3, column 4 is empty"),
        (changed(7, 5, ""), "row 10, column 6 is empty"),
        (changed(2, 4, "NA"), "row 5, column 5 ('NA') is no payoff"),
        (changed(2, 4, "2R"), "row 5, column 5 ('2R'): cannot read this. Write *"),
        (changed(2, 4, "03-Jan"), "is a date"),
        (changed(2, 4, "(1, 2)"), "is a pair"),
        (lines(HEADING + ",Sum", PLAIN + ",{3}"), "3 columns of strategies, and 4 others"),
        (lines("No,A,B,C,u_A,u_B", "{k},{0},{1},{2},{3},{4}"), "and 2 others"),
        (lines("A,B,C,Payoff", "{0},{1},{2},{3}"), "needs a payoff for each role"),
        (lines("Regulator,Firm,Public,Firm,State,People"), "do not show whose payoff is whose"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_is_refused_with_its_place(read, text, message):
    with pytest.raises(ScenarioError) as refusal:
        read(text)
    assert message in str(refusal.value)


def test_a_scenario_orders_and_checks_the_names(read):
    roles = {
        "firm": ["Cheat", "comply"],
        "Public": ["Report", "Nod"],
        "Regulator": ["Audit", "Wait"],
    }
    for text in (lines(), lines(HEADING.replace(",", "'s move,", 3))):
        found = read(text, roles=roles)
        assert found["roles"] == roles
        assert found["table"][1] == ["Cheat", "Report", "Wait", -16.5, 26, 6]
    assert read(lines(""), roles=ROLES)["table"] == TABLE
    with pytest.raises(ScenarioError, match="its roles are Regulator, Firm, Public"):
        read(lines(), roles={"State": ["Audit", "Wait"], "Firm": [], "Public": []})
    with pytest.raises(ScenarioError, match=r"Comply, Cheat\. Make game\.roles\.Firm match"):
        read(lines(), roles=ROLES | {"Firm": ["Comply", "Lie"]})


def test_two_players_have_roles_if_the_scenario_names_them(read):
    text = "Ann,Bo,Bo gets,Ann gets\nT,L,1,2\n,R,3,4\nB,L,5,6\n,R,7,8"
    assert read(text)["payoffs"] == [[2, 4], [6, 8]]
    roles = {"Bo": ["L", "R"], "Ann": ["T", "B"]}
    assert read(text, roles=roles)["table"][1] == ["L", "B", 5, 6]
    assert read(text, as_table=True)["table"][1] == ["T", "R", 4, 3]
    bimatrix = ",T,B\nR,(3, 4),(7, 8)\nL,(1, 2),(5, 6)"
    assert read(bimatrix, roles=roles)["table"] == read(text, roles=roles)["table"]


@pytest.mark.parametrize(
    "body",
    [
        " ".join(f"{k} {k + 20} -{k}" for k in range(1, 13)),
        "{" + " ".join(f'{{ "" {k}, {k + 20}, -{k} }}' for k in range(12, 0, -1)) + "} "
        "12 11 10 9 8 7 6 5 4 3 2 1",
    ],
)
def test_gambit_games_of_three(read, body):
    found = read('NFG 1 R "" { "Ann" "" "Cy" } { { "a" "b" } 3 { "x" "y" } } ' + body, ".nfg")
    assert found["roles"] == {"Ann": ["a", "b"], "Player 2": ["1", "2", "3"], "Cy": ["x", "y"]}
    # The first player's strategy changes fastest.
    for row in (["b", "1", "x", 2, 22, -2], ["a", "2", "x", 3, 23, -3], ["a", "1", "y", 7, 27, -7]):
        assert row in found["table"]


def test_too_many_profiles_are_refused_before_the_payoffs_are_read(read):
    with pytest.raises(ScenarioError, match="125,000 profiles"):
        read('NFG 1 R "" { "" "" "" } { 50 50 50 } } no payoffs', ".nfg")
    long = lines(
        table=[
            [f"a{k % 40}", f"b{k // 40 % 40}", f"c{k // 1600}", 1, 2, "?"] for k in range(64_000)
        ]
    )
    with pytest.raises(ScenarioError, match="too many rows"):
        read(long)


def test_a_scenario_reaches_a_file_in_three_ways(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(lines(row="{0},{1},{2},{3}*fine,{4} + bonus,{5}"))
    rows = [[*row[:3], 2 * row[3], row[4] + 3, row[5]] for row in TABLE]
    meant = load_scenario({"game": {"roles": ROLES, "table": rows}}).game
    names = {"game.parameters": {"fine": 2}, "define": {"bonus": "fine + 1"}}
    for source in (path, {"game": {"file": path}}, {"game": {"table": path, "roles": ROLES}}):
        assert load_scenario(source, names).game == meant
    with pytest.raises(ScenarioError, match="no parameter 'fine'"):
        load_scenario(path)


NAMES = ["=1+1", "NA", "1", "2", "0.5", "é", "a, b", 'say "x"', "-x", "'q", "(1", "a;b", "a-b", "A"]


def distinct_names(fewest, most):
    return st.lists(st.sampled_from(NAMES), min_size=fewest, max_size=most, unique=True)


@settings(max_examples=60)
@given(st.data(), distinct_names(3, 4), st.sampled_from([".csv", ".nfg"]))
def test_a_written_game_of_roles_reads_back(tmp_path_factory, data, names, suffix):
    roles = {name: data.draw(distinct_names(1, 3)) for name in names}
    payoffs = cycle(data.draw(st.lists(payoff, min_size=7, max_size=7)))
    table = [[*profile, *islice(payoffs, len(roles))] for profile in product(*roles.values())]
    scenario = {"game": {"roles": roles, "table": table}}
    path = popsim.export(scenario, tmp_path_factory.mktemp("out") / f"game{suffix}")
    assert load_scenario(path).game == load_scenario(scenario).game


@pytest.mark.parametrize("suffix", [".csv", ".nfg"])
def test_two_written_roles_read_back(tmp_path, suffix):
    roles = {"Ann": ["T", "B"], "Bo": ["L", "M", "R"]}
    table = [[*names, k, 9 - k] for k, names in enumerate(product(*roles.values()))]
    scenario = {"game": {"roles": roles, "table": table}}
    path, meant = popsim.export(scenario, tmp_path / f"a{suffix}"), load_scenario(scenario).game
    assert load_scenario(path).game.two_player == meant.two_player
    assert load_scenario({"game": {"file": path, "roles": roles}}).game == meant
