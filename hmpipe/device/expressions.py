"""Render Brian2 expressions as Numba source, with every type made explicit."""

import ast
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from hmpipe.device.operations import parse

KINDS = ["boolean", "int64", "float32", "float64"]
ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
BY_LANE = {ast.Pow: "operator.pow", ast.Mod: "operator.mod", ast.FloorDiv: "operator.floordiv"}
COMPARISONS = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}
WIDE_FUNCTIONS = {"exp", "expm1", "log", "log1p", "tanh", "sqrt", "floor", "ceil", "_finite"}
NUMPY_FUNCTIONS = {"log10", "sin", "cos", "tan", "sinh", "cosh", "arcsin", "arccos", "arctan"}
MULTIPLIED_POWERS = range(1, 9)
# Functions that are expressions of their arguments _0, _1 and _2.
MACROS = {
    "abs": "_where(_0 < 0, -_0, _0)",
    "sign": "int(_0 > 0) - int(_0 < 0)",
    "clip": "_min(_max(_0, _1), _2)",
    "_max": "_where(_1 > _0, _1, _0)",
    "_min": "_where(_1 < _0, _1, _0)",
    "exprel": "_where(abs(_0) < 1e-16, 1.0, expm1(_0) / _0)",
    "timestep": "int((_0 + 1e-3 * _1) / _1)",
}
FUNCTIONS = WIDE_FUNCTIONS | NUMPY_FUNCTIONS | set(MACROS) | {"int", "rand", "randn", "_where"}


@dataclass(frozen=True)
class Value:
    """Source text, with the type that it has in the loop.

    A uniform value is the same for all elements. It is computed in double precision, and takes
    the precision of the array that it meets, so that a constant never widens a float32 loop.
    A precise value comes from the time or from an integer variable. Those outgrow float32, so
    whatever they meet is computed in double precision, as it is in Brian2.
    """

    code: str
    kind: str
    wide: bool = False
    uniform: bool = False
    precise: bool = False
    steady: bool = False  # It cannot change within a stretch of steps.
    # For a mask, source for its bits that is cheaper than to compute its lanes.
    as_bits: str | None = None

    @property
    def bits(self) -> str:
        return self.as_bits or f"bits({self.to('boolean', wide=True)})"

    def to(self, kind: str, wide: bool = False) -> str:
        code = self.code if kind == self.kind else f"cast({self.code}, {kind})"
        return f"splat({code})" if wide and not self.wide else code


class Renderer(ABC):
    """Walks an expression. A subclass says what names mean, and where statements go."""

    real: str
    wide: bool
    lines: list[str]

    @abstractmethod
    def read(self, name: str) -> Value: ...

    @abstractmethod
    def keep(self, value: Value) -> Value:
        """Give a value a name, so that it is computed once."""

    @abstractmethod
    def look_up(self, function: str, arguments: list[Value]) -> Value | None:
        """The result of a function that has data of its own, or None for a built-in one."""

    def render(self, node: ast.expr, bound: dict[str, Value]) -> Value:
        def sub(child: ast.expr) -> Value:
            return self.render(child, bound)

        match node:
            case ast.Constant(value=value):
                return _literal(value)
            case ast.Name(id=name):
                return bound[name] if name in bound else self.read(name)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return self.combine("({} ^ {})", [sub(operand), _literal(True)], kind="boolean")
            case ast.UnaryOp(op=op, operand=operand):
                form = "negative({})" if isinstance(op, ast.USub) else "{}"
                return self.combine(form, [sub(operand)])
            case ast.BoolOp(op=op, values=values):
                joint, tests = (
                    " & " if isinstance(op, ast.And) else " | ",
                    [self.keep(sub(v)) for v in values],
                )
                joined = self.combine(f"({joint.join(['{}'] * len(tests))})", tests, "boolean")
                if any(test.as_bits for test in tests):
                    return replace(joined, as_bits=f"({joint.join(test.bits for test in tests)})")
                return joined
            case ast.Compare(left=left, ops=[op], comparators=[right]):
                test = self.combine(f"({{}} {COMPARISONS[type(op)]} {{}})", [sub(left), sub(right)])
                return replace(test, kind="boolean", precise=False)
            case ast.BinOp():
                return self._binary(node, bound)
            case ast.Call(func=ast.Name(id=name), args=arguments):
                given = [sub(argument) for argument in arguments]
                return self.look_up(name, given) or self._call(name, given)
        raise SyntaxError(f"Not a Brian2 expression: {ast.unparse(node)}")

    def combine(self, form: str, values: list[Value], kind: str | None = None) -> Value:
        """Fill a format with values that are brought to one type."""
        kind = kind or self._common(values)
        wide = any(value.wide for value in values)
        code = form.format(*(value.to(kind, wide) for value in values))
        return _result(code, kind, values)

    def choose(self, test: Value, chosen: Value, other: Value, kind: str | None = None) -> Value:
        values = [test, chosen, other]
        kind = kind or self._common([chosen, other])
        wide = any(value.wide for value in values)
        code = f"where({test.to('boolean', wide)}, {chosen.to(kind, wide)}, {other.to(kind, wide)})"
        return _result(code, kind, values)

    def _common(self, values: list[Value], real: bool = False) -> str:
        real = real or any(value.kind.startswith("float") for value in values)
        if not real:
            return "int64"
        if all(value.uniform for value in values) or any(value.precise for value in values):
            return "float64"
        arrays = [v.kind for v in values if not v.uniform and v.kind.startswith("float")]
        return max(arrays, key=KINDS.index, default=self.real)

    def _binary(self, node: ast.BinOp, bound: dict[str, Value]) -> Value:
        op, sides = type(node.op), [node.left, node.right]
        if op in (ast.Add, ast.Sub):
            for position, side in enumerate(sides):
                if isinstance(side, ast.BinOp) and isinstance(side.op, ast.Mult):
                    terms = [
                        self.render(n, bound) for n in (side.left, side.right, sides[~position])
                    ]
                    return self._multiply_add(terms, op is ast.Sub, product_first=position == 0)
        values = [self.render(side, bound) for side in sides]
        exponent = node.right.value if isinstance(node.right, ast.Constant) else None
        if op is ast.Pow and exponent in MULTIPLIED_POWERS:
            factors = [self.keep(values[0])] * int(exponent)  # type: ignore[arg-type]
            kind = self._common(factors, real=isinstance(exponent, float))
            return self.combine(f"({' * '.join(['{}'] * len(factors))})", factors, kind)
        kind = self._common(values, real=op in (ast.Div, ast.Pow))
        if op in ARITHMETIC:
            return self.combine(f"({{}} {ARITHMETIC[op]} {{}})", values, kind)
        return self.combine(f"each_pair({BY_LANE[op]}, {{}}, {{}})", values, kind)

    def _multiply_add(self, terms: list[Value], subtracts: bool, product_first: bool) -> Value:
        factor = "negative({0})" if subtracts and not product_first else "{0}"
        addend = "negative({2})" if subtracts and product_first else "{2}"
        integers = self._common(terms) == "int64"
        form = f"({factor} * {{1}} + {addend})" if integers else f"fma({factor}, {{1}}, {addend})"
        return self.combine(form, terms)

    def _call(self, name: str, values: list[Value]) -> Value:
        if name in WIDE_FUNCTIONS | NUMPY_FUNCTIONS:
            form = (
                f"{name.strip('_')}({{}})" if name in WIDE_FUNCTIONS else f"each(np.{name}, {{}})"
            )
            return self.keep(self.combine(form, values, self._common(values, real=True)))
        if name == "int":
            return self.combine("{}", values, "int64")
        if name == "_where":
            return self.choose(*values)  # type: ignore[arg-type]
        if name == "rand":
            return self.rand()
        if name == "randn":
            return self.keep(self.combine("gaussian({}, {})", [self.rand(), self.rand()]))
        bound = {f"_{k}": self.keep(value) for k, value in enumerate(values)}
        return self.render(parse(MACROS[name]), bound)

    def rand(self) -> Value:
        draw = f"uniform(random_state, {self.real})"
        return self.keep(Value(draw if self.wide else f"lane_of({draw}, 0)", self.real, self.wide))


def _result(code: str, kind: str, operands: list[Value]) -> Value:
    return Value(
        code,
        kind,
        wide=any(value.wide for value in operands),
        uniform=all(value.uniform for value in operands),
        precise=any(value.precise for value in operands),
        steady=all(value.steady for value in operands),
    )


def _literal(value: object) -> Value:
    kind = {bool: "boolean", int: "int64"}.get(type(value), "float64")
    return Value("np.inf" if value == math.inf else repr(value), kind, uniform=True, steady=True)
