"""From a file's table and the options of `fit` to what an estimator takes. Nothing is left out without a note."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from choquet_opt.cli import names
from choquet_opt.cli.commands import Fit
from choquet_opt.cli.source import is_bundled, numbers, place, refuse
from choquet_opt.core.errors import DataError
from choquet_opt.estimators.columns import YES_NO, Column, as_text, is_yes_no, looks_like_identifier
from choquet_opt.estimators.tables import listed
from choquet_opt.tables import RawTable
from choquet_opt.tables.values import ColumnError, is_missing

DIRECTIONS = ("rising", "falling", "middle", "unordered", "auto")
MOST_CLASSES = 20
ONLY_RANKS = "the model scores rows in order to rank them, and a score is no rating"
_COLUMN_CURES = "--ignore leaves a column out, and --categories takes its values as categories."


@dataclass
class Training:
    """`per_row` holds the further arguments of `fit`, which follow the rows into a split."""

    X: pd.DataFrame
    y: pd.Series
    per_row: dict[str, pd.Series] = field(default_factory=dict)
    directions: dict[str, Any] = field(default_factory=dict)
    classes: list[str] | None = None
    notes: list[str] = field(default_factory=list)
    raw_outcome: pd.Series | None = None
    """A bundled set's, which takes the place of its two classes for any task but those."""
    task: str | None = None
    """That of the formulation, unless the estimator brings its own."""

    @property
    def ranks(self) -> bool:
        return self.task == "ranking"


def texts(values: pd.Series) -> pd.Series:
    return values.astype(object).map(as_text)


def training_data(raw: RawTable, roles: Fit) -> Training:
    every, notes = list(raw.columns), list(raw.notes)
    target, ignored = roles.target, names.columns(roles.ignore, every, "--ignore")
    raw_outcome = None
    if is_bundled(roles.data):  # each of its two outcomes would give the other away
        if target is None and roles.positive is None:
            target, raw_outcome = "class", raw.read(["target"])["target"]
        target = target or "target"
        ignored += ["target", "class"]
    if target is None:
        raise DataError(f"name the column to predict with --target; the file has {listed(every, 30)}")
    target, per_row = names.column(target, every, "--target"), _per_row(roles, every)
    features = [name for name in every if name not in {target, *per_row.values(), *ignored}]
    if not features:
        raise DataError("no column is left to learn from; check --ignore, and --separator if the file has more columns")
    numeric = names.columns(roles.numeric, every, "--numeric")
    directions = dict(_direction(text, every) for text in roles.direction or ())
    categories = names.columns(roles.categories, every, "--categories")
    categories += [name for name, said in directions.items() if said == "unordered" or isinstance(said, list)]
    if unused := [name for name in (*numeric, *categories, *directions) if name not in features]:
        raise DataError(f"--direction, --numeric and --categories are for inputs, and {unused[0]!r} is not one")
    if both := set(numeric) & set(categories):
        raise DataError(f"column {both.pop()!r} cannot be both --numeric and categories")

    required = list(dict.fromkeys([target, *per_row.values()]))
    declared = {name: said for name, said in directions.items() if isinstance(said, list)}
    declared |= {target: names.items(roles.classes)} if roles.classes else {}
    # A level that was typed, such as NA, is no gap.
    kept = {name: list(filter(is_missing, declared.get(name, ()))) for name in (*categories, *declared)}
    try:
        table = raw.read([*features, *required], kept)
    except ColumnError as error:
        if error.column in required:
            raise
        raise DataError(f"{error}. {_COLUMN_CURES}") from None
    table = _without_gaps(table, features, required, roles.missing, notes)
    X = {}
    for name in features:
        values = table[name].astype("category") if name in categories else table[name]
        if name in numeric or values.dtype.kind in "iuf":
            values = numbers(values, "which is no finite number; correct it")
        X[name] = _checked(values, name in (*numeric, *categories, *directions), name == every[0], notes)
        if isinstance(directions.get(name), list):
            directions[name] = _all_levels(directions[name], values, "--direction")

    y = table[target] if roles.positive is None else _two_classes(table[target], names.items(roles.positive), notes)
    classes = None if roles.classes is None else names.items(roles.classes)
    if "sample_weight" in per_row:
        weights = table[per_row["sample_weight"]]
        refuse(weights, numbers(weights, "and --weights takes numbers") < 0, "and --weights must be at least 0")
    extras = {argument: _yes_as_true(table[name]) for argument, name in per_row.items()}
    return Training(pd.DataFrame(X), y, extras, directions, classes, notes, raw_outcome)


def suit_target(data: Training, is_classifier: bool, model: str) -> None:
    """Give the target the type that this kind of model takes, or refuse it."""
    if data.raw_outcome is not None and (data.task == "ordinal" or not is_classifier):
        data.y = data.raw_outcome
    y = data.y
    if data.classes is not None:
        data.classes = _all_levels(data.classes, y, "--classes")
    if data.ranks:
        data.notes.append(ONLY_RANKS)
        y = y if data.classes is None else texts(y).map(data.classes.index)
        data.y = numbers(y, "and a rating must be a number, or listed in --classes from lowest to highest")
    elif not is_classifier:
        if data.classes is not None:
            raise DataError(f"{model} predicts a number, so it takes no --classes")
        data.y = numbers(y, "and a regression needs numbers; for classes, fit choquistic, sscr or sc0")
    elif data.classes is None and (y.nunique() > MOST_CLASSES or (y.dtype.kind == "f" and (y % 1).any())):
        raise DataError(
            f"the target {y.name!r} has {y.nunique():,} different values, and does not look like classes. To predict "
            "a number, fit sscr_regression, sc0_regression or choquet_regression. Or make two classes with --positive, "
            "or list them all with --classes."
        )
    elif y.dtype.kind == "f" and not (y % 1).any():
        data.y = y.astype(np.int64)
    if is_classifier and data.classes is None:
        _note_lone_value(data.y, data.notes)


def _note_lone_value(values: pd.Series, notes: list[str]) -> None:
    if (alone := ~values.duplicated(keep=False) & values.notna()).any():
        notes.append(f"{values.name!r} is {as_text(values[alone].iloc[0])!r} only {place(alone)}; check its spelling")


def _per_row(roles: Fit, every: list[str]) -> dict[str, str]:
    found = {} if roles.weights is None else {"sample_weight": names.column(roles.weights, every, "--weights")}
    for text in roles.extra or ():
        argument, sign, name = text.partition("=")
        if not sign or not argument.isidentifier() or argument in ("X", "y"):
            raise DataError(f"--extra takes ARGUMENT=COLUMN, as in groups=sex, and got {text!r}")
        found[argument] = names.column(name, every, "--extra")
    return found


def _yes_as_true(values: pd.Series) -> pd.Series:
    """A model file would take the text "no" for true."""
    return texts(values).str.lower().map(YES_NO).astype(bool) if is_yes_no(values) else values


def _direction(text: str, every: list[str]) -> tuple[str, Any]:
    name, said = names.assignment(text, every, "--direction")
    if said.lower() in DIRECTIONS:
        return name, said.lower()
    if len(levels := names.items(said)) < 2:
        raise DataError(
            f"--direction for {name!r} is {said!r}. Use {', '.join(DIRECTIONS)}, or list its levels from worst to best."
        )
    return name, levels


def _without_gaps(
    table: pd.DataFrame, features: list[str], required: list[str], missing: str, notes: list[str]
) -> pd.DataFrame:
    gaps = table[[*required, *features]].isna()
    for name in features:
        if gaps[name].all():
            raise DataError(f"column {name!r} has no values at all; leave it out with --ignore")
    for name in gaps.columns[gaps.any()] if missing == "error" else ():
        cure = "" if name in required else ", or --missing learned to give a gap a value of its own"
        raise DataError(
            f"column {name!r} has a missing value {place(gaps[name])}. "
            f"Fill it in, or pass --missing drop to leave such rows out{cure}."
        )
    dropped = (gaps if missing == "drop" else gaps[required]).any(axis=1)
    if dropped.all():
        raise DataError(f"every row has a missing value, most of them in {gaps.sum().idxmax()!r}; fill them in")
    if dropped.any():
        notes.append(f"left out the row with a missing value {place(dropped)}")
    return table[~dropped]


def _checked(values: pd.Series, is_declared: bool, is_first: bool, notes: list[str]) -> pd.Series:
    """Text becomes a Categorical, so that a model fitted on some rows knows the levels of the others."""
    if values.dtype.kind == "f":
        if not is_declared and looks_like_identifier(values.dropna(), is_first):
            raise DataError(
                f"column {values.name!r} looks like an identifier. Leave it out with --ignore or, if it is a "
                "measurement, name it in --numeric."
            )
        return values
    try:
        column = Column.of(values)
    except DataError as error:
        said = str(error).partition(" or, if the values are categories")[0].rstrip(".")  # less a cure in pandas
        raise DataError(f"{said}. {_COLUMN_CURES}") from None
    if column.kind == "unordered" and not is_declared:
        notes.append(f"column {values.name!r} is used as categories without an order: {listed(column.levels, 5)}")
        _note_lone_value(values, notes)
    return values.astype("category") if column.kind == "unordered" else values


def _all_levels(typed: list[str], values: pd.Series, option: str) -> list[str]:
    """The typed levels in the file's spelling. Every value in the column must be among them."""
    cells = texts(values.dropna())
    levels = [names.level(item, list(cells.unique())) for item in typed]
    refuse(cells, ~cells.isin(levels), f"which {option} does not list. Its values are {listed(cells.unique())}.")
    return levels


def _two_classes(y: pd.Series, typed: list[str], notes: list[str]) -> pd.Series:
    cells = texts(y)
    if len(typed) == 1 and y.dtype.kind in "iuf" and (cut := re.fullmatch(r"([<>]=?)\s*(-?\d+\.?\d*)", typed[0])):
        chosen = {"<": y.lt, "<=": y.le, ">": y.gt, ">=": y.ge}[cut[1]](float(cut[2]))
    else:
        typed = [names.level(item, list(cells.unique())) for item in typed]
        if absent := [item for item in typed if not (cells == item).any()]:
            raise DataError(f"--positive {absent[0]!r} is not among the values of {y.name!r}: {listed(cells.unique())}")
        chosen = cells.isin(typed)
    if chosen.all() or not chosen.any():
        raise DataError(f"--positive marks {'every' if chosen.any() else 'no'} row, and two classes are needed")
    notes.append(f"the class is yes where {y.name!r} is {' or '.join(typed)} ({chosen.sum():,} rows), and else no")
    return chosen.map({True: "yes", False: "no"})
