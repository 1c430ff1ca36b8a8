"""Turns plain scalar Python into C or JavaScript, so that each rule of a port is written once.

It reads functions with annotated arguments, and in them assignments, `if`, `for` over a range, `while`, `return`,
comments and arithmetic. `/` is always in float64, `f32` rounds to float32, and `//` and `%` take no negative numbers.

In C each operation on floats becomes a call that the compiler cannot see through. Pragmas would not do: flags such as
Clang's -ffp-contract=fast override them, and others define no macro by which the code could refuse.
"""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

_OPERATORS: dict[type[ast.AST], tuple[str, int]] = {
    **{ast.Add: ("+", 5), ast.Sub: ("-", 5), ast.Mult: ("*", 6), ast.Div: ("/", 6), ast.Mod: ("%", 6)},
    **{ast.Lt: ("<", 4), ast.LtE: ("<=", 4), ast.Gt: (">", 4), ast.GtE: (">=", 4)},
    **{ast.Eq: ("==", 4), ast.NotEq: ("!=", 4), ast.And: ("&&", 2), ast.Or: ("||", 2)},
}
_CONDITIONAL, _UNARY, _ATOM = 1, 7, 8
_C_TYPES = {
    "int": "int",
    "bool": "int",
    "float": "double",
    "None": "void",
    "list[byte]": "const uint8_t *",
    "list[level]": "uint8_t *",
    "list[int]": "int *",
    "list[single]": "float *",
    "list[float]": "double *",
}
_C_HELPERS = {
    "f32": "static double f32(double x) { volatile float kept = (float)x; return kept; }",
    "f64": "static double f64(double x) { volatile double kept = x; return kept; }",
    "quotient": "static double quotient(double a, double b) { volatile double by = b, kept = a / by; return kept; }",
    "least": "static int least(int a, int b) { return a < b ? a : b; }",
    "most": "static int most(int a, int b) { return a > b ? a : b; }",
    "PI": "static const double PI = 3.141592653589793;",
}
_JAVASCRIPT_HELPERS = {
    "f32": "const f32 = Math.fround;",
    "roundToEven": "const roundToEven = (x) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x));",
}


class _Value(NamedTuple):
    text: str
    kind: str
    binds: int = _ATOM

    def under(self, binds: int) -> str:
        return self.text if self.binds >= binds else f"({self.text})"


def to_c(source: str) -> str:
    return _Translator(is_c=True).functions(source)


def to_javascript(source: str) -> str:
    return _Translator(is_c=False).functions(source)


def helpers_for(code: str, *, is_c: bool) -> str:
    """The one-line definitions that the code uses."""
    helpers = _C_HELPERS if is_c else _JAVASCRIPT_HELPERS
    return "\n".join(line for name, line in helpers.items() if re.search(rf"\b{name}\b(?! *[a-z])", code))


class _Translator:
    def __init__(self, *, is_c: bool) -> None:
        self._is_c = is_c
        self._returns: dict[str, str] = {"f32": "float"}

    def functions(self, source: str) -> str:
        commented = re.sub(r"(?m)^( +)# (.*)$", lambda found: found[1] + repr(found[2]), source)
        functions = [each for each in ast.parse(commented).body if isinstance(each, ast.FunctionDef)]
        return "\n\n".join("\n".join(self._function(each)) for each in functions)

    def _function(self, node: ast.FunctionDef) -> Iterator[str]:
        kinds = {each.arg: ast.unparse(each.annotation or each) for each in node.args.args}
        returns = self._returns[node.name] = ast.unparse(node.returns or node)
        if self._is_c:
            arguments = ", ".join(f"{_C_TYPES[kind]} {name}".replace("* ", "*") for name, kind in kinds.items())
            yield f"static {_C_TYPES[returns]} {node.name}({arguments}) {{"
            used = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
            yield from (f"    (void){name};" for name in kinds if name not in used)
        else:
            yield f"function {node.name}({', '.join(kinds)}) {{"
        yield from self._block(node.body, kinds)
        yield "}"

    def _block(self, body: list[ast.stmt], outer: dict[str, str]) -> Iterator[str]:
        kinds, indent = dict(outer), "    " if self._is_c else "  "
        return (indent + line for statement in body for line in self._statement(statement, kinds))

    def _statement(self, node: ast.stmt, kinds: dict[str, str]) -> Iterator[str]:
        match node:
            case ast.Expr(ast.Constant(str() as comment)):
                yield f"// {comment}"
            case ast.Assign([ast.Name(name)], value) if name not in kinds:
                found = self._value(value, kinds)
                kinds[name] = found.kind
                yield f"{_C_TYPES[found.kind] if self._is_c else 'let'} {name} = {found.text};"
            case ast.Assign([target], value):
                yield f"{self._value(target, kinds).text} = {self._value(value, kinds).text};"
            case ast.AugAssign(target, operator, value) if self._is_c and self._value(target, kinds).kind == "float":
                yield from self._statement(ast.Assign([target], ast.BinOp(target, operator, value)), kinds)
            case ast.AugAssign(target, operator, value):
                sign = _OPERATORS[type(operator)][0]
                yield f"{self._value(target, kinds).text} {sign}= {self._value(value, kinds).text};"
            case ast.Return(ast.expr() as value):
                yield f"return {self._value(value, kinds).text};"
            case ast.If(test, body, []) | ast.While(test, body, []):
                yield f"{type(node).__name__.lower()} ({self._value(test, kinds).text}) {{"
                yield from (*self._block(body, kinds), "}")
            case ast.For(ast.Name(name), ast.Call(ast.Name("range"), limits), body):
                *start, stop = (self._value(each, kinds).under(5) for each in limits)
                declared = "int" if self._is_c else "let"
                yield f"for ({declared} {name} = {''.join(start) or 0}; {name} < {stop}; {name}++) {{"
                yield from (*self._block(body, kinds | {name: "int"}), "}")
            case _:
                raise NotImplementedError(ast.unparse(node))

    def _value(self, node: ast.expr, kinds: dict[str, str]) -> _Value:
        match node:
            case ast.Name(name):
                return _Value(name, kinds[name])
            case ast.Constant(number):
                return _Value(repr(number), type(number).__name__)
            case ast.Attribute(attr="pi"):
                return _Value("PI" if self._is_c else "Math.PI", "float")
            case ast.Subscript(ast.Name(name), index):
                kind = "float" if kinds[name] == "list[float]" else "int"
                return _Value(f"{name}[{self._value(index, kinds).text}]", kind)
            case ast.UnaryOp(ast.USub(), operand):
                inner = self._value(operand, kinds)
                return _Value(f"-{inner.under(_UNARY)}", inner.kind, _UNARY)
            case ast.IfExp(test, body, other):
                test_, then, otherwise = (self._value(each, kinds) for each in (test, body, other))
                text = f"{test_.under(2)} ? {then.under(2)} : {otherwise.text}"
                return _Value(text, _wider(then, otherwise), _CONDITIONAL)
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                return self._binary(self._value(left, kinds), operator, self._value(right, kinds))
            case ast.BoolOp(operator, values):
                sign, binds = _OPERATORS[type(operator)]
                return _Value(f" {sign} ".join(self._value(each, kinds).under(3) for each in values), "bool", binds)
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments):
                return self._call(name, [self._value(each, kinds) for each in arguments])
        raise NotImplementedError(ast.unparse(node))

    def _binary(self, left: _Value, operator: ast.AST, right: _Value) -> _Value:
        kind = _wider(left, right)
        if isinstance(operator, ast.Pow):  # of 2
            return _Value(f"ldexp(1, {right.text})" if self._is_c else f"2 ** {right.text}", "float", _UNARY)
        if isinstance(operator, ast.FloorDiv):
            if self._is_c and kind == "int":
                return _Value(f"{left.under(6)} / {right.under(7)}", kind, 6)
            return _Value(f"{'' if self._is_c else 'Math.'}floor({self._binary(left, ast.Div(), right).text})", kind)
        sign, binds = _OPERATORS[type(operator)]
        if sign == "/" and self._is_c:
            return _Value(f"quotient({left.text}, {right.text})", "float")
        sign += "=" if sign in ("==", "!=") and not self._is_c else ""
        kind = "bool" if binds == 4 else "float" if sign == "/" else kind
        text = f"{left.under(binds)} {sign} {right.under(binds + 1)}"
        return _Value(f"f64({text})", kind) if self._is_c and kind == "float" else _Value(text, kind, binds)

    def _call(self, name: str, arguments: list[_Value]) -> _Value:
        given, kind = ", ".join(each.text for each in arguments), _wider(*arguments)
        if name == "f32" and arguments[0].binds == _ATOM and given.startswith("f64("):  # one such call is enough
            return _Value(given.replace("f64", "f32", 1), "float")
        if name in self._returns:
            return _Value(f"{name}({given})", self._returns[name])
        makes_whole = name in ("int", "floor", "ceil", "round")
        if makes_whole and kind == "int":
            return arguments[0]
        if not self._is_c:
            function = {"int": "Math.trunc", "round": "roundToEven"}.get(name, f"Math.{name}")
            return _Value(f"{function}({given})", "int" if makes_whole else kind)
        if makes_whole:
            inner = arguments[0].under(_UNARY) if name == "int" else f"{name.replace('round', 'rint')}({given})"
            return _Value(f"(int){inner}", "int", _UNARY)
        names = {"min": "least", "max": "most"} if kind == "int" else {"min": "fmin", "max": "fmax", "abs": "fabs"}
        return _Value(f"{names.get(name, name)}({given})", kind)


def _wider(*values: _Value) -> str:
    return "float" if any(each.kind == "float" for each in values) else "int"
