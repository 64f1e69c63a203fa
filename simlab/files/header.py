"""Find the header in a grid of cells, and leave out the rows that are not data."""

import re
from typing import Any

import numpy as np
import pandas as pd

from simlab.files.delimited import TOP_ROW_COUNT
from simlab.files.exports import read_header_rows
from simlab.files.footer import drop_footer_rows
from simlab.files.source import check_table_size
from simlab.schema.column_names import count_known_names
from simlab.schema.column_roles import HEADER_ADVICE
from simlab.schema.diagnostics import (
    Candidate,
    FileProblem,
    build_preview,
    note_dropped_rows,
)
from simlab.schema.number_parsing import parse_numbers
from simlab.schema.options import ReadOptions
from simlab.utils.formatting import format_list

MAX_TITLE_ROW_COUNT = 20
_MOVIELENS_ROW = r"\d+ \d+ [\d.,]+ \d{9,10}"  # u.data and ratings.dat have no header.
_USUAL_COLUMNS = frozendict(ratings="user item rating", baskets="user item")


def build_table(rows: pd.DataFrame, options: ReadOptions, lengths: Any = ()) -> pd.DataFrame:
    """Build the table below a grid's header.

    Args:
        rows: The rows that are not blank, as ``pad_rows`` gives them.
        options: The reader's options.
        lengths: How many cells each of the first rows had in a text file, blank rows included.

    Returns:
        The cells, indexed by row number, under distinct column names.

    Raises:
        FileProblem: If the header is in doubt, a row is longer than it, or there are no rows.
    """
    if rows.empty:
        raise FileProblem("The file is empty. Check that it is the one you meant.")
    header = options.columns
    if options.kind == "ratings" and re.fullmatch(_MOVIELENS_ROW, " ".join(rows.iloc[0])):
        header = header or ["user", "item", "rating", "timestamp"]
    number = options.header_row
    if is_inferred := number is None and not header:
        number = _find_header_row(rows.head(TOP_ROW_COUNT), options.kind)
    facts: dict[str, Any] = {}
    if number is not None:
        if number not in rows.index:
            raise FileProblem(f"header_row is {number!r}, but that row is blank or absent.")
        note_dropped_rows(rows.index[rows.index < number], "above the header")
        rows = rows.loc[number:]
        names, facts, row_count = read_header_rows(rows.head(1 if options.is_saved else 3))
        if is_inferred and row_count == 1:
            _check_header(rows.head(TOP_ROW_COUNT), options.kind)
        is_short = row_count == 1 and number <= len(lengths)
        header = header or names[: lengths[number - 1] if is_short else None]
        rows = rows.iloc[row_count:]
    width = len(header)
    if len(overlong := rows.index[rows.iloc[:, width:].astype(bool).any(axis=1)]):
        raise FileProblem(
            f"Row {overlong[0]} has {np.flatnonzero(rows.loc[overlong[0]])[-1] + 1} cells but the "
            f"header has {width}: {format_list(header)}. Head every column, and quote a cell that "
            "holds the delimiter.",
            f"If the header is further down, give header_row=. {HEADER_ADVICE}",
            rows=overlong,
            columns=None,
        )
    if rows.empty:
        raise FileProblem(f"There are no rows below the header {format_list(header)}.")
    check_table_size(len(rows), width, options.kind)
    rows = rows.reindex(columns=range(width), fill_value="")
    if not options.is_saved:
        rows = drop_footer_rows(rows, header, options.kind)
    elif not header[0]:  # A wide table, whatever its items are called.
        facts = {"roles": ["user"] + ["rating"] * width}
    is_repeat = pd.Index(header).duplicated()
    names = [
        f"{name} (column {index + 1})".strip() if is_repeat[index] or name == "" else str(name)
        for index, name in enumerate(header)
    ]
    is_used = [name != "" or any(rows[index]) for index, name in enumerate(header)]
    table = rows.set_axis(names, axis=1).loc[:, is_used]
    table.attrs = {"saved": options.is_saved, "delimiter": options.delimiter}
    for key, values in facts.items():
        table.attrs[key] = {name: x for name, x in zip(names, values, strict=False) if x}
    return table


def classify_first_row(rows: pd.DataFrame, kind: str) -> str:
    """Classify the first of ``rows`` as "header", "data" or "unknown", against the others.

    A header has a known name, a blank corner, or a word above a column of numbers. Data has a cell
    that recurs in its column, or a number like those below it, which a year above counts is not.
    """
    grid = rows.to_numpy()
    grid = grid[:, grid.astype(bool).any(axis=0)][:, :TOP_ROW_COUNT]
    first = grid[0]
    body = grid[(grid != first).any(axis=1)]
    head, values = (abs(parse_numbers(cells, allow_labels=False)) for cells in (first, body))
    is_number = np.isfinite(values)
    is_numeric = is_number.sum(axis=0) > 2 * np.isinf(values).sum(axis=0)
    if count_known_names(first, kind) or not first[0] or np.isinf(head[is_numeric]).any():
        return "header"
    is_year = (abs(head - 2000) < 100) & (abs(values - 2000) >= 100).any(axis=0)
    is_alike = is_numeric & ~is_year & (head <= 10 * values.max(0, initial=0, where=is_number))
    if is_alike.any() or ((body == first) & (first != "")).any():
        return "data"
    return "header" if is_numeric.any() else "unknown"


def _find_header_row(top: pd.DataFrame, kind: str) -> int:
    """Return the number of the first row with several cells, or of a better header below it.

    A rival heads every column, is not data, and has as many known names. If the first row heads
    every column too, the rival must follow one of few blank rows.

    Raises:
        FileProblem: If no blank row, known name or column of numbers decides between two rows.
    """
    numbers = top.index.tolist()
    grid = top.to_numpy()
    is_filled = grid.astype(bool)
    is_set_apart = np.diff(numbers, prepend=numbers[0]) > 1
    name_counts = [count_known_names(row[:TOP_ROW_COUNT], kind) for row in grid]
    can_head = [row[is_filled[i + 1 :].any(axis=0)][1:].all() for i, row in enumerate(is_filled)]
    best = first = 0 if can_head[0] else (is_filled.sum(axis=1) > 1).argmax()
    is_tied = False
    for index in range(first + 1, min(len(top) - 1, MAX_TITLE_ROW_COUNT)):
        gain = name_counts[index] - max(name_counts[:index])
        if can_head[first]:
            is_rival = gain >= 0 and is_set_apart[index] and is_set_apart.sum() < 3
        else:
            is_near = gain >= 0 and (index == first + 1 or name_counts[index] > 1)
            is_rival = is_near or is_set_apart[index]
        verdict = is_rival and can_head[index] and classify_first_row(top[index:], kind)
        has_digits = re.search(r"\d", "".join(grid[index]))
        is_tied = can_head[first] and verdict == "header" and not (gain or has_digits)
        if is_tied or (verdict in ("header", "unknown") and (gain or not can_head[first])):
            best = index
            break
    is_evident = not best or is_set_apart[: best + 1].any()
    if not is_tied and (is_evident or classify_first_row(top[best:], kind) == "header"):
        return numbers[best]
    above = min(first, best - 1)
    candidates = [_propose_header(top[index:]) for index in (above, best)]
    if first:
        candidates.append(Candidate("There is one column", {"delimiter": ""}, [[grid[0, 0]]]))
    raise FileProblem(f"Row {numbers[above]} could be a title, or the header.", "", candidates)


def _propose_header(rows: pd.DataFrame) -> Candidate:
    number = int(rows.index[0])
    return Candidate(f"Row {number} is the header", {"header_row": number}, build_preview(rows))


def _check_header(top: pd.DataFrame, kind: str) -> None:
    """Raise FileProblem if the first row looks like data, or is a document's sentence."""
    first = top.iloc[0].tolist()
    longest = max(first, key=len)
    words = longest.split()
    is_sentence = (
        kind == "documents"
        and len(words) > (4 if len(first) > 1 else 1)
        and not (words[-1].endswith("?") or count_known_names(words, kind))
    )
    if classify_first_row(top, kind) in ("data", "unknown" if is_sentence else ""):
        names = _USUAL_COLUMNS.get(kind, "").split()[: len(first)]
        if kind == "documents":  # Only one other column is sure to be the label.
            other = "label" if len(first) == 2 else ""
            names = ["text" if cell is longest else other for cell in first]
        names += [""] * (len(first) - len(names))
        names = [name or f"column {number}" for number, name in enumerate(names, 1)]
        no_header = Candidate("There is no header", {"columns": names}, [names, first])
        cause = f"The first row looks like data: {format_list(first)}."
        raise FileProblem(cause, "", [no_header, _propose_header(top)])
