"""The formula language agrees with Python's own arithmetic, and can do nothing else."""

import math
import pickle
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from popsim import ScenarioError
from popsim.core.formulas.program import ANYONE, PROBABILITY, Program
from popsim.core.formulas.scope import OWN, SHARED, VARIABLES, Scope
from popsim.core.numbers import read_number, read_parameters

SCOPE = Scope(
    {"cost": 2.5, "lambda": 3, "µ": 0.5}, (("C", "Tit for tat"),), ("x", "y"), ("wealth",)
)
FUNCTIONS = {name: getattr(math, name) for name in ("exp", "log", "sqrt", "sin", "cos", "floor")}
# Sums and products of these are exact in floats, so that comparisons and floors cannot differ.
LEAVES = st.sampled_from(["x", "y", "cost", "0", "1", "2", "3", "0.5", "7.25"])
VALUES = st.integers(-12, 12).map(lambda quarters: quarters / 4)


def _grown(parts):
    operators = ["+", "-", "*", "%", "<", "<=", ">", ">=", "==", "!=", "and", "or"]
    shapes = [f"({{}} {operator} {{}})" for operator in operators]
    shapes += ["(-{})", "(not {})", "({} if {} else {})", "min({}, {})", "max({}, {}, {})"]
    shapes += ["abs({})", "floor({})", "({} < {} <= {})", "{}**2", "({} / 4)"]
    return st.builds(str.format, st.sampled_from(shapes), parts, parts, parts)


EXACT = st.recursive(LEAVES, _grown, max_leaves=12).filter(lambda text: "**2**" not in text)
ROUNDED = [
    "{} / {}",
    "exp(({}) / 99)",
    "log({})",
    "sqrt({})",
    "sin({}) + cos({})",
    "({})**({} % 3)",
]
FORMULAS = EXACT | st.builds(str.format, st.sampled_from(ROUNDED), EXACT, EXACT)


def compiled(text, x=0.0, y=0.0, **limits):
    slots = SCOPE.new_slots()
    slots[VARIABLES : VARIABLES + 2] = x, y
    program = Program((SCOPE.read(text, "key", SHARED),), **limits)
    return program.code.evaluate(0, slots, ANYONE, ANYONE)


@settings(max_examples=300)
@given(FORMULAS, VALUES, VALUES)
def test_both_evaluators_agree_with_python(text, x, y):
    names = {"x": x, "y": y, "cost": 2.5}
    evaluators = lambda: read_number(text, "key", names), lambda: compiled(text, x, y)
    try:
        expected = float(eval(text, FUNCTIONS | names))
    except (ArithmeticError, ValueError, TypeError):
        for evaluate in evaluators:
            with pytest.raises(ScenarioError, match=r"^key: "):
                evaluate()
    else:
        assert [evaluate() for evaluate in evaluators] == pytest.approx([expected] * 2, abs=1e-12)


@settings(max_examples=400)
@given(st.text("xy019.e+-*/%()[]<>=!,'\" \n#_^:;@\\µ²\x00", max_size=12) | st.text(max_size=8))
def test_any_text_gives_a_number_or_a_message(text):
    try:
        assert math.isfinite(compiled(text, 0.5, 2.0))
    except ScenarioError as error:
        message = str(error)
    else:
        return
    assert message.startswith("key: ")


@pytest.mark.parametrize(
    ("text", "message", "place"),
    [
        ("2*cots", "Did you mean 'cost'", 3),
        ("µ + share.c", "Did you mean 'C'", 5),
        ("1 + wealth", "Did you mean own.wealth", 5),
        ("own.welth", "Did you mean 'wealth'", 1),
        ("x + count.C", "for the payoffs of a game in groups", 5),
        ("own.strategy + 1", "only be compared", 1),
        ("own.strategy == 'D'", "no strategy 'D'", 17),
        ("x^2", r"write \*\* for a power", 2),
        ("1 + 2x", r"Write \* for a product", 6),
        ("ln(x)", "Did you mean 'log'", 1),
        ("max(x)", "two or more", 1),
        ("x # - 1", "cannot read '#'", 3),
        ("(x + 1", "cannot read", 1),
        ("0,5", "decimal point", 1),
        ("__import__('os').getcwd()", "cannot read", 1),
        ("x.real.imag", "cannot read", 1),
        ("[x for x in y]", "cannot read", 1),
        ("-" * 200 + "x", "nest at most", 102),
    ],
)
def test_a_mistake_gets_its_place_and_a_remedy(text, message, place):
    with pytest.raises(ScenarioError, match=f"(?s)^key: .*{message}.*at character {place}$"):
        SCOPE.read(text, "key", SHARED | OWN)


@pytest.mark.parametrize(
    "text",
    [
        "9**9**9",
        "1+" * 600 + "1",
        "(" * 400 + "1" + ")" * 400,
        "1e999",
        "(1<" * 30 + "x" + "<2)" * 30,
    ],
)
def test_what_would_take_long_is_refused(text):
    with pytest.raises(ScenarioError, match=r"^key: "):
        compiled(text)


def test_constants_stay_exact():
    assert read_number("1/3 + cost", "key", SCOPE.parameters) == Fraction(17, 6)
    assert compiled("x + (0.1 + 0.2 == 0.3) + lambda*µ") == 2.5


def test_parameters_may_be_formulas_of_each_other():
    assert read_parameters({"a": "b/3", "b": "c + 1", "c": 1}) == {
        "a": Fraction(2, 3),
        "b": 2,
        "c": 1,
    }
    with pytest.raises(ScenarioError, match=r"[ab] needs [ab] needs"):
        read_parameters({"a": "b", "b": "2*a"})


def test_a_failure_names_the_formula_and_the_values():
    with pytest.raises(ScenarioError, match=r"'x \+ y' is 1.25 where x = 1, y = 0.25. .* 0 and 1"):
        compiled("x + y", 1, 0.25, limits=PROBABILITY)
    with pytest.raises(ScenarioError, match="no finite value where x = -1"):
        compiled("1 if sqrt(x) > 2 else 0", -1)
    assert compiled("1/(1 + exp(1000*x))", 1) == 0


def test_another_parameter_gets_the_same_code_and_code_can_be_pickled():
    first, second = (
        Program((Scope({"K": k}, variables=("x",)).read("x**K + 1/K", "key", SHARED),)).code
        for k in (2, 4)
    )
    assert first.address == second.address
    assert pickle.loads(pickle.dumps(second)).evaluate(0, SCOPE.new_slots(), ANYONE, ANYONE) == 0.25
