"""Files, pasted tables and links: they open as in a command, and reach nothing on the server."""

import gzip
import zlib
from base64 import urlsafe_b64encode

import networkx as nx
import pytest

import popsim
from popsim.app.draft import Draft
from tests.app.playing import GAME, controls, new_player, opened, refusals
from tests.files.test_game_files import LABELED, workbook

HAWK_DOVE = [[None, "Hawk", "Dove"], ["Hawk", -2, 6.5], ["Dove", 0, 3]]
TRAIT = "[game]\npayoff = 'own.x*other.x'\n[agents.x]\nstart = 1\nrange = [0, 1]\n"


def uploaded(name, content, target="", player=None):
    player = player or new_player()
    player.upload(name, target, content if isinstance(content, bytes) else content.encode())
    return player


def test_tables_workbooks_and_gambit_games(tmp_path):
    paths = [popsim.export(LABELED, tmp_path / name) for name in ("a.CSV", "b.nfg")]
    for path in [*paths, workbook(tmp_path / "c.xlsx", Game=HAWK_DOVE)]:
        assert uploaded(path.name, path.read_bytes()).session.scenario.game.two_player == LABELED


@pytest.mark.parametrize(
    ("content", "start"),
    [(b"1,2\n3,4x", "mine.csv: the cell in row 2, column 2"), (b"PK\3\4\0", "mine.csv is not a")],
)
def test_a_fault_names_the_upload_and_no_path_of_the_server(content, start):
    assert refusals(uploaded("mine.csv", content))["file"].startswith(start)


@pytest.mark.parametrize(
    ("content", "key", "label", "answer", "first_row"),
    [
        (None, "sheet", "Sheet", "Second", [-2, 6.5]),
        (",L,M,R\nT,1,2,3\nB,4,5,6", "zero_sum", "Zero-sum", "yes", [1, 2, 3]),
        ("1,5;2,5\n3,5;4,5", "decimal", "Decimal mark", ",", [1.5, 2.5]),
    ],
)
def test_the_page_asks_how_to_read_an_unclear_file(
    content, key, label, answer, first_row, tmp_path
):
    book = workbook(tmp_path / "two.xlsx", First=[[1, 2], [3, 4]], Second=HAWK_DOVE)
    player = uploaded("mine.csv", content) if content else uploaded(book.name, book.read_bytes())
    assert f"“{label}”" in refusals(player)["file"]
    player.edit(f"file.{key}", answer)
    assert not refusals(player)
    assert player.session.scenario.game.two_player.matrix[0].tolist() == first_row


def test_any_failure_of_an_upload_is_a_message(monkeypatch):
    player = new_player()
    monkeypatch.setattr("popsim.app.uploads.read_text", lambda path: 1 / 0)
    assert "ZeroDivisionError" in refusals(uploaded("a.toml", GAME, player=player))["toolbar"]


def test_a_pasted_table_replaces_the_game_and_keeps_the_rest():
    player = uploaded("pasted.txt", "1\tprize\r\n3\t4\r\n", "game.payoffs")
    assert player.session.scenario.game.matrix.tolist() == [[1, 6], [3, 4]]
    assert player.session.scenario.strategies == ("Hawk", "Dove")
    uploaded("pasted.txt", "\tR\tP\tS\nR\t0\t1\t2\nP\t3\t4\t5\nS\t6\t7\t8", "game.payoffs", player)
    assert not refusals(player)
    assert (player.session.scenario.strategies, player.session.scenario.size) == (tuple("RPS"), 100)


def test_a_network_is_read_again_as_directed_and_travels_in_a_link():
    content = gzip.compress(b"a b 2\nc b 1\nc a 3\nd a 1\n")
    player = uploaded("ties.txt.gz", content, "population", opened("nowak-may"))
    assert "4 nodes and 4 weighted, undirected links" in player.messages[0]["text"]
    player.edit("file.directed", "yes")
    other = new_player()
    other.follow(player.editor.draft.link)
    for each in (player, other):
        assert not refusals(each)
        assert each.session.scenario.network.matrix(0).toarray()[2].tolist() == [3, 1, 0, 0]


def test_the_data_of_nodes_travels_in_a_link():
    graph = nx.path_graph("abc")
    nx.set_node_attributes(graph, {"a": 0.1, "b": 0.2, "c": 0.3}, "wealth")
    player = uploaded("ties.graphml", "\n".join(nx.generate_graphml(graph)))
    player.edit("agents:add", "")
    player.edit("agents.x.start", "node.wealth")
    player.follow(player.editor.draft.link)
    assert player.session.model.engine.attributes.ravel().tolist() == [0.1, 0.2, 0.3]


def test_a_scenario_from_the_command_has_its_files_read_once(tmp_path):
    (tmp_path / "edges.txt").write_text("a b\nb c\n")
    (tmp_path / "mine.toml").write_text(GAME + "[population]\nfile = 'edges.txt'")
    player = opened(tmp_path / "mine.toml")
    (tmp_path / "edges.txt").unlink()
    player.edit("run.seed", "2")
    player.write(player.editor.draft.text.replace('"c"', '"z"'))
    assert player.session.scenario.network.nodes == tuple("abz")


def test_a_python_rule_survives_the_text_and_is_refused_in_another_app():
    def coin(own, other):
        return 0.5

    player, other = new_player(revision__rule=coin, revision__beta=None), new_player()
    player.write(player.editor.draft.text.replace("size = 100", "size = 50"))
    for rule in ("fermi", "coin"):
        player.edit("revision.rule", rule)
    assert (player.session.scenario.revision.rule.name, player.messages) == ("python:coin", [])
    assert controls(player)["population.size"]["value"] == "50"
    other.follow(player.editor.draft.link)
    assert "needs Python's coin" in refusals(other)["toolbar"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GAME + "[population]\nfile = 'EDGES'", "cannot read other files"),
        (GAME + "[population]\nstructure = 'ring'\nimitation.file = 'EDGES'", "cannot read other"),
        (GAME + "[population]\ngraph = 'EDGES'", "is no network"),
        ("[game]\nfile = 'EDGES'", "cannot read other files"),
        ("[game]\ntable = 'EDGES'", "cannot read other files"),
        ("[game]\narrays = 'EDGES'\ndiscount = 0.5", "cannot read other files"),
        (GAME + "[[events]]\ntime = 1\nset = {'game.table' = 'EDGES'}", "cannot read other files"),
        (GAME + "parameters = {n = 1e9}\n[population]\nsize = 'n'", "2,000,000 agents"),
        (GAME + "[column_population]\ncounts = {A = 1e9}", "2,000,000 agents"),
        (GAME + "[population]\nstructure = 'lattice'\nshape = [4e4, 4e4]", "2,000,000 agents"),
        (GAME + "[population]\nstructure = 'ring'\nsize = 1e6\ndegree = 1e4", "links"),
        (
            GAME + "[population]\nstructure = 'ring'\nsize = 1e6\n"
            "imitation = {structure = 'ring', degree = 1e4}",
            "links",
        ),
        (GAME + "[run]\nduration = 1e9", "steps"),
        (GAME + "[[events]]\ntime = 1\ninvaders = {A = 1}\n" * 201, "events"),
        (f"[game]\npayoffs = {[[0] * 33] * 33}", "32 strategies"),
        (
            f"[game]\npayoffs = {[['1+' * 200 + '1'] * 9] * 9}\n"
            + "[[events]]\ntime = 1\nset = {'revision.mutation' = 0}\n" * 99,
            "letters of payoffs",
        ),
        (f"[game]\npayoffs = {[['share.A+' * 50 + '1'] * 9] * 9}", "letters of formulas"),
        (TRAIT + "[population]\nsize = 2e4\n[revision]\nfitness = 'expected'", "games a step"),
        (GAME + "".join(f"[agents.a{k}]\nstart = 0\n" for k in range(17)), "16 attributes"),
        (
            GAME + "".join(f"[environment.a{k}]\nstart = 0\nrate = 0\n" for k in range(17)),
            "16 variables",
        ),
        (
            GAME
            + "[population]\nsize = 2e6\n[agents]\n"
            + "".join(f"{k}.start = 0\n" for k in "abcde"),
            "values of attributes",
        ),
        ("[game", "not valid TOML"),
    ],
    ids=lambda text: text[-20:],
)
@pytest.mark.parametrize("way", ["upload", "link", "text"])
def test_all_that_a_visitor_sends_is_confined(text, cause, way, tmp_path):
    edges = tmp_path / "edges.txt"
    edges.write_text("a b\nb c\n")
    player, text = new_player(), text.replace("EDGES", str(edges))
    session = player.session
    if way == "upload":
        uploaded("mine.toml", text, player=player)
    elif way == "link":
        player.follow(Draft("mine", {}, text).link)
    else:
        player.write(text)
    assert cause in "".join(refusals(player).values())
    assert player.session is session


def test_what_is_too_large_or_cut_off_is_refused():
    player, huge = new_player(), b"mine\n" + b"#" * 10_000_001
    assert "over 2 MB" in refusals(uploaded("a.toml", "#" * 2_000_001))["toolbar"]
    assert "unpacks to over" in refusals(uploaded("a.gz", gzip.compress(huge)))["toolbar"]
    for link in (
        urlsafe_b64encode(zlib.compress(huge)).decode(),
        player.editor.draft.link[:-9],
        "é",
    ):
        player.follow(link)
        assert "cut off, or too large" in refusals(player)["toolbar"]


def test_the_menu_opens_no_path(tmp_path):
    (tmp_path / "private.toml").write_text(GAME)
    player = new_player()
    player.choose(str(tmp_path / "private.toml"))
    assert "no built-in" in refusals(player)["toolbar"]
