"""Results saved by a released popsim open, whole, in this one.

The archives hold small results of every kind, without their figures. Never change one: a new format
gets an archive of its own.
"""

import json
import re
from pathlib import Path
from zipfile import ZipFile

import pytest

import popsim

RELEASED = Path(__file__).parent / "released"
SAVED = [
    (archive, name.partition("/")[0])
    for archive in sorted(RELEASED.glob("*.zip"))
    for name in ZipFile(archive).namelist()
    if name.endswith("/summary.json")
]


@pytest.mark.parametrize(("archive", "name"), SAVED, ids=lambda each: Path(each).stem)
def test_a_released_result_opens(archive, name, tmp_path):
    with ZipFile(archive) as files:
        files.extractall(tmp_path)
    folder = tmp_path / name
    result = popsim.load(folder)
    assert json.loads((folder / "summary.json").read_text()).items() <= result.summary.items()
    for table in folder.glob("*.csv"):
        assert len(getattr(result, table.stem)) == len(table.read_text().splitlines()) - 1
    assert result.scenario.title in result.report()
    assert any(axes.has_data() for axes in result.plot().axes)


@pytest.fixture
def old(tmp_path):
    with ZipFile(RELEASED / "format-1-replays.zip") as files:
        files.extractall(tmp_path)
    return tmp_path


def bold(own, other, beta):
    return beta * max(other - own, 0)


def test_types_that_format_1_reordered_get_their_order_back(old):
    assert (old / "types/scenario.toml").read_text().count("[game.types.Resident]") == 1
    loaded = popsim.load(old / "types")
    assert loaded.scenario.strategies == ("Resident", "Mutant")
    for name, share in loaded.summary["final"].items():
        assert re.search(rf"{name} +{share:.4f}", loaded.report())
    assert popsim.run(old / "types").trajectory["count"].equals(loaded.trajectory["count"])
    for name in ("learners-types", "analysis-types"):
        assert popsim.load(old / name).scenario.game.actions[0] == ("Resident", "Mutant")
    learners = old / "learners-types"
    assert popsim.run(learners).rounds.equals(popsim.load(learners).rounds)


def test_the_ties_that_were_the_default_stay(old):
    replayed = popsim.run(old / "ties")
    assert replayed.scenario.revision.ties == "first"
    assert replayed.summary["final"] == popsim.load(old / "ties").summary["final"]


@pytest.mark.parametrize(
    ("name", "family", "smooth"),
    [("trial", "trial", True), ("pairwise", "pairwise", True), ("rough", "pairwise", False)],
)
def test_a_rule_saved_by_name_alone_replays_once_its_family_is_given(old, name, family, smooth):
    with pytest.raises(popsim.ScenarioError, match=r"popsim.Rule.of\(bold"):
        popsim.run(old / name, {"revision.rule": bold})
    replayed = popsim.run(old / name, {"revision.rule": popsim.Rule.of(bold, family, smooth)})
    rule = replayed.scenario.revision.rule
    assert (rule.family, rule.smooth) == (family, smooth)
    assert replayed.trajectory["count"].equals(popsim.load(old / name).trajectory["count"])


def test_without_the_saved_run_a_rules_family_is_asked_for(old):
    alone = (old / "trial/scenario.toml").rename(old / "alone.toml")
    with pytest.raises(popsim.ScenarioError, match=r"popsim.Rule.of\(bold"):
        popsim.run(alone, {"revision.rule": bold})
    rule = popsim.Rule.of(bold, "trial")
    assert popsim.run(alone, {"revision.rule": rule}).summary["final"]["Hawk"] == 0.26


def test_a_table_of_format_1_that_ends_in_mid_line_is_named(old):
    table = old / "types/trajectory.csv"
    table.write_bytes(table.read_bytes()[:-9])
    with pytest.raises(popsim.ScenarioError, match=r"trajectory\.csv was cut short"):
        popsim.load(old / "types")
