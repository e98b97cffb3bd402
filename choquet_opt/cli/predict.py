"""`choquet-opt predict`."""

import sys
from typing import Any

import pandas as pd

from choquet_opt import saving
from choquet_opt.capacity import Capacity
from choquet_opt.cli import console, names
from choquet_opt.cli.commands import Predict
from choquet_opt.cli.outputs import check_outputs
from choquet_opt.cli.source import numbers, open_source, place, refuse
from choquet_opt.cli.training import ONLY_RANKS
from choquet_opt.core.errors import DataError
from choquet_opt.estimators.columns import YES_NO, Column
from choquet_opt.estimators.tables import listed
from choquet_opt.files import write_atomically
from choquet_opt.signomial import Signomial
from choquet_opt.tables import RawTable
from choquet_opt.tables.export import to_csv

_TRUTHS = {"false": 0, "true": 1}
_CURE = "Correct it, or leave the cell empty if it is missing."


def run(asked: Predict) -> None:
    check_outputs({"--out": asked.out}, [asked.model, asked.data], writes=".csv")
    model, about = saving.load_with_about(asked.model)
    raw = open_source(asked.data, asked)
    table = _outputs(model, _inputs(model, raw, about.get("file_columns"), asked.missing == "blank"), asked.explain)
    if about.get("ranks"):
        table = table.rename(columns={"prediction": "score"})
        raw.notes.append(ONLY_RANKS)
    kept = raw.as_written(names.columns(asked.keep, list(raw.columns), "--keep"))
    table = kept.rename(columns=lambda name: f"input_{name}" if name in [*table, raw.index.name] else name).join(table)
    for note in raw.notes:
        console.note(note)
    text = console.as_json(table) + "\n" if asked.as_json else to_csv(table)
    if asked.out:
        write_atomically(asked.out, text)
    else:
        sys.stdout.buffer.write(text.encode())  # UTF-8 in any locale
        sys.stdout.buffer.flush()


def _inputs(model: Any, raw: RawTable, file_columns: list[str] | None, skip_gaps: bool) -> pd.DataFrame:
    """The model's columns, under its names and in its order. With `skip_gaps`, only the rows that it can use."""
    columns, is_named = _columns(model)
    sources = _sources([column.name for column in columns], is_named, raw, file_columns)
    read_as = dict(zip(sources, columns, strict=True))
    table = raw.read(sources, {name: column.levels for name, column in read_as.items() if column.kind != "number"})
    X = pd.DataFrame({column.name: _checked(table[name], column) for name, column in read_as.items()}, copy=False)
    if getattr(model, "missing", "error") != "error" or not (gaps := table.isna()).any(axis=None):
        return X
    if not skip_gaps:
        name = gaps.any().idxmax()
        raise DataError(
            f"column {name!r} has a missing value {place(gaps[name])}, which this model cannot use. "
            "Fill it in, or pass --missing blank to predict nothing for such rows."
        )
    raw.notes.append(f"predicted nothing for the row with a missing value {place(gaps.any(axis=1))}")
    return X[~gaps.any(axis=1)]


def _outputs(model: Any, X: pd.DataFrame, explain: bool) -> pd.DataFrame:
    """The prediction, then each class's probability or else its score, then each column's part if asked."""
    if explain and not hasattr(model, "explain"):
        raise DataError("--explain is for Choquet models; a signomial's formula is its explanation")
    if X.empty:
        return pd.DataFrame({"prediction": []}, X.index)
    if isinstance(model, Capacity | Signomial):
        return pd.DataFrame({"prediction": getattr(model, "choquet", model)(X.to_numpy(dtype=float))}, X.index)
    table = pd.DataFrame({"prediction": model.predict(X)}, X.index)
    if hasattr(model, "classes_"):
        table = table.astype(object)  # so that whole labels stay whole beside a blank
        kind = "probability" if hasattr(model, "predict_proba") else "score"
        values = model.predict_proba(X) if kind == "probability" else model.decision_function(X)
        labels = model.classes_ if values.ndim == 2 else model.classes_[1:]
        table[[f"{kind}_{label}" for label in labels]] = values.reshape(len(X), -1)
    return table.join(model.explain(X).add_prefix("part_")) if explain else table


def _columns(model: Any) -> tuple[list[Column], bool]:
    """Its inputs, and whether they have names of their own."""
    if isinstance(model, Capacity):
        return [Column(str(name)) for name in model.criteria], model.criteria != tuple(range(model.m))
    if isinstance(model, Signomial):
        return [Column(name) for name in model.names], model.named
    return model._columns(), hasattr(model, "feature_names_in_")


def _sources(wanted: list[str], is_named: bool, raw: RawTable, file_columns: list[str] | None) -> list[str]:
    """The file's column for each input. Positions decide only where there are no names, and the widths agree."""
    every = list(raw.columns)
    if not raw.has_header and file_columns is not None and len(every) == len(file_columns):
        raw.notes.append("took the columns to be laid out as in the training file")
        return [every[file_columns.index(name)] for name in wanted]
    found = {name: names.matches(name, every) for name in wanted}
    if not raw.has_header or not (is_named or all(found.values())):
        if len(every) != len(wanted):
            layouts = f"the {len(wanted)} inputs" + (
                f", or the training file's {len(file_columns)}" if file_columns else ""
            )
            raise DataError(
                f"the file's {len(every)} columns cannot be matched by position, which needs just {layouts}. "
                f"Name them with --names; the model reads {listed(wanted, 30)}."
            )
        raw.notes.append(f"took the columns, in order, as {listed(wanted, 30)}")
        return every
    if absent := [name for name, matches in found.items() if not matches]:
        raise DataError(f"the data lack {listed(absent)}, which the model reads. They have {listed(every, 30)}.")
    for name, matches in found.items():
        if len(matches) > 1:
            raise DataError(f"the model's {name!r} could be any of {listed(matches)}; rename or remove the others")
    sources = [matches[0] for matches in found.values()]
    if len(set(sources)) < len(sources):
        shared = next(name for name in sources if sources.count(name) > 1)
        raise DataError(f"column {shared!r} could be several of the model's columns; spell them as {listed(wanted)}")
    return sources


def _checked(values: pd.Series, column: Column) -> pd.Series:
    """As numbers, or in the model's own spelling of each level."""
    if column.kind == "number":
        if values.dtype.kind == "O" and (words := values.dropna().astype(str).str.lower()).isin([*_TRUTHS]).all():
            values = words.map(_TRUTHS).reindex(values.index)  # booleans, written as text
        return numbers(values, f"and the model expects a finite number. {_CURE}")
    levels = column.levels or (*YES_NO, "0", "1")
    read = values.astype(object).map({cell: names.level(cell, levels) for cell in values.dropna().unique()})
    expected = f"one of {listed(levels)}" if column.levels else "yes or no"
    refuse(values, values.notna() & ~read.isin(levels), f"and the model expects {expected}. {_CURE}")
    return read
