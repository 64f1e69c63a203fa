"""What a reader reports: a note on what it left out, or a problem that the caller must settle."""

import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from simlab.utils.formatting import format_list, shorten_text


class Candidate(NamedTuple):
    """One possible reading of an input.

    Attributes:
        description: The reading, in a phrase that names no keyword argument.
        options: The keyword arguments that choose it, to add to those already given.
        preview: A few rows of text, as this reading sees them.
    """

    description: str
    options: dict[str, Any]
    preview: Any = ()

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.options.items())
        arguments = re.sub(r"(?<==)'([\w ]*)'", r'"\1"', arguments)
        rows = (shorten_text(" | ".join(row).replace("\n", "⏎"), 90) for row in self.preview)
        return "\n    ".join([f"\n- {self.description}: pass {arguments}", *rows])


class Diagnostic(Exception):
    """A message in parts, so that a widget can show controls in place of keyword arguments.

    The message may shorten a list. The attributes never do.

    Attributes:
        cause: What happened. It names no keyword argument.
        advice: What a programmer can do about it.
        candidates: The readings to choose between.
        cells: A row for each cell concerned: row, column, value, kind and cause.
        rows: The numbers of the whole rows concerned, or the names of the files.
        column_names: The names of the whole columns concerned.
        lines: The text of each line that cannot be parsed, by line number. ``read_cells`` takes
            corrections as ``replace_lines``.
        remedy: Each option that would help, with a suggested value or None.
    """

    def __init__(
        self,
        cause: str,
        advice: str = "",
        candidates: Sequence[Candidate] = (),
        cells: Any = None,
        rows: Iterable[Any] = (),
        column_names: Iterable[Any] = (),
        lines: Any = (),
        **remedy: Any,
    ) -> None:
        super().__init__(f"{cause} {advice}".strip() + "".join(map(str, candidates)))
        self.cause = cause
        self.advice = advice
        self.candidates = candidates
        self.cells = pd.DataFrame(cells, None, ["row", "column", "value", "kind", "cause"], object)
        self.rows = list(rows)
        self.column_names = list(column_names)
        self.lines = dict(lines)
        self.remedy = {name: None for entry in candidates for name in entry.options} | remedy


class FileNote(Diagnostic, UserWarning):
    """A warning that a reader left something out, or chose something."""


class FileProblem(Diagnostic, ValueError):
    """An input cannot be read as it stands, or has several readings, listed in ``candidates``."""


def emit_note(*arguments: Any, **data: Any) -> None:
    """Warn with a new :class:`FileNote`, even if the same note was given for another file."""
    warnings.warn_explicit(FileNote(*arguments, **data), FileNote, "simlab", 0)


def note_dropped_rows(rows: Iterable[Any], reason: str) -> None:
    """Warn that the numbered ``rows``, if there are any, were left out for ``reason``."""
    if rows := list(dict.fromkeys(rows)):
        emit_note(f"Left out row(s) {format_list(rows)}: {reason}.", rows=rows)


def mark_cells(cells: pd.Series, kind: str, cause: str) -> list[tuple[Any, ...]]:
    """List some of a column's ``cells`` as ``Diagnostic.cells``. ``cause`` may format the value."""
    return [(row, cells.name, cell, kind, cause.format(cell)) for row, cell in cells.items()]


def raise_for_cells(cells: list[tuple[Any, ...]], **data: Any) -> None:
    """Raise a FileProblem that lists the marked ``cells``, if any, and locates the first."""
    for row, column, *_, cause in cells:
        total = f" {len(cells):,} cells need mending." if len(cells) > 1 else ""
        cause = f"Row {row!r}, column {column!r}: {cause}{total}"
        raise FileProblem(cause, cells=cells, **data)


def build_preview(table: pd.DataFrame) -> list[list[str]]:
    """Return the text of a table's first few cells, as a candidate's preview."""
    return table.iloc[:2, :8].astype(str).fillna("").to_numpy().tolist()
