"""A scenario of each kind, with parameters that may take any value from 0.05 to 0.95."""

from itertools import product

# Slow enough for any of these payoffs, with alpha*beta = 1.
REVISION = {"alpha": 50, "beta": 0.02}
MATRIX = {"strategies": ["A", "B"], "payoffs": [["a - b", "a"], ["c", "a/2"]]}
CYCLE = {"payoffs": [[0, "-a", "b"], ["b", 0, "-a"], ["-a", "c", 0]]}
ROLES = {"X": ["In", "Out"], "Y": ["In", "Out"], "Z": ["L", "M", "R"]}


def scenario(game, parameters=(), revision=(), **sections):
    return {
        "game": game | {"parameters": {"a": 0.6, "b": 0.5, "c": 0.2, **dict(parameters)}},
        "revision": REVISION | dict(revision),
        **sections,
    }


def field(first, second="c", **sections):
    return scenario({"payoffs": {"A": first, "B": second}}, **sections)


GAMES = {
    "matrix": scenario(CYCLE),
    "numbers alone": scenario({"payoffs": [[0, 6, -4], [-3, 0, 5], [-1, 3, 0]]}),
    "parameters of parameters": scenario(
        {"payoffs": [["d", "e"], [0, "net"]]},
        {"d": "a*b", "e": "d/(1 + c)"},
        define={"net": "2*e - exp(-a)"},
    ),
    "two matrices": scenario(
        {"payoffs": [["a", 0, "c"], [0, "b", 1]], "column_payoffs": [[0, "c", 1], ["a", 0, "b"]]}
    ),
    "zero sum": scenario({"payoffs": [["a", "-b"], ["-c", 1]], "zero_sum": True}),
    "one matrix, two populations": scenario(MATRIX, column_population={"size": 50}),
    "roles with their own rates": scenario(
        {
            "roles": ROLES,
            "payoffs": {
                "In (X)": "a*count['In (Y)'] - b*count.L",
                "Out (X)": "c*share.M",
                "In (Y)": "b - count['In (X)']*(1 + count.R)",
                "Out (Y)": 0,
                "L": "a*count['Out (X)']*count['Out (Y)']",
                "M": "c",
                "R": "count['In (Y)'] - b",
            },
        },
        populations={"X": {"alpha": "40*a"}, "Z": {"alpha": 10}},
    ),
    "table of profiles": scenario(
        {
            "roles": ROLES,
            "table": [
                [*profile, f"a*{k % 5}/5", f"b - c*{k % 3}", k % 7 / 7]
                for k, profile in enumerate(product(*ROLES.values()))
            ],
        }
    ),
    "groups": scenario(
        {
            "group_size": "members",
            "payoffs": {
                "C": "3*a*count.C/(count.C + count.D) - b if count.L < members - 1 else c",
                "D": "3*a*count.C/(count.C + count.D) if count.C + count.D > 1 else c",
                "L": "c*size/members",
            },
        },
        {"members": 4},
    ),
    "table of groups": scenario(
        {"table": [[3, 0, "a", 0], [1, 2, "c", "a*b"], [2, 1, "b", 1], [0, 3, 0, "-c"]]}
    ),
    "threshold": scenario(
        {"kind": "stag-hunt", "group_size": 4, "threshold": 2, "multiplier": "4*a", "cost": "b"}
    ),
    "field": field("a - b*share.A**2", "c*exp(-share.B)"),
    "kinks and jumps": field(
        "min(a, 2*share.A) + abs(share.B - b) + (share.A > c or not share.B)",
        "floor(3*share.A)*share.B + (share.A % c and 2) + own.degree/999",
    ),
    "opponent's strategy": field("a if other.strategy == 'A' else b*share.A"),
    "types": scenario(MATRIX | {"types": {"Pure": "A", "Mixed": ["c", "1 - c"], "B": {"B": 1}}}),
    "types in two populations": scenario(
        MATRIX | {"types": {"Pure": "A", "Mixed": ["c", "1 - c"]}}, column_population={"size": 9}
    ),
    "repeated": scenario(
        {
            "strategies": ["C", "D"],
            "payoffs": [["a - c", "-c"], ["a", 0]],
            "repeated": {"strategies": ["tit-for-tat", "D"], "discount": "b"},
        }
    ),
    "totals": scenario(
        MATRIX,
        revision={"rule": "dissatisfaction", "fitness": "total"},
        population={"size": 5},
    ),
    "mutation": scenario(CYCLE, revision={"mutation": "c/10", "beta": "b/9", "alpha": "9/b"}),
    "mutation in two populations": scenario(
        MATRIX, revision={"mutation": 0.01}, populations={"row": {"alpha": 7}}, column_population={}
    ),
    "matrix of mutations": scenario(
        MATRIX, revision={"mutation": [["1 - c/100", "c/100"], [0, 1]]}
    ),
    "environment": field(
        "a - n", environment={"n": {"start": 0.5, "range": [0, 1], "rate": "share.A - b*n - c"}}
    ),
    "time": field("a*sin(time)"),
}
