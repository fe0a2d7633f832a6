"""Tables, folders and the command line."""

import errno
import json
import pickle
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from PIL import Image

import popsim
from popsim import ScenarioError

SMALL = {"population.size": 100, "run.duration": 2, "run.replicates": 2}
AWKWARD = ["=1+1", "NA", "1", "$x_{$", "_é'\"", "'-a", "<b>[red]"]


def test_trajectory_columns():
    table = popsim.run("hawk-dove", SMALL | {"run.record_every": 30}).trajectory
    assert " ".join(table) == "replicate step time population strategy count share ode ode_sd"
    assert table["time"].unique().tolist() == [0, 0.3, 0.6, 0.9, 1.2, 1.5, 1.8, 2]
    assert (table.groupby(["replicate", "step"])["count"].sum() == 100).all()


def test_mean_fitness_of_beetles_falls():
    fitness = popsim.run("beetles").fitness.groupby("time")[["mean_fitness", "ode"]].mean()
    assert fitness.iloc[[0, -1]].to_numpy().ravel() == pytest.approx([4.99, 4.99, 3, 3], abs=0.005)


@pytest.mark.parametrize("tables", ["csv", "parquet"])
def test_a_folder_reads_back_whole(tables, tmp_path):
    payoffs = [[(i * j) % 5 for j in range(7)] for i in range(7)]
    source = {"title": "$\\bad{ <i>", "game": {"strategies": AWKWARD, "payoffs": payoffs}}
    result = popsim.run(source, SMALL | {"run.record_agents": True, "run.record_every": 50})
    loaded = popsim.load(result.save(tmp_path / "out", tables=tables, figures="svg"))
    assert (loaded.summary, loaded.report()) == (result.summary, result.report())
    for name in ("trajectory", "comparison", "fitness", "agents"):
        pd.testing.assert_frame_equal(
            getattr(loaded, name), getattr(result, name), check_exact=True
        )
    legend = [text.get_text().replace("\\$", "$") for text in loaded.plot().legends[0].texts]
    assert legend[:7] == AWKWARD
    if tables == "csv":
        assert '"\'=1+1"' in (tmp_path / "out/trajectory.csv").read_text(encoding="utf-8")


def test_a_result_with_a_users_rule_loads_but_needs_the_rule_to_rerun(tmp_path):
    def cautious(own, other, beta):
        return beta * max(other - own - 1, 0)

    result = popsim.run("hawk-dove", SMALL | {"revision.rule": cautious})
    loaded = popsim.load(result.save(tmp_path))
    assert loaded.summary == result.summary
    with pytest.raises(ScenarioError, match="cautious"):
        popsim.run(loaded.scenario)
    assert popsim.run(tmp_path, {"revision.rule": cautious}).trajectory.equals(loaded.trajectory)


def test_a_result_can_be_pickled():
    result = popsim.run("virus", SMALL)
    assert pickle.loads(pickle.dumps(result)).trajectory.equals(result.trajectory)


def test_run_writes_a_new_folder_each_time(command, tmp_path):
    first = command("run", "hawk-dove", "--set", "population.size=1e3", "--figures", "png,pdf")
    assert "The gap is what theory expects." in first.stdout
    second = command("run", "hawk-dove", "--set", "population.size=1000", "--json")
    folders = sorted((tmp_path / "outputs").iterdir())
    assert len(folders) == 2
    assert json.loads(second.stdout) == json.loads((folders[0] / "summary.json").read_text())
    names = {path.name for path in folders[0].iterdir()}
    assert {"comparison.png", "comparison.pdf", "fitness.png", "trajectory.csv"} <= names


def test_results_are_never_overwritten(command, tmp_path):
    (tmp_path / "mine.txt").write_text("precious")
    refused = command("run", "hawk-dove", "--out", tmp_path)
    assert (refused.returncode, "never overwrites" in refused.stderr) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_bad_input_exits_with_2_and_writes_nothing(command, tmp_path):
    refused = command("run", "hawk-dove", "--set", "revision.beta=1", "--json")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert refused.stderr.startswith("Error: revision.beta")
    assert not any(tmp_path.iterdir())


def test_a_full_disk_leaves_no_result(command, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("popsim.plots.style.save_figure", full)
    failed = command("run", "virus", "--out", "out")
    assert (failed.returncode, "No space left" in failed.stderr) == (1, True)
    assert not any(tmp_path.iterdir())
    with pytest.raises(ScenarioError, match="no complete popsim result"):
        popsim.load("out")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_ends_an_endless_run(tmp_path):
    script = (
        "import popsim, signal; from popsim.cli import main; popsim.run('hawk-dove');"
        "signal.signal(signal.SIGINT, signal.default_int_handler); print(flush=True); main()"
    )
    arguments = [sys.executable, "-c", script, "run", "hawk-dove", "--set", "run.duration=1e9"]
    with subprocess.Popen(arguments, cwd=tmp_path, stdout=-1, stderr=-1, text=True) as process:
        process.stdout.readline()
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read().strip()) == (
            130,
            "Interrupted. Nothing was saved.",
        )
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("arguments", [["--help"], ["list"], ["run", "--help"]])
def test_help_and_list_import_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "popsim", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"mesa", "numba", "matplotlib", "numpy", "pandas"}


def test_a_listed_scenario_can_be_copied_and_run(command, tmp_path):
    assert "rock-paper-scissors" in command("list").stdout
    (tmp_path / "mine.toml").write_text(command("list", "virus").stdout)
    assert json.loads(command("run", "mine.toml", "--json").stdout) == popsim.run("virus").summary


def test_converge_command(command):
    summary = json.loads(
        command("converge", "hawk-dove", "--sizes", "1e3,1e4", "--json", "--out", "c").stdout
    )
    assert summary["slope"] == pytest.approx(-0.5, abs=0.15)
    assert popsim.load("c").table["size"].tolist() == [1_000, 10_000]


def test_animation(command, tmp_path):
    command("run", "nowak-may", "--set", "run.duration=6", "--animation", "--out", "out")
    with Image.open(tmp_path / "out/animation.gif") as animation:
        assert animation.n_frames == 7
    assert (
        popsim.load("out").snapshots["strategy"][-1].sum()
        == popsim.load("out").trajectory["count"].iloc[-1]
    )
