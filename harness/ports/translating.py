"""Turns plain scalar Python into C or JavaScript, so that each rule of a port is written once.

It reads classes that only list their fields, and functions with annotated arguments. In those it reads assignments,
calls, `if`, `for` over a range, `while`, `return`, comments and arithmetic. `/` is always in float64, and `//` and `%`
take no negative numbers. An `int` has 32 bits. These functions are built in:

- `f32(x)` rounds to float32, and `long(n)` makes a whole number that may have up to 53 bits.
- `loosely(x)` lets the C compiler round the floats of `x` as it likes.
- `new_ints(memory, count)`, `new_floats` and `new_levels` give an array of zeros. If there is no room they set
  `memory.failed`, and the array must not be used.
- `local_ints(count)` gives an array on the stack, in C alone.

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
    **{
        ast.Eq: ("==", 4),
        ast.NotEq: ("!=", 4),
        ast.And: ("&&", 2),
        ast.Or: ("||", 2),
    },
    **{ast.LShift: ("<<", 3), ast.RShift: (">>", 3)},
}
_CONDITIONAL, _UNARY, _ATOM = 1, 7, 8
_C_TYPES = {
    "int": "int",
    "bool": "int",
    "long": "int64_t",
    "float": "double",
    "None": "void",
    "list[level]": "uint8_t *",
    "list[int]": "int *",
    "list[single]": "float *",
    "list[float]": "double *",
}
_JAVASCRIPT_ARRAYS = {"list[level]": "Uint8Array", "list[int]": "Int32Array", "list[float]": "Float64Array"}
_NEW_ARRAYS = {"new_levels": "list[level]", "new_ints": "list[int]", "new_floats": "list[float]"}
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
    return _Translator(is_c=True).definitions(source)


def to_javascript(source: str) -> str:
    return _Translator(is_c=False).definitions(source)


def only_used(source: str, user: str) -> str:
    """Without the functions and classes that the code in `user` does not reach, since compilers warn of those."""
    parts = {re.findall(r"\w+", each)[1]: each.strip() for each in re.split(r"(?m)^(?=def |class )", source)[1:]}
    used = set(re.findall(r"\w+(?=\(| \w+;)", user))
    for name, text in reversed(parts.items()):  # each comes before those that use it
        if name in used:
            nodes = ast.walk(ast.parse(text))
            used |= {each.id for each in nodes if isinstance(each, ast.Name)}
    return "\n\n\n".join(text for name, text in parts.items() if name in used)


def helpers_for(code: str, *, is_c: bool) -> str:
    """The one-line definitions that the code uses."""
    helpers = _C_HELPERS if is_c else _JAVASCRIPT_HELPERS
    return "\n".join(line for name, line in helpers.items() if re.search(rf"\b{name}\b(?! *[a-z])", code))


class _Translator:
    def __init__(self, *, is_c: bool) -> None:
        self._is_c = is_c
        self._returns: dict[str, str] = {"f32": "float"}
        self._fields: dict[str, dict[str, str]] = {"Memory": {"failed": "bool"}}
        """The kind of each field, by the name of its class."""
        self._indent = "    " if is_c else "  "
        self._guards_floats = is_c

    def definitions(self, source: str) -> str:
        commented = re.sub(r"(?m)^( +)# (.*)$", lambda found: found[1] + repr(found[2]), source)
        return "\n\n".join("\n".join(self._definition(each)) for each in ast.parse(commented).body)

    def _definition(self, node: ast.stmt) -> Iterator[str]:
        if isinstance(node, ast.ClassDef):
            return self._class(node)
        assert isinstance(node, ast.FunctionDef)
        return self._function(node)

    def _class(self, node: ast.ClassDef) -> Iterator[str]:
        """A field that is of a class lies inside its owner. All start as 0."""
        fields = self._fields[node.name] = {}
        yield "typedef struct {" if self._is_c else f"class {node.name} {{"
        for each in node.body:
            if isinstance(each, ast.AnnAssign):
                name, kind = ast.unparse(each.target), ast.unparse(each.annotation)
                fields[name] = kind
                yield self._indent + self._field(name, kind)
            else:
                yield from self._block([each], {})
        yield f"}} {node.name};" if self._is_c else "}"

    def _field(self, name: str, kind: str) -> str:
        if self._is_c:
            return f"{kind} {name};" if kind in self._fields else f"{self._declared(name, kind)};"
        if kind in self._fields or kind in _JAVASCRIPT_ARRAYS:
            return f"{name} = new {_JAVASCRIPT_ARRAYS.get(kind, kind)}();"
        return f"{name} = {'false' if kind == 'bool' else 0};"

    def _declared(self, name: str, kind: str) -> str:
        if not self._is_c:
            return f"let {name}"
        return f"{kind} *{name}" if kind in self._fields else f"{_C_TYPES[kind]} {name}".replace("* ", "*")

    def _function(self, node: ast.FunctionDef) -> Iterator[str]:
        kinds = {each.arg: ast.unparse(each.annotation or each) for each in node.args.args}
        returns = self._returns[node.name] = ast.unparse(node.returns or node)
        if self._is_c:
            arguments = ", ".join(self._declared(name, kind) for name, kind in kinds.items())
            yield f"static {self._declared(node.name, returns)}({arguments}) {{"
            used = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
            yield from (f"    (void){name};" for name in kinds if name not in used)
        else:
            yield f"function {node.name}({', '.join(kinds)}) {{"
        yield from self._block(node.body, kinds)
        yield "}"

    def _block(self, body: list[ast.stmt], outer: dict[str, str]) -> Iterator[str]:
        kinds = dict(outer)
        return (self._indent + line for statement in body for line in self._statement(statement, kinds))

    def _statement(self, node: ast.stmt, kinds: dict[str, str]) -> Iterator[str]:
        match node:
            case ast.Expr(ast.Constant(str() as comment)):
                yield f"// {comment}"
            case ast.Expr(call):
                yield f"{self._value(call, kinds).text};"
            case ast.Assign([ast.Name(name)], ast.Call(ast.Name("local_ints"), [count])) if self._is_c:
                kinds[name] = "list[int]"
                yield f"int {name}[{ast.unparse(count)}];"
            case ast.Assign([ast.Name(name)]) if name not in kinds:
                found = self._assigned(node, kinds)
                kinds[name] = found.kind
                yield f"{self._declared(name, found.kind)} = {found.text};"
            case ast.Assign([target]):
                yield f"{self._value(target, kinds).text} = {self._assigned(node, kinds).text};"
            case ast.AugAssign(target, operator, value) if self._is_c and self._value(target, kinds).kind == "float":
                yield from self._statement(ast.Assign([target], ast.BinOp(target, operator, value)), kinds)
            case ast.AugAssign(target, ast.Add(), ast.BinOp(left, ast.Mult(), right)) if (
                not self._is_c and self._value(target, kinds).kind == "int"
            ):  # in this form JavaScript engines keep to 32-bit integers, and do not test for an overflow
                total, first, second = (self._value(each, kinds).text for each in (target, left, right))
                yield f"{total} = ({total} + Math.imul({first}, {second})) | 0;"
            case ast.AugAssign(target, operator, value):
                sign = _OPERATORS[type(operator)][0]
                yield f"{self._value(target, kinds).text} {sign}= {self._value(value, kinds).text};"
            case ast.Return(ast.expr() as value):
                yield f"return {self._value(value, kinds).text};"
            case ast.Return():
                yield "return;"
            case ast.If(test, body, [_, *_] as other):
                yield f"if ({self._value(test, kinds).text}) {{"
                yield from (*self._block(body, kinds), "} else {", *self._block(other, kinds), "}")
            case ast.If(test, body, []) | ast.While(test, body, []):
                yield f"{type(node).__name__.lower()} ({self._value(test, kinds).text}) {{"
                yield from (*self._block(body, kinds), "}")
            case ast.For(ast.Name(name), ast.Call(ast.Name("range"), limits), body):
                *start, stop = (self._value(each, kinds).under(5) for each in limits)
                yield f"for ({self._declared(name, 'int')} = {''.join(start) or 0}; {name} < {stop}; {name}++) {{"
                yield from (*self._block(body, kinds | {name: "int"}), "}")
            case _:
                raise NotImplementedError(ast.unparse(node))

    def _assigned(self, node: ast.Assign, kinds: dict[str, str]) -> _Value:
        """A JavaScript engine may hold a field's whole number as a float. `| 0` keeps that out of the loops."""
        value = self._value(node.value, kinds)
        has_field = any(isinstance(each, ast.Attribute) and ast.unparse(each.value) in kinds for each in ast.walk(node))
        if self._is_c or value.kind != "int" or not has_field or isinstance(node.value, ast.Constant | ast.Name):
            return value
        return _Value(f"{value.under(_UNARY)} | 0", "int")

    def _value(self, node: ast.expr, kinds: dict[str, str]) -> _Value:
        match node:
            case ast.Name(name):
                return _Value(name, kinds[name])
            case ast.Constant(bool() as truth):
                return _Value(str(int(truth)) if self._is_c else str(truth).lower(), "bool")
            case ast.Constant(number):
                return _Value(repr(number), type(number).__name__)
            case ast.Attribute(attr="pi"):
                return _Value("PI" if self._is_c else "Math.PI", "float")
            case ast.Attribute(owner, name):
                return self._member(self._value(owner, kinds), name)
            case ast.Subscript(owner, index):
                array = self._value(owner, kinds)
                kind = "float" if array.kind == "list[float]" else "int"
                return _Value(f"{array.text}[{self._value(index, kinds).text}]", kind)
            case ast.UnaryOp(ast.USub() | ast.Not() as unary, operand):
                inner = self._value(operand, kinds)
                return _Value(f"{'!' if isinstance(unary, ast.Not) else '-'}{inner.under(_UNARY)}", inner.kind, _UNARY)
            case ast.IfExp(test, body, other):
                test_, then, otherwise = (self._value(each, kinds) for each in (test, body, other))
                text = f"{test_.under(2)} ? {then.under(2)} : {otherwise.text}"
                return _Value(text, then.kind if then.kind == otherwise.kind else _wider(then, otherwise), _CONDITIONAL)
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                return self._binary(self._value(left, kinds), operator, self._value(right, kinds))
            case ast.BoolOp(operator, values):
                sign, binds = _OPERATORS[type(operator)]
                return _Value(f" {sign} ".join(self._value(each, kinds).under(3) for each in values), "bool", binds)
            case ast.Call(ast.Name("loosely"), [argument]):
                self._guards_floats = False
                found = self._value(argument, kinds)
                self._guards_floats = self._is_c
                return found
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments):
                return self._call(name, [self._value(each, kinds) for each in arguments])
        raise NotImplementedError(ast.unparse(node))

    def _member(self, owner: _Value, name: str) -> _Value:
        """In C whatever is of a class is a pointer."""
        kind = self._fields[owner.kind][name]
        if not self._is_c:
            return _Value(f"{owner.text}.{name}", kind)
        text = f"{owner.text[1:]}.{name}" if owner.text.startswith("&") else f"{owner.text}->{name}"
        return _Value(f"&{text}" if kind in self._fields else text, kind)

    def _binary(self, left: _Value, operator: ast.AST, right: _Value) -> _Value:
        kind = _wider(left, right)
        if isinstance(operator, ast.Pow):  # of 2
            return _Value(f"ldexp(1, {right.text})" if self._is_c else f"2 ** {right.text}", "float", _UNARY)
        if isinstance(operator, ast.FloorDiv):
            if self._is_c and kind != "float":
                return _Value(f"{left.under(6)} / {right.under(7)}", kind, 6)
            return _Value(f"{'' if self._is_c else 'Math.'}floor({self._binary(left, ast.Div(), right).text})", kind)
        sign, binds = _OPERATORS[type(operator)]
        if sign == ">>" and kind == "long" and not self._is_c:
            return _Value(f"Math.floor({left.under(6)} / 2 ** {right.under(_ATOM)})", kind)
        if sign in ("<<", ">>"):
            return _Value(f"{left.under(6)} {sign} {right.under(6)}", kind, binds)
        if sign == "/" and self._is_c:
            return _Value(f"quotient({left.text}, {right.text})", "float")
        sign += "=" if sign in ("==", "!=") and not self._is_c else ""
        kind = "bool" if binds == 4 else "float" if sign == "/" else kind
        text = f"{left.under(binds)} {sign} {right.under(binds + 1)}"
        return _Value(f"f64({text})", kind) if self._guards_floats and kind == "float" else _Value(text, kind, binds)

    def _call(self, name: str, arguments: list[_Value]) -> _Value:
        given, kind = ", ".join(each.text for each in arguments), _wider(*arguments)
        if name == "f32" and arguments[0].binds == _ATOM and given.startswith("f64("):  # one such call is enough
            return _Value(given.replace("f64", "f32", 1), "float")
        if name in self._returns:
            return _Value(f"{name}({given})", self._returns[name])
        if name in _NEW_ARRAYS:
            return self._new_array(_NEW_ARRAYS[name], *arguments)
        if name == "long" or (name == "int" and kind == "long"):
            cast = f"({_C_TYPES[name]})" if self._is_c else ""
            return _Value(cast + arguments[0].under(_UNARY), name, _UNARY)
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

    def _new_array(self, kind: str, memory: _Value, count: _Value) -> _Value:
        if not self._is_c:
            return _Value(f"new {_JAVASCRIPT_ARRAYS[kind]}({count.text})", kind)
        pointer = _C_TYPES[kind]
        return _Value(f"({pointer})allocate({memory.text}, {count.text}, sizeof({pointer[:-2]}))", kind, _UNARY)


def _wider(*values: _Value) -> str:
    """The kind of a result that is made of these numbers."""
    return next((kind for kind in ("float", "long") if any(each.kind == kind for each in values)), "int")
