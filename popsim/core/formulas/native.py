"""From formulas to machine code, through LLVM. This takes milliseconds, where Numba takes seconds.

Numbers and parameters are read from an array, so that changing one compiles nothing. What ties on
paper ties here too: `3*0.7 >= 2.1` holds, although the floats differ in their last digit.
"""

import ctypes
import json
import math
import threading
from collections.abc import Sequence
from functools import cache, reduce

from llvmlite import binding, ir

from popsim.core.formulas.calculus import COMPARISONS, ZERO
from popsim.core.formulas.scope import TRAITS, WHOLE_NUMBERS, Formula, Read
from popsim.core.formulas.syntax import Apply, Constant, Tree
from popsim.core.fractions import TIE

_FLOAT, _WHOLE, _BYTE = ir.DoubleType(), ir.IntType(64), ir.IntType(8)
_ZERO, _ONE, _NAN = _FLOAT(0), _FLOAT(1), _FLOAT(math.nan)
# Each of `TRAITS`, for oneself and the other; then the address of the constants, the case, and
# the addresses of the slots and of both agents' attributes.
_SIGNATURE = ir.FunctionType(_FLOAT, [*[_FLOAT] * 6, *[_WHOLE] * 5])
_LARGEST_UNROLLED_POWER = 16
_FAILED = "popsim_formula_failed"

_lock = threading.Lock()
_engines: list[
    binding.ExecutionEngine
] = []  # each owns its machine code, which kernels may call at any later time
last_failure = threading.local()


def translate(cases: Sequence[Formula], limits: tuple[float, float]) -> tuple[str, list[float]]:
    """LLVM source for one function that gives the value of any case, and the constants it reads.

    For a value outside `limits`, the function leaves a message in `last_failure` and gives NaN.
    """
    module = ir.Module()
    function = ir.Function(module, _SIGNATURE, "formulas")
    entry, constants = ir.IRBuilder(function.append_basic_block()), []  # type: ignore[var-annotated]
    values = entry.alloca(_FLOAT, 1 + max(len(case.names) for case in cases))
    blocks = {case: function.append_basic_block() for case in dict.fromkeys(cases)}
    switch = entry.switch(function.args[7], blocks[cases[0]])
    for number, case in enumerate(cases):
        if case != cases[0]:
            switch.add_case(_WHOLE(number), blocks[case])
    for case, block in blocks.items():
        _Writer(ir.IRBuilder(block), constants).write_case(case, limits, values)
    return str(module), constants


@cache
def address_of(source: str) -> int:
    with _lock:
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        binding.add_symbol(_FAILED, ctypes.cast(_note_failure, ctypes.c_void_p).value)
        target = binding.Target.from_triple(binding.get_process_triple())
        machine = target.create_target_machine(
            binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten(), jit=True
        )
        module = binding.parse_assembly(source, binding.create_context())
        module.triple = machine.triple
        engine = binding.create_mcjit_compiler(module, machine)
        engine.finalize_object()
        _engines.append(engine)
        return engine.get_function_address("formulas")


@ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.POINTER(ctypes.c_double))
def _note_failure(described: bytes, values: Sequence[float]) -> None:
    key, text, labels, (lowest, highest) = json.loads(described)
    given = ", ".join(f"{label} = {values[k]:.6g}" for k, label in enumerate(labels, 1))
    problem, remedy = "has no finite value", "Check its divisors, roots and logarithms."
    if math.isfinite(values[0]):
        problem = f"is {values[0]:.12g}"
        remedy = f"It must lie between {round(lowest):.3g} and {round(highest):.3g}."
        if values[0] < 0 == round(lowest) and highest > 2:
            remedy = "It must not be negative. To cut it off at 0, write max(..., 0)."
    where = f" where {given}" if given else ""
    last_failure.message = f"{key}: {text!r} {problem}{where}. {remedy}"


def _may_be_nan(tree: Tree) -> bool:
    """Whatever a formula reads is finite, so most comparisons need not look out for NaN."""
    if isinstance(tree, Apply):
        partial = tree.operator in ("/", "%", "**", "exp", "log", "sqrt")
        return partial or any(map(_may_be_nan, tree.operands))
    return isinstance(tree, Constant) and not _is_finite(tree)


def _is_exact(tree: Tree) -> bool:
    """Whether it is a whole number that no rounding has touched, such as a count or a truth."""
    if isinstance(tree, Apply):
        joins_truths = tree.operator in ("and", "or") and all(map(_is_exact, tree.operands))
        return joins_truths or tree.operator in (*COMPARISONS, "not")
    if isinstance(tree, Read):
        return tree.kind in WHOLE_NUMBERS
    return tree.literal and tree.value.denominator == 1


def _is_finite(constant: Constant) -> bool:
    return constant.value is not None and -(2**1000) < constant.value < 2**1000


class _Writer:
    """Writes one case, without branches. Wherever Python would raise, the value becomes NaN."""

    def __init__(self, builder: ir.IRBuilder, constants: list[float]) -> None:
        self.builder, self.constants = builder, constants
        self.may_be_nan = False
        self._values: dict[int, ir.Value] = {}  # by the `id` of an operation, which is written once

    def write_case(self, formula: Formula, limits: tuple[float, float], values: ir.Value) -> None:
        builder, module = self.builder, self.builder.module
        self.may_be_nan = _may_be_nan(formula.tree)
        value = self.value(formula.tree)
        above = builder.fcmp_ordered(">=", value, _FLOAT(limits[0]))
        below = builder.fcmp_ordered("<=", value, _FLOAT(limits[1]))
        with builder.if_then(builder.and_(above, below), likely=True):
            builder.ret(value)
        for k, each in enumerate([value, *map(self.value, formula.names)]):
            builder.store(each, builder.gep(values, [_WHOLE(k)]))
        described = [formula.key, formula.text, [name.label for name in formula.names], limits]
        data = bytearray(json.dumps(described).encode() + b"\0")
        kind = ir.ArrayType(_BYTE, len(data))
        text = ir.GlobalVariable(module, kind, module.get_unique_name("described"))
        text.initializer, text.linkage, text.global_constant = kind(data), "private", True
        self.call(_FAILED, ir.VoidType(), builder.bitcast(text, _BYTE.as_pointer()), values)
        builder.ret(_NAN)

    def value(self, tree: Tree) -> ir.Value:
        arguments = self.builder.function.args
        if isinstance(tree, Constant):
            number = float(tree.value or 0) if _is_finite(tree) else math.nan
            if tree.literal:
                return _FLOAT(number)
            self.constants.append(number)
            return self.load(arguments[6], len(self.constants) - 1)
        if isinstance(tree, Read):
            if tree.source in TRAITS:
                return arguments[2 * TRAITS.index(tree.source) + tree.position]
            address = arguments[8 + ("slots", "own", "other").index(tree.source)]
            return self.load(address, tree.position)
        if id(tree) not in self._values:
            self._values[id(tree)] = self.apply(tree)
        return self._values[id(tree)]

    def apply(self, tree: Apply) -> ir.Value:
        builder, (name, operands) = self.builder, tree
        if name in COMPARISONS:
            return self.compare(name, self.tied(*operands), self.value(operands[1]), _ONE, _ZERO)
        if name == "not":
            return self.choose(operands[0], _ZERO, _ONE)
        values = list(map(self.value, operands))
        first, last = values[0], values[-1]
        match name:
            case "+" | "-" | "*":
                return {"+": builder.fadd, "-": builder.fsub, "*": builder.fmul}[name](first, last)
            case "/":
                return builder.select(self.holds(last), builder.fdiv(first, last), _NAN)
            case "%":
                return self.remainder(*operands)
            case "**":
                return self.power(first, last, operands[1])
            case "negative":
                return builder.fneg(first)
            case "if":
                return self.choose(operands[0], values[1], values[2])
            case "and" | "or":
                for operand, value in zip(operands[-2::-1], values[-2::-1], strict=True):
                    if_true, if_false = (last, value) if name == "and" else (value, last)
                    last = self.choose(operand, if_true, if_false)
                return last
            case "min" | "max":
                beats = "<" if name == "min" else ">"
                return reduce(lambda a, b: self.compare(beats, b, a, b, a), values)
            case "floor":
                whole = self.function("rint", first)
                is_whole = self.is_rounding(builder.fsub(first, whole), self.terms(operands[0]))
                return builder.select(is_whole, whole, self.function("floor", first))
        return self.function("fabs" if name == "abs" else name, first)

    def terms(self, tree: Tree) -> ir.Value:
        """The size of the terms that went into a value. Its rounding is in proportion to this."""
        builder = self.builder
        match tree:
            case Apply("+" | "-", (left, right)):
                return builder.fadd(self.terms(left), self.terms(right))
            case Apply("*", (left, right)):
                return builder.fmul(self.terms(left), self.terms(right))
            case Apply("/", (left, right)):
                return builder.fdiv(self.terms(left), self.function("fabs", self.value(right)))
            case Apply("negative" | "abs" | "%", (first, *_)):
                return self.terms(first)
        return self.function("fabs", self.value(tree))

    def is_rounding(self, gap: ir.Value, terms: ir.Value) -> ir.Value:
        limit = self.builder.fmul(terms, _FLOAT(TIE))
        return self.builder.fcmp_ordered("<", self.function("fabs", gap), limit)

    def tied(self, left: Tree, right: Tree) -> ir.Value:
        """The value of `left`, or that of `right` if only rounding parts them."""
        own, other = self.value(left), self.value(right)
        if _is_exact(left) and _is_exact(right):
            return own
        terms = self.builder.fadd(self.terms(left), self.terms(right))
        is_tie = self.is_rounding(self.builder.fsub(own, other), terms)
        return self.builder.select(is_tie, other, own)

    def remainder(self, dividend: Tree, divisor: Tree) -> ir.Value:
        """As in Python, it has the sign of the divisor."""
        builder, modulus = self.builder, self.value(divisor)
        rest = builder.frem(self.value(dividend), modulus)
        signs = [builder.fcmp_ordered("<", each, _ZERO) for each in (rest, modulus)]
        has_wrong_sign = builder.and_(self.holds(rest), builder.xor(*signs))
        rest = builder.select(has_wrong_sign, builder.fadd(rest, modulus), rest)
        terms = self.terms(dividend)
        gaps = rest, builder.fsub(rest, modulus)
        divides = builder.or_(*(self.is_rounding(gap, terms) for gap in gaps))
        return builder.select(divides, _ZERO, rest)

    def power(self, base: ir.Value, exponent: ir.Value, typed: Tree) -> ir.Value:
        literal = isinstance(typed, Constant) and typed.literal
        if literal and typed.value in range(1, _LARGEST_UNROLLED_POWER + 1):
            return reduce(self.builder.fmul, [base] * int(typed.value))
        power = self.call("llvm.pow.f64", _FLOAT, base, exponent)
        return self.unless_nan(base, exponent, power)

    def holds(self, value: ir.Value) -> ir.Value:
        return self.builder.fcmp_unordered("!=", value, _ZERO)

    def choose(self, condition: Tree, if_true: ir.Value, if_false: ir.Value) -> ir.Value:
        return self.compare("!=", self.tied(condition, ZERO), _ZERO, if_true, if_false)

    def compare(
        self, relation: str, left: ir.Value, right: ir.Value, if_true: ir.Value, if_false: ir.Value
    ) -> ir.Value:
        holds = self.builder.fcmp_ordered(relation, left, right)
        return self.unless_nan(left, right, self.builder.select(holds, if_true, if_false))

    def unless_nan(self, left: ir.Value, right: ir.Value, value: ir.Value) -> ir.Value:
        if not self.may_be_nan:
            return value
        return self.builder.select(self.builder.fcmp_unordered("uno", left, right), _NAN, value)

    def load(self, address: ir.Value, position: int) -> ir.Value:
        first = self.builder.inttoptr(address, _FLOAT.as_pointer())
        return self.builder.load(self.builder.gep(first, [_WHOLE(position)]))

    def function(self, name: str, argument: ir.Value) -> ir.Value:
        return self.call(f"llvm.{name}.f64", _FLOAT, argument)

    def call(self, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
        module = self.builder.module
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        function = module.globals.get(name) or ir.Function(module, kind, name)
        return self.builder.call(function, arguments)
