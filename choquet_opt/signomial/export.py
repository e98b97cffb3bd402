"""A signomial as text, LaTeX, SymPy and cvxpy."""

import keyword
import math
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from choquet_opt.core.errors import DataError
from choquet_opt.modeling.notation import latex_escape

if TYPE_CHECKING:
    from choquet_opt.signomial.signomial import Signomial


def formula(f: "Signomial", digits: int | None) -> str:
    return _joined(formula_terms(f, digits))


def formula_terms(f: "Signomial", digits: int | None) -> list[str]:
    """Each term and the bias, with its sign."""

    def factor(feature: int, power: float) -> str:
        name = f.names[feature]
        if not name.isidentifier() or keyword.iskeyword(name) or name == "max":
            name = "`" + name.replace("`", "``") + "`"
        base = _moved(f, feature, name, "max", _number)
        return base if power == 1 else f"{base}**" + (f"({text})" if "/" in (text := _power(power)) else text)

    return _written(f, lambda weight: _number(weight, digits), factor, " * ")


def latex(f: "Signomial", digits: int | None) -> str:
    def factor(feature: int, power: float) -> str:
        name = rf"\text{{{latex_escape(f.names[feature])}}}" if f.named else f"{{x_{{{feature}}}}}"
        base = _moved(f, feature, name, r"\max", _latex_number)
        return base if power == 1 else f"{base}^{{{_power(power)}}}"

    return _joined(_written(f, lambda weight: _latex_number(weight, digits), factor, r" \cdot "))


def to_sympy(f: "Signomial") -> Any:
    try:
        import sympy
    except ImportError as error:
        raise ImportError("to_sympy needs SymPy: pip install sympy.") from error

    def factor(feature: int, power: float) -> Any:
        shift, floor = f.shift[feature], f.floor[feature]
        base = sympy.Symbol(f.names[feature], **{"real" if shift or floor else "positive": True})
        base = base + shift if shift else base
        return (sympy.Max(base, floor) if floor else base) ** sympy.Rational(_power(power))

    return sympy.Add(f.bias or 0, *(sympy.Mul(weight, *factors) for weight, factors in _terms(f, factor)))


def to_cvxpy(f: "Signomial", x: Any) -> Any:
    import cvxpy

    if isinstance(x, Mapping):
        if missing := [name for name in f.features if name not in x]:
            raise DataError(f"x lacks the features {missing}. Map each name to a scalar variable or a number.")
    elif (shape := x.shape if hasattr(x, "shape") else (len(x),)) != (len(f.names),):
        raise DataError(f"x has shape {shape}, but needs one entry for each of {len(f.names)} features.")

    def factor(feature: int, power: float) -> Any:
        base = x[f.names[feature] if isinstance(x, Mapping) else feature]
        base = base + f.shift[feature] if f.shift[feature] else base
        base = cvxpy.maximum(base, f.floor[feature]) if f.floor[feature] else base
        return base if power == 1 else cvxpy.power(base, power)

    # No zero may enter a geometric program, not even as the start of a sum.
    parts = [math.prod(factors, start=cvxpy.Constant(weight)) for weight, factors in _terms(f, factor)]
    if f.bias or not parts:
        parts.append(cvxpy.Constant(f.bias))
    return sum(parts[1:], start=parts[0])


def _terms(f: "Signomial", factor: Callable[[int, float], Any]) -> Iterator[tuple[float, list[Any]]]:
    for weight, powers in zip(f.weights.tolist(), f.exponents, strict=True):
        yield weight, [factor(int(i), float(powers[i])) for i in np.flatnonzero(powers)]


def _written(
    f: "Signomial", number: Callable[[float], str], factor: Callable[[int, float], str], times: str
) -> list[str]:
    terms = [*_terms(f, factor), *([(f.bias, [])] if f.bias or not f.n_terms else [])]
    return [f"{'-' if w < 0 else '+'} {times.join([number(abs(w)), *factors])}" for w, factors in terms]


def _joined(terms: list[str]) -> str:
    text = " ".join(terms)
    return text[2:] if text[0] == "+" else "-" + text[2:]


def _moved(f: "Signomial", feature: int, name: str, maximum: str, number: Callable[[float], str]) -> str:
    shift, floor = f.shift[feature], f.floor[feature]
    text = f"{name} {'-' if shift < 0 else '+'} {number(abs(shift))}" if shift else name
    return f"{maximum}({text}, {number(floor)})" if floor else f"({text})" if shift else text


def _number(value: float, digits: int | None = None) -> str:
    return repr(float(value)).removesuffix(".0") if digits is None else f"{value:.{digits}g}"


def _latex_number(value: float, digits: int | None = None) -> str:
    mantissa, _, power = _number(value, digits).partition("e")
    return rf"{mantissa} \times 10^{{{int(power)}}}" if power else mantissa


def _power(value: float) -> str:
    """An exponent, exactly: as a decimal, or as a fraction where that is shorter."""
    fraction = Fraction(value).limit_denominator(10**6)
    return str(fraction) if len(_number(value)) > 10 and float(fraction) == value else _number(value)
