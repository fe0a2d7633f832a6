"""A mixed population's thresholds settle an event only as the rule itself would."""

import numpy as np
import pytest

from popsim.families.base.evaluation import Players, values_of
from popsim.population.engine.setup import Setup
from popsim.population.load import load_scenario
from popsim.rules.catalog import RULES

RISING = [name for name, rule in RULES.items() if rule.rises_with_gap]


def parts_of(**keys):
    keys = {"schedule": "asynchronous", "fitness": "expected", "dt": 1} | keys
    return Setup(load_scenario("hawk-dove", keys)).parts(0)


@pytest.mark.parametrize(
    "keys",
    [{"rule": name} for name in RISING]
    + [{"rule": "fermi", "selection": strength} for strength in (1e-3, 1e3)],
    ids=str,
)
def test_they_agree_with_the_rule(keys):
    parts, rng = parts_of(**keys), np.random.default_rng(1)
    thresholds = parts.schedule.new(parts).thresholds
    gaps = rng.uniform(-8, 8, 20_000) * 10.0 ** rng.integers(-4, 1, 20_000)
    drawn = rng.random(len(gaps))
    copies = drawn < values_of(parts.rule, 0, np.zeros(1), Players(), Players(gaps), where=True)
    refused, accepted = thresholds[(drawn * len(thresholds)).astype(int)].T
    assert copies[gaps >= accepted].all()
    assert not copies[gaps <= refused].any()
    assert np.mean((refused < gaps) & (gaps < accepted)) < 0.01


@pytest.mark.parametrize("keys", [{"rule": "dissatisfaction"}, {"rule": "fermi", "selection": 0}])
def test_they_settle_nothing_where_the_gap_does_not_tell(keys):
    parts = parts_of(**keys)
    assert np.isinf(parts.schedule.new(parts).thresholds).all()
