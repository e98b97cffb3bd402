"""Vectorised expressions: a constant plus linear maps of leaves."""

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from choquet_opt.core.arguments import floats
from choquet_opt.core.arrays import Matrix, Vector, compressed
from choquet_opt.core.errors import DataError, ModelError
from choquet_opt.modeling import coefficients
from choquet_opt.modeling.constraints import Constraint
from choquet_opt.modeling.leaf import Leaf
from choquet_opt.modeling.notation import PRODUCT, Notation
from choquet_opt.modeling.point import Point

if TYPE_CHECKING:
    from choquet_opt.modeling.variables import Scale


class Expression:
    """A scalar or a vector. Combine with +, −, data times it, `A @ e`, indexing, `sum`, `mean` and `abs`.

    With `per=gamma`, the parts hold gamma times the expression's value, and that is what a solver sees.
    """

    __array_ufunc__ = None
    __pandas_priority__ = 5000
    labels: tuple[str, ...] | None = None
    """Names of the entries. Two labelled operands, such as `mu.shapley()` and a Series, are matched by them."""

    def __init__(
        self, parts: dict[Leaf, Matrix], constant: Vector, notation: Notation, per: "Scale | None" = None
    ) -> None:
        self.parts = parts
        self.constant = constant
        self.notation = notation
        self.per = per

    @staticmethod
    def of_leaf(leaf: Leaf, notation: Notation, per: "Scale | None" = None) -> "Expression":
        return _Derived({leaf: np.ones(leaf.size)}, np.zeros(leaf.size), notation, per)

    @staticmethod
    def of(value: Any) -> "Expression":
        """An expression as it is, and numbers as a constant one."""
        if isinstance(value, Expression):
            return value
        if hasattr(value, "as_vector"):
            return value.as_vector()
        if isinstance(value, int | float) and abs(value) < 1e300:
            return _Derived({}, np.array([value], dtype=float), Notation.of_data(value))
        constant = np.atleast_1d(floats(value, f"expected numbers or an expression, got {type(value).__name__}"))
        if constant.ndim != 1 or not np.isfinite(constant).all():
            raise DataError("data in an expression must be a finite number or a one-dimensional array of them")
        index = getattr(value, "index", None)
        has_names = len(constant) > 1 and getattr(index, "inferred_type", None) == "string"
        return _Derived({}, constant, Notation.of_data(value)).labelled(index if has_names else None)

    @property
    def size(self) -> int:
        return len(self.constant)

    @property
    def is_convex(self) -> bool:
        return all((coefficients.entries(c) >= 0).all() for leaf, c in self.parts.items() if leaf.convex)

    @property
    def is_affine(self) -> bool:
        return not any(leaf.convex for leaf in self.parts)

    def leaves(self) -> Iterator[Leaf]:
        """Every leaf, those inside atoms included."""
        if self.per is not None:
            yield self.per.leaf
        for leaf in self.parts:
            yield leaf
            for argument in leaf.arguments:
                yield from argument.leaves()

    def contributions(self, point: Point) -> list[Vector]:
        """The summands of what a solver sees."""
        return [self.constant, *(coefficients.apply(c, point.leaf(leaf)) for leaf, c in self.parts.items())]

    def stored(self, point: Point) -> Vector:
        """The value as a solver sees it, which is gamma times the true one under `per=gamma`."""
        return np.add.reduce(self.contributions(point))

    def evaluate(self, point: Point) -> Vector:
        return self.stored(point if self.per is None else point.at_unit_scale())

    def printed_as(self, notation: Notation | str) -> "Expression":
        """The same expression under another name in `print(model)`."""
        notation = Notation.words(notation) if isinstance(notation, str) else notation
        return _Derived(self.parts, self.constant, notation, self.per).labelled(self.labels)

    def labelled(self, labels: Iterable[str] | None) -> "Expression":
        """The same expression, with names for its entries."""
        if labels is None:
            return self
        named = _Derived(self.parts, self.constant, self.notation, self.per)
        named.labels = tuple(labels)
        return named

    def _matched(self, other: "Expression") -> "Expression":
        """`other`, with its entries in the order of this expression's labels."""
        if self.labels is None or other.labels is None or self.labels == other.labels:
            return other
        if sorted(self.labels) != sorted(other.labels):
            raise DataError(
                f"{self} runs over {list(self.labels)} but {other} over {list(other.labels)}; make them agree"
            )
        return other[list(self.labels)].printed_as(other.notation)

    def sum(self, axis: None = None, out: None = None) -> "Expression":  # as numpy calls it
        if self.size == 1:
            return self
        return self.mapped(np.ones((1, self.size)), self.notation.wrap("sum(@)", r"\sum\left(@\right)"))

    def mean(self, axis: None = None, dtype: None = None, out: None = None) -> "Expression":
        if not self.size:
            raise DataError(f"{self} has no entries to take the mean of")
        return self.mapped(np.full((1, self.size), 1 / self.size), self.notation.call("mean"))

    def broadcast(self, size: int) -> "Expression":
        if self.size == size:
            return self
        if self.size != 1:
            raise DataError(f"{self} has {self.size} entries where {size} are needed; the lengths must match")
        return self.mapped(np.ones((size, 1)), self.notation)

    def mapped(self, matrix: Matrix, notation: Notation) -> "Expression":
        """`matrix @ self`, for a dense or CSR matrix of finite floats that nobody will change."""
        parts = {leaf: coefficients.compose(matrix, c, leaf.size) for leaf, c in self.parts.items()}
        return _Derived(parts, matrix @ self.constant, notation, self.per)

    def _scaled(self, factors: Vector, notation: Notation, per: "Scale | None") -> "Expression":
        wide = self if len(factors) == 1 else self.broadcast(len(factors))
        factors = factors if len(factors) == wide.size else factors.repeat(wide.size)
        parts = {leaf: coefficients.scale_rows(c, factors) for leaf, c in wide.parts.items()}
        return _Derived(parts, wide.constant * factors, notation, per).labelled(self.labels)

    def _in_units(self, per: "Scale | None", whole: Notation) -> "Expression":
        if per is None or self.per is per:
            return self
        if self.parts:
            name = per.notation.text
            raise ModelError(
                f"{whole.text} is not linear: {self} is not stored per {name}, and the rest is. "
                f"Declare its variables with per={name}, or multiply the rest by {name}."
            )
        return _Derived({per.leaf: self.constant}, np.zeros(self.size), self.notation, per)

    def _plus(self, other: "Expression", notation: Notation) -> "Expression":
        other = self._matched(other)
        size = other.size if self.size == 1 else self.size
        per = self.per if self.per is not None else other.per
        left, right = (side.broadcast(size)._in_units(per, notation) for side in (self, other))
        parts = dict(left.parts)
        for leaf, c in right.parts.items():
            parts[leaf] = coefficients.add(parts[leaf], c) if leaf in parts else c
        return _Derived(parts, left.constant + right.constant, notation, per).labelled(self.labels or other.labels)

    def _times(self, other: "Expression") -> "Expression":
        notation = self.notation.join("·", other.notation)
        for factor, rest in ((self, other), (other, self)):
            if not factor.parts:
                return rest._scaled(rest._matched(factor).constant, notation, rest.per)
            is_scale = rest.per is not None and factor.per is None and list(factor.parts) == [rest.per.leaf]
            if is_scale and not factor.constant.any():
                return rest._scaled(next(iter(factor.parts.values())), notation, None)
        raise ModelError(
            f"{notation.text} multiplies two unknowns, so it is not linear. "
            "Only a Scale may multiply what is declared per that scale; anything else needs model.to_cvxpy()."
        )

    def _meets_terms(self, other: Any) -> bool:
        """A scalar beside a per-term expression is repeated for each term, and no family is listed."""
        return self.size == 1 and hasattr(other, "as_vector")

    def __add__(self, other: Any) -> "Expression":
        if self._meets_terms(other):
            return other.lift(self) + other
        other = Expression.of(other)
        return self._plus(other, self.notation.join("+", other.notation))

    def __radd__(self, other: Any) -> "Expression":
        return self if isinstance(other, int) and other == 0 else Expression.of(other) + self

    def __neg__(self) -> "Expression":
        inner = self.notation.bound_at(PRODUCT)
        return self._scaled(np.array([-1.0]), Notation(f"-{inner.text}", f"-{inner.latex}", PRODUCT), self.per)

    def __sub__(self, other: Any) -> "Expression":
        if self._meets_terms(other):
            return other.lift(self) - other
        other = Expression.of(other)
        return self._plus(-other, self.notation.join("-", other.notation))

    def __rsub__(self, other: Any) -> "Expression":
        return Expression.of(other) - self

    def __mul__(self, other: Any) -> "Expression":
        return self._times(Expression.of(other))

    def __rmul__(self, other: Any) -> "Expression":
        return Expression.of(other)._times(self)

    def __truediv__(self, other: Any) -> "Expression":
        divisor = self._matched(Expression.of(other))
        if divisor.parts or not divisor.constant.all():
            raise ModelError(f"{self} can be divided only by nonzero numbers")
        return self._scaled(1 / divisor.constant, self.notation.join("/", divisor.notation), self.per)

    def __pow__(self, power: Any) -> "Expression":
        raise ModelError(f"a power of {self} is not linear; write co.sum_squares(e), or co.squared(e, target) by row")

    def __rmatmul__(self, data: Matrix) -> "Expression":
        names = getattr(data, "columns", getattr(data, "index", None))
        if self.labels is not None and getattr(names, "inferred_type", None) == "string":
            order = self._matched(Expression.of(np.arange(len(data.T))).labelled(names)).constant.astype(int)
            data = np.asarray(data)[..., order]
        matrix = coefficients.as_sparse(data).astype(float) if sparse.issparse(data) else np.array(data, float, ndmin=2)
        if matrix.shape[1] != self.size or not np.isfinite(coefficients.entries(matrix)).all():
            raise DataError(f"a matrix times {self} needs {self.size} columns of finite numbers")
        return self.mapped(matrix, Notation.of_data(data).join("·", self.notation))

    def __matmul__(self, data: Matrix) -> "Expression":
        return self.__rmatmul__(data.T if hasattr(data, "T") else np.asarray(data).T)

    def __getitem__(self, index: Any) -> "Expression":
        names = [index] if isinstance(index, str) else index
        if isinstance(names, list) and names and all(isinstance(name, str) for name in names):
            if unknown := [name for name in names if name not in (self.labels or ())]:
                raise DataError(f"{self} has no entry {unknown[0]!r}; its labels are {self.labels}")
            index = [(self.labels or ()).index(name) for name in names]
        chosen = np.atleast_1d(np.arange(self.size)[index])
        if chosen.ndim != 1:
            raise DataError(f"{self} is a vector, so its index must be a position, a slice or a flat list or mask")
        count = len(chosen)
        selection = compressed(sparse.csr_array, np.ones(count), chosen, np.arange(count + 1), (count, self.size))
        label = str(index) if isinstance(index, int | np.integer) else f"{count} of {self.size}"
        inner = self.notation.bound_at(PRODUCT + 1)
        part = self.mapped(selection, Notation(f"{inner.text}[{label}]", rf"{{{inner.latex}}}_{{\text{{{label}}}}}"))
        return part.labelled([self.labels[i] for i in chosen] if self.labels and count > 1 else None)

    def __abs__(self) -> "Expression":
        from choquet_opt.modeling.atoms import kink

        return kink(self, 1.0, 1.0).printed_as(self.notation.wrap("|@|", r"\left|@\right|"))

    def _compare(self, sense: str, other: Any) -> Constraint:
        if self._meets_terms(other):
            return other.lift(self)._compare(sense, other)
        other = Expression.of(other)
        return Constraint.comparing(self - other, sense, self.notation.join(sense, other.notation))

    def __le__(self, other: Any) -> Constraint:
        return self._compare("<=", other)

    def __ge__(self, other: Any) -> Constraint:
        return self._compare(">=", other)

    def __eq__(self, other: Any) -> Constraint:  # type: ignore[override]
        return self._compare("==", other)

    def __lt__(self, other: Any) -> Constraint:
        raise ModelError(f"a strict inequality on {self} has no optimum; use <= or >= with a margin")

    __gt__ = __lt__
    __hash__ = object.__hash__

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        """An opaque object to numpy, so that scipy's sparse matrices hand `A @ expression` over to us."""
        if dtype is not None and np.dtype(dtype) != object:
            raise TypeError(f"{self} is an expression, not numbers; read its value from a result")
        if sys._getframe(1).f_code.co_name == "dot":  # pandas never hands `@` over, and would fail obscurely
            raise ModelError(f"pandas cannot multiply by {self}; write e @ frame.T or e @ series instead")
        wrapper = np.empty((), dtype=object)
        wrapper[()] = self
        return wrapper

    def __iter__(self) -> Iterator["Expression"]:
        return (self[index] for index in range(self.size))

    def __len__(self) -> int:
        return self.size

    def __repr__(self) -> str:
        return self.notation.text

    def _repr_latex_(self) -> str:
        return f"${self.notation.latex}$"


class _Derived(Expression):
    """A sibling of the variable classes: Python would swap the sides of `parent >= subclass`, and the dual's sign."""
