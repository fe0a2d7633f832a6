"""Using a tab without a browser."""

import io
import tomllib

import pandas as pd

from popsim.app.player import Playback
from popsim.scenario.document import read_document
from popsim.scenario.paths import walk

GAME = "[game]\npayoffs = [[0, 3], [1, 2]]\n"


def opened(source, **overrides):
    return Playback(read_document(source, {k.replace("__", "."): v for k, v in overrides.items()}))


def new_player(source="hawk-dove", **overrides):
    return opened(source, **{"population__size": 100, **overrides})


def controls(player):
    form = player.editor.form
    parts = (part for _, part in walk(form.sections) if isinstance(part, dict))
    return {part["key"]: part for part in parts if part.get("key") in form.handlers}


def refusals(player):
    return {message["at"]: message["text"] for message in player.messages if message["error"]}


def download(player, label):
    content = player.download(label)["content"]
    if label == "Scenario":
        return tomllib.loads(content.decode())
    return pd.read_csv(io.BytesIO(content))
