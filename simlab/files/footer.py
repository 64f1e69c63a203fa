"""Leave out the rows below a header that are not data: its repeats, footnotes and totals."""

import re
from typing import Any

import numpy as np
import pandas as pd

from simlab.schema.column_names import get_name_rank
from simlab.schema.diagnostics import emit_note, note_dropped_rows
from simlab.schema.number_parsing import NOT_A_NUMBER, TICK_VALUES, parse_numbers
from simlab.schema.wide_tables import is_summary

MAX_FOOTER_ROW_COUNT = 8
_FOOTNOTE_START = r"(?i)\(\d+ |\* |©|__|--|(source|note|quelle)s?:"


def drop_footer_rows(rows: pd.DataFrame, header: list[str], kind: str) -> pd.DataFrame:
    """Return ``rows`` without repeats of ``header``, footnotes and totals, and note those."""

    def drop_rows(numbers: Any, reason: str) -> pd.DataFrame:
        note_dropped_rows(numbers, reason)
        return rows.drop(numbers) if len(numbers) else rows

    matches = rows[rows.to_numpy()[:, -1] == header[-1]]
    is_header = (matches.to_numpy() == header).all(axis=1)
    rows = drop_rows(matches.index[is_header], "each repeats the header")
    if min(rows.shape) < 2:
        return rows
    rows = drop_rows(_find_footnotes(rows), "a footnote")
    return rows if kind == "documents" else drop_rows(_find_totals(rows), "each sums up the others")


def _find_footnotes(rows: pd.DataFrame) -> list[int]:
    """Find the last rows, from one that follows a blank row or starts as a note does.

    Past its first cell, each is blank, or has no number and a word in a column of numbers.
    """
    tail = rows.iloc[1:].tail(MAX_FOOTER_ROW_COUNT)
    cells = np.vstack([rows.to_numpy()[0], tail])[:, 1:]
    values = parse_numbers(cells, allow_labels=False)
    is_number = np.isfinite(values)
    is_misfit = (is_number[0] & (values == NOT_A_NUMBER)).any(axis=1) & ~is_number.any(axis=1)
    is_note = is_misfit | (cells == "").all(axis=1)
    gaps = np.diff(rows.index)
    for index, text in enumerate(tail[0], -len(tail)):
        is_set_apart = gaps[index] > gaps[0] and " " in text
        if is_note[index:].all() and (is_set_apart or re.match(_FOOTNOTE_START, text)):
            return tail.index[index:].tolist()
    return []


def _find_totals(rows: pd.DataFrame) -> list[int]:
    """Find the last rows whose one word names a summary.

    Unless that is as plain as "Grand Total", the numbers must agree: a user may be called Sum.
    """
    totals: list[int] = []
    tail = rows.iloc[1:].tail(MAX_FOOTER_ROW_COUNT)
    for number, row in zip(tail.index, tail.to_numpy(), strict=True):
        values = parse_numbers(row)
        words = [cell for cell in row[values == NOT_A_NUMBER] if not cell.startswith("=")]
        if len(words) == 1 and (rank := get_name_rank(words[0], "summary")):
            is_number = np.isfinite(values)
            above = rows.loc[: min([number, *totals]) - 1, is_number].to_numpy()
            parts = parse_numbers(above, None, TICK_VALUES)
            if rank == 1 or not is_number.any() or is_summary(words[0], values[is_number], parts):
                totals.append(number)
            else:
                emit_note(f"Row {number}, {words[0]!r}, was read like the rest. Is it a total?")
    return totals
