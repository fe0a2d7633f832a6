"""Payoff tables as people save them give the clean file's game, or a message naming the cell."""

import datetime
import re
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

import popsim
from popsim import Game, ScenarioError
from popsim.files.games import read_game_file
from popsim.population.load import load_scenario

PAYOFFS = [[-2, "13/2"], [0, 3]]
LABELED = Game.of(PAYOFFS, strategies=["Hawk", "Dove"])
NFG = """NFG 1 R "title" { "1" "2" } { { "a" "" } { "x" "x" "y" } } ""
{ { "" 1, -1/2 } { "w" 2.5 3 } } 1 2 0 1 2 2"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")

    def read_text(text, suffix=".csv", key="file", **keys):
        (folder / f"game{suffix}").write_bytes(text.encode())
        game = load_scenario({"game": {key: folder / f"game{suffix}", **keys}}).game
        return game.two_player or game

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        ",Hawk,Dove\nHawk,-2,6.5\nDove,0,3\n",
        "Hawk,Dove\n-2,6.5\n0,3",
        "Dove,Hawk,strategy,checked\n6.5,-2,Hawk,yes\n3,0,Dove,",
        "Hawk,-2,6.5\nDove,0,3",
        ",Hawk,Dove\nHawk,-2,6.5\nDove,0,3\nNotes,,",
        "Hawk,Dove\n-2,6.5\n0,3\n,\nSource,Smith",
        '"Hawk","Dove"\n"Hawk",-2,6.5\n"Dove",0,3',
        "\ufeffsep=;\r\nstrategy;Hawk;Dove\r\nHawk;-2;6,5\r\nDove;0;3\r\n",
        "\tHawk\tDove\nHawk\t−2\t13/2\nDove\t0\t3\n",
        "Payoffs, 2026;;\n;;\n;Dove;HAWK;\nHawk;6½;–2;\n\nDove;300%;0,00;\nSource: lecture 3;;\n",
        ',,Player 2,\n,,Hawk,Dove\nPlayer 1,Hawk,"-2, -2","6.5, 0"\n,Dove,"0, 6.5","3, 3"',
        ",Dove,Hawk\nHawk,(6.5, 0),(-2,-2)\nDove,(3, 3),(0,6.5)",
        ";Hawk;Dove\nHawk;-2, -2;6,5, 0\nDove;0, 6,5;3, 3",
        ";Hawk;Dove\nHawk;-2,-2;6.5,0\nDove;0,6.5;3,3",
        "     Hawk  Dove\nHawk  -2   6.5\nDove   0   3\n",
        "# Payoffs, 2026\nHawk,Dove\n-2,6.5\n0,3\nSource: Smith, 1982",
        "Payoffs, 2026\n,Hawk,Dove,note\nHawk,-2,6.5,see page 3\nDove,0,3,",
        "me,you,payoff\nHawk,Hawk,-2\nHawk,Dove,6.5\nDove,Dove,3\nDove,Hawk,0",
        "Hawk;Hawk;-2;-2\nHawk;Dove;6,5;0\nDove;Hawk;0;6,5\nDove;Dove;3;3",
        ",A,B,u_B,u_A\n0,Hawk,Hawk,-2,-2\n1,Hawk,Dove,0,6.5\n2,Dove,Hawk,6.5,0\n3,Dove,Dove,3,3",
        "| | Hawk | Dove |\n|---|---|---|\n| Hawk | -2 | 6.5 |\n| Dove | 0 | 3 |",
    ],
)
def test_tables_as_people_save_them(read, text):
    assert read(text) == LABELED


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("-2,6.5\n0,3", "AB"),
        ("A title\n-2;6,5\n0;3", "AB"),
        ("# Payoffs\n-2 6.5\n0 3", "AB"),
        ("A,B,Payoff\n1,1,-2\n1,2,6.5\n2,1,0\n2,2,3", "12"),
        ("Version;3;\nExported:;2026-01-02;\n;1;2\n1;-2;6,5\n2;0;3\nNotes", "12"),
        ("0,1\n-2,6.5\n0,3", "01"),
        (",2,1\n1,6.5,-2\n2,3,0", "12"),
        ("name,NA,1\nNA,-2,6.5\n1,0,3", ["NA", "1"]),
        (",,Player 2,\n,,1,2\nPlayer 1,1,-2,6.5\n,2,0,3", "12"),
        ("NA,1\n-2,6.5\n0,3", ["NA", "1"]),
    ],
)
def test_no_labels_and_labels_that_look_like_data(read, text, names):
    assert read(text) == Game.of(PAYOFFS, strategies=list(names))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3,3;0,5\n5,0;1,1", "row 1, column 1 ('3,3') could be one number or a pair"),
        ("3/3,1/4\n4/1,2/2", "could be one number or a pair"),
        ('"1,000",2\n3,4', "row 1, column 1 ('1,000') could be 1000"),
        ("1;2\n3;4.000", "row 2, column 2 ('4.000') could be 4000"),
        ("1,(2)\n3,4", "could be negative"),
        (",A,B\nA,1,2\nB,,4", "row 3, column 2 is empty"),
        (",A,B\nA,1,2\nB,,", "row 3, column 2 is empty"),
        (",A,B\nA,1,03-Jan\nB,3,4", "is a date"),
        ("x,2\n3,4", "row"),
        ("1,2\n3,4²", "row 2, column 2 ('4²') is no payoff"),
        (",A,B\nA,1,2\nC,3,4", "are not the same strategies"),
        (",A,B\nA,(1, 1),(2, 0)\nB,3,(4, 4)", "row 3, column 2 ('3') differs"),
        ("1,2\n3,1e999", "finite"),
        (",A,B,C\nA,1,2,?\nB,4,5,?\nC,?,?,?", "row 2, column 4 ('?') is no payoff"),
        ("A,1,2,?\nB,4,5,?\nC,?,?,?", "row 1, column 4 ('?') is no payoff"),
        ("1,2,NA\n4,5,NA\nNA,NA,NA", "row 1, column 3 ('NA') is no payoff"),
        (",A,B,C\nA,1,,\nB,4,5,6\nC,7,8,9", "row 2, column 3 is empty"),
        (",A,B,C\nA,1,2,\nB,4,5,\nC,,,", "row 2, column 4 is empty"),
        ("1,2,3\n4,5,6\n7,,", "row 3, column 2 is empty"),
        ("A,B,u_A,u_B\nC,C,3,3\nC,D,0,5\nD,D,1,1", "no row for (D, C)"),
        ("C,C,3\nC,D,0\nD,C,5\nD,D,1\nD,D,2", "row 5: (D, D) is in row 4 already"),
        (",H,D,Total\nH,-2,6,4\nD,0,3,3\nTotal,-2,9,7", "'Total' sums up"),
        (",A,B,C\nA,3,1,x\nB,5,1,y\nC,x,y,z", "row 2, column 4 ('x') is no payoff"),
        (",A,B,C\nA,x,y,z\nB,5,1,2\nC,1,2,3", "row 2, column 2 ('x') is no payoff"),
        (",L,R\nL,3/2,1/1\nR,1/1,2/3", "could be one number or a pair"),
        ("1.000\t2.000\n500\t1.500", "could be 1000"),
        ("[3,0]\n[5,1]", "could be a row of payoffs"),
        ("", "no payoffs"),
        ("1," * 4_000_000, "too large"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_unclear_is_refused(read, text, message):
    with pytest.raises(ScenarioError) as refusal:
        read(text)
    assert message in str(refusal.value)


PIVOT = "r,C,D,All\nC,3,0,1.5\nD,5,1,3\nAll,4,0.5,2.25"
PAIRS = "1,1,3,3\n1,2,0,5\n2,1,5,0\n2,2,1,1"
DILEMMA = ((3, 0), (5, 1))


@pytest.mark.parametrize(
    ("text", "key", "answer", "payoffs"),
    [
        (PIVOT, "totals", True, DILEMMA),
        (PIVOT, "totals", False, ((3, 0, 1.5), (5, 1, 3), (4, 0.5, 2.25))),
        (";C;D;Summe\nC;3;0;3\nD;5;1;6\nSumme;8;1;9", "totals", True, DILEMMA),
        (",C,D,Row total\nC,3,0,3\nD,5,1,6", "totals", True, DILEMMA),
        (PAIRS, "layout", "pairs", DILEMMA),
        ("A,B,Payoff_A,Payoff_B\n" + PAIRS, "layout", "pairs", DILEMMA),
        (",C,D,Zusammen\nC,3,0,3\nD,5,1,6", "totals", True, DILEMMA),
        (PAIRS, "layout", "bare", ((1, 1, 3, 3), (1, 2, 0, 5), (2, 1, 5, 0), (2, 2, 1, 1))),
        ("Axelrod, chapter one\n3,0\n5,1", "layout", "bare", DILEMMA),
        ("Payoffs, 2026\n3,0\n5,1", "layout", "bare", DILEMMA),
        ("Payoff matrix\n3 0\n5 1", "layout", "bare", DILEMMA),
        (";A;B\nA;0,25;0,75\nB;0,5;0,1", "decimal", ",", ((0.25, 0.75), (0.5, 0.1))),
        ("3,3;0,5\n5,0;1,1", "decimal", ".", DILEMMA),
        ("1;2\n3;4.000", "decimal", ",", ((1, 2), (3, 4000))),
    ],
)
def test_a_key_answers_each_question(read, text, key, answer, payoffs):
    with pytest.raises(ScenarioError, match=rf"game\.{key}"):
        read(text)
    assert read(text, **{key: answer}).payoffs == payoffs


@pytest.mark.parametrize(
    "keys", [{"layout": "wide"}, {"layout": "pairs"}, {"sheet": "A"}, {"totals": True}]
)
def test_no_reading_key_is_ignored(read, keys):
    with pytest.raises(ScenarioError, match=rf"game\.{next(iter(keys))}"):
        read("3,0\n5,1", **keys)


def test_a_strategy_may_sound_like_a_sum(read):
    assert read(",C,D,Assume\nC,3,0,7\nD,5,1,2\nAssume,8,1,0").strategies[2] == "Assume"


def test_the_source_names_what_was_read_and_passed_over(tmp_path):
    (tmp_path / "a.csv").write_text("Lecture 3\n,C,D\nC,3,0,nice\nD,5,1\n\nSource: us")
    assert read_game_file(tmp_path / "a.csv", {})["source"] == (
        "a.csv: rows 3 to 4 and columns 2 to 3, named by row 2 and column 1 (layout named); "
        "passed over column 4, row 1 ('Lecture 3'), row 6 ('Source: us')"
    )


def test_thousands_are_read_where_other_cells_show_the_decimal_mark(read):
    assert read('"1,000",2.5\n"1,234,567",4').payoffs == ((1000, 2.5), (1234567, 4))
    assert read("1.000;2,5\n1,234;1 000,5").payoffs == ((1000, 2.5), (1.234, 1000.5))
    assert read("1,00;0,65\n1,99;0,83").payoffs == ((1, 0.65), (1.99, 0.83))


def test_asymmetric_tables(read):
    game = read(",L,M,R\nT,(1, 8),(0, 0),(2, 1)\nB,(3, 4),(5, 6),(7, 9)")
    assert game == Game.of(
        [[1, 0, 2], [3, 5, 7]], [[8, 0, 1], [4, 6, 9]], strategies="TB", column_strategies="LMR"
    )
    assert read("L;M;R\n1, 8;0, 0;2, 1\n3, 4;5, 6;7, 9").payoffs == game.payoffs
    assert read(",L,R\nT,4,1\nB,1,2", zero_sum=True).column_payoffs == ((-4, -1), (-1, -2))


def test_zero_sum_tables_of_any_shape(read):
    numbered = "Strategy,L,R\n10,3,0\n20,5,1"
    assert read(numbered, zero_sum=True, layout="named").strategies == ("10", "20")
    assert read("Row,1,2,3\n1,3,0,1\n2,5,1,2", zero_sum=True).payoffs == ((3, 0, 1), (5, 1, 2))
    assert read(",0,1,2\n0,3,0,1\n1,5,1,2", zero_sum=True).payoffs == ((3, 0, 1), (5, 1, 2))
    for text, message in [
        (numbered, r"row 1 could be .* game\.layout"),
        ("Troops,0,1,2\nN,3,0,1\nS,5,1,2", r"row 1 could be .* game\.layout"),
        ("0,1,2\n3,0,1\n5,1,2", r"row 1 could be .* game\.layout"),
        (",L,R\nT,1,2\nM,3,4\nB,,", "row 4, column 2 is empty"),
        ("1,5,2\n2,0,7\n3,1,1", "could be the start"),
        (",L,R\nT,?,?\nM,3,4\nB,5,6", "row 2, column 2"),
        (",a,b,c\nx,1,2,v\ny,3,4,-v", "is no payoff"),
        ("(1, 1),(0, 2)\n(2, 0),(3, 3)", r"Remove game\.zero_sum"),
    ]:
        with pytest.raises(ScenarioError, match=message):
            read(text, zero_sum=True)


def test_a_scenario_orders_the_strategies_and_sets_the_parameters(read):
    text = ",Dove,Hawk\nDove,v/2,0\nHawk,v + 0.5,v/2 - c"
    assert read(text, strategies=["Hawk", "Dove"], parameters={"v": 6, "c": 5}) == LABELED


@pytest.mark.parametrize(
    "text",
    [
        "n_C,n_D,u_C,u_D\n3,0,2,0\n2,1,1,2\n1,2,-0.5,1\n0,3,0,0",
        "payoff (C),count (C),payoff (D),count (D)\n2,3,,0\n1,2,2,1\n-0.5,1,1,2\n-,0,0,3",
        "Groups of 3\n\nC count;D count;D payoff;C payoff\n0;3;0;\n1;2;1;-0,5\n2;1;2;1\n3;0;NA;2",
    ],
)
@pytest.mark.parametrize("key", ["file", "table"])
def test_heuristic_payoff_tables(read, text, key):
    game = read(text, key=key)
    assert (game.strategies, game.table) == (("C", "D"), ((2, 1, -0.5), (2, 1, 0)))


def workbook(path, **sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_workbooks(tmp_path):
    rows = [
        ["Hawks and doves"],
        [],
        [None, None, "Hawk", "Dove"],
        [None, "Hawk", -2, 6.5],
        [None, "Dove", "0", 3],
    ]
    assert (
        load_scenario(workbook(tmp_path / "a.xlsx", Notes=[["see", 1]], Game=rows)).game.two_player
        == LABELED
    )
    both = workbook(tmp_path / "b.xlsx", Old=[[1, 2], [3, 4]], New=rows)
    with pytest.raises(ScenarioError, match=r"game\.sheet to one of: Old, New"):
        load_scenario(both)
    assert load_scenario(both, {"game.sheet": "New"}).game.two_player == LABELED
    dated = workbook(tmp_path / "c.xlsx", Game=[[1, 2], [3, datetime.date(2026, 1, 3)]])
    with pytest.raises(ScenarioError, match=r"row 2, column 2 .* is a date"):
        load_scenario(dated)


def test_formulas_need_their_saved_values(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Game=[[1, 2, "=A1"], [3, 4, "=A2"], ["=A1"] * 3])
    with pytest.raises(ScenarioError, match=r"row 1, column 3 \('=A1'\) is a formula"):
        load_scenario(path)
    with ZipFile(path) as unsaved, ZipFile(tmp_path / "b.xlsx", "w") as saved:
        for name in unsaved.namelist():
            saved.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>7</v>", unsaved.read(name)))
    assert load_scenario(tmp_path / "b.xlsx").game.table == ((1, 2, 7), (3, 4, 7), (7, 7, 7))


@pytest.mark.parametrize("suffix", [".xls", ".ods"])
def test_other_workbooks_are_refused_as_such(tmp_path, suffix):
    (tmp_path / f"a{suffix}").write_bytes(b"\xd0\xcf\x11\xe0\x00")
    with pytest.raises(ScenarioError, match=r"Save it as \.xlsx"):
        load_scenario(tmp_path / f"a{suffix}")


def test_the_content_tells_text_from_a_workbook(read, tmp_path):
    assert read("\tHawk\tDove\r\nHawk\t-2\t6.5\r\nDove\t0\t3\r\n", ".xls") == LABELED
    rows = [["Hawk", "Dove"], [-2, "6,5"], [0, 1.234]]
    game = load_scenario(workbook(tmp_path / "a.xls", Game=rows)).game.two_player
    assert game.payoffs == ((-2, 6.5), (0, 1.234))


def test_a_huge_or_damaged_workbook_is_refused(tmp_path):
    with ZipFile(tmp_path / "huge.xlsx", "w", ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(70_000_000))
    with ZipFile(tmp_path / "other.xlsx", "w") as archive:
        archive.writestr("game.csv", "1,2")
    for name, message in (("huge", "too large"), ("other", "cannot read it as a workbook")):
        with pytest.raises(ScenarioError, match=message):
            load_scenario(tmp_path / f"{name}.xlsx")


def test_gambit_games(read):
    game = read(NFG, ".nfg")
    assert (game.strategies, game.column_strategies) == (("a", "2"), ("x (1)", "x (2)", "y"))
    assert game.payoffs == ((1, 0, 2.5), (2.5, 1, 2.5))
    assert game.column_payoffs == ((-0.5, 0, 3), (3, -0.5, 3))
    flat = read('NFG 1 D "" { "" "" } { 2 2 } -2 -2 0 6.5 6.5 0 3 3', ".nfg")
    assert flat == Game.of(PAYOFFS, strategies="12")
    clashing = read('NFG 1 D "" { "" "" } { { "2" "" } { "x" } } 1 2 3 4', ".game")
    assert clashing.strategies == ("2 (1)", "2 (2)")
    for text, message in [
        ('NFG 1 R "" { "" "" "" } { 1 1 } 0 0 0', "3 players"),
        ("{" * 10**6, "stray"),
    ]:
        with pytest.raises(ScenarioError, match=message):
            read(text, ".nfg")


names = st.lists(
    st.sampled_from(
        ["=1+1", "NA", "1", "2", "0.5", "é", "鷹", "a, b", 'say "x"', "-x", "'q", "(1", "a;b", "\\"]
    ),
    min_size=2,
    max_size=3,
    unique=True,
)
payoff = st.fractions(-99, 99, max_denominator=8) | st.sampled_from([1.234, 1e-9, 1000])


@settings(max_examples=150)
@given(st.data(), names, st.none() | names, st.sampled_from([".csv", ".nfg"]))
def test_a_written_game_reads_back(tmp_path_factory, data, rows, columns, suffix):
    matrix = st.tuples(*[st.tuples(*[payoff] * len(columns or rows))] * len(rows))
    other = data.draw(matrix) if columns else None
    game = Game.of(data.draw(matrix), other, strategies=rows, column_strategies=columns)
    path = popsim.export(game, tmp_path_factory.mktemp("out") / f"game{suffix}")
    assert by_name(load_scenario(path).game.two_player) == by_name(game)


@settings(max_examples=400)
@given(st.data(), st.integers(2, 4), st.integers(2, 4), st.sampled_from(",;\t"), st.booleans())
def test_a_table_of_small_numbers_is_never_misread(read, data, height, width, separator, zero_sum):
    """Labels that are numbers, or none at all, beside payoffs that look just like them."""
    width = width if zero_sum else height
    payoffs = data.draw(st.tuples(*[st.tuples(*[st.integers(0, 3)] * width)] * height))
    names = data.draw(st.sampled_from(["0123", "1234", "ABCD"]))
    rows = [list(row) for row in payoffs]
    if data.draw(st.booleans()):
        rows = [
            ["", *names[:width]],
            *([name, *row] for name, row in zip(names, rows, strict=False)),
        ]
    text = data.draw(st.sampled_from(["", "A title\n\n"]))
    text += "\n".join(separator.join(map(str, row)) for row in rows)
    try:
        found = read(text, zero_sum=zero_sum).payoffs
    except ScenarioError as refusal:
        found = payoffs if "could be" in str(refusal) else refusal
    assert found == payoffs


def by_name(game):
    game = game.with_two_roles()
    return {
        (row, column): (game.exact_matrix[i][j], game.swapped().exact_matrix[j][i])
        for i, row in enumerate(game.strategies)
        for j, column in enumerate(game.column_strategies)
    }


def test_export_command_and_a_group_game(command):
    assert command("export", "public-goods", "groups.csv").returncode == 0
    assert load_scenario("groups.csv").game.table[1][1] == 1.8
    assert "never overwrites" in command("export", "virus", "groups.csv").stderr


pieces = st.sampled_from(
    [*',;\t"\n(){}/.-−%e ', "0", "1", "25", "A", "\x00", "½", '{ "a" }', "1,2\n"]
)


@settings(max_examples=600)
@given(st.sampled_from([",A,B\nA,1,2\nB,3,4", "2,0,1,0\n1,1,2,3\n0,2,0,4", NFG]), st.data())
def test_a_damaged_file_gives_a_game_or_a_message(read, clean, data):
    start, length = data.draw(st.integers(0, len(clean))), data.draw(st.integers(0, 30))
    text = (
        clean[:start] + "".join(data.draw(st.lists(pieces, max_size=8))) + clean[start + length :]
    )
    try:
        outcome = read(text, ".nfg" if clean is NFG else ".csv").strategies
    except ScenarioError as refusal:
        outcome = str(refusal)
    assert outcome
