"""How expressions print, as plain text and as LaTeX."""

from typing import NamedTuple

import numpy as np

from choquet_opt.core.arrays import Matrix

SUM, PRODUCT, ATOM = range(3)

_GREEK = {"alpha", "beta", "gamma", "delta", "epsilon", "theta", "lambda", "mu", "nu", "rho", "sigma", "tau", "xi"}
_ESCAPES = str.maketrans(
    {symbol: "\\" + symbol for symbol in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"±": r"\ensuremath{\pm}", "σ": r"\ensuremath{\sigma}"}
)
_OPERATORS = {"·": r"\cdot", "<=": r"\le", ">=": r"\ge", "==": "="}


def latex_escape(text: str) -> str:
    """Users' text, safe to place in LaTeX text mode."""
    return text.translate(_ESCAPES)


class Notation(NamedTuple):
    """A printed form, and how tightly it binds."""

    text: str
    latex: str
    precedence: int = ATOM

    @classmethod
    def words(cls, text: str) -> "Notation":
        return cls(text, "\\" + text if text in _GREEK else rf"\text{{{latex_escape(text)}}}")

    @classmethod
    def of_data(cls, data: Matrix) -> "Notation":
        if label := getattr(data, "label", None):
            return cls.words(label)
        if isinstance(data, int | float) or np.ndim(data) == 0:
            return cls(f"{data:g}", f"{data:g}", PRODUCT if data < 0 else ATOM)
        return cls.words(f"data[{'×'.join(map(str, np.shape(data)))}]")

    def wrap(self, text: str, latex: str) -> "Notation":
        """This notation in place of the `@` of two templates."""
        return Notation(text.replace("@", self.text, 1), latex.replace("@", self.latex, 1))

    def call(self, function: str) -> "Notation":
        return Notation(f"{function}({self.text})", rf"\text{{{latex_escape(function)}}}\left({self.latex}\right)")

    def bound_at(self, precedence: int) -> "Notation":
        return self if self.precedence >= precedence else self.wrap("(@)", r"\left(@\right)")

    def join(self, operator: str, right: "Notation") -> "Notation":
        precedence = PRODUCT if operator in "·/" else SUM
        left = self.bound_at(precedence)
        right = right.bound_at(precedence + (operator in "-/"))
        latex = f"{left.latex} {_OPERATORS.get(operator, operator)} {right.latex}"
        return Notation(f"{left.text} {operator} {right.text}", latex, precedence)
