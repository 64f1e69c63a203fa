"""Baskets that come as a line each, converted to a row per purchase."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, dropwhile, islice, takewhile, zip_longest
from string import digits
from typing import Any

import numpy as np
import pandas as pd

from simlab.files.source import check_limit
from simlab.schema.column_names import count_known_names, get_name_rank
from simlab.schema.column_roles import number_frame
from simlab.schema.diagnostics import Candidate, FileProblem, emit_note, note_dropped_rows
from simlab.schema.item_lists import split_cell
from simlab.schema.number_parsing import NOT_A_NUMBER, TICK_VALUES, parse_numbers
from simlab.schema.options import ReadOptions

LINE_LAYOUTS = ("lines", "named lines")
_SAMPLE_ROW_COUNT = 200


def read_basket_lines(rows: Iterable[Any], options: ReadOptions) -> pd.DataFrame | None:
    """Read rows that each list one basket.

    Args:
        rows: What ``number_rows`` yields. Only the first are taken if they are not baskets.
        options: The reader's options. One that names a column implies a header.

    Returns:
        The basket and the item of each purchase, or None for a long or a wide table.

    Raises:
        FileProblem: If the rows fit two layouts.
    """
    layout = options.layout
    names_columns = any([options.user, options.item, options.ignore, options.keep, options.columns])
    if options.kind != "baskets" or (layout not in LINE_LAYOUTS and (layout or names_columns)):
        return None
    rows = iter(rows)
    lines = dict(islice(rows, _SAMPLE_ROW_COUNT))
    top = [row for number, row in lines.items() if number >= (options.header_row or 0)]
    top = list(dropwhile(lambda row: len(row) < 2, top)) or top  # Below any titles.
    header = top[0] if top and (_heads_positions(top) or (options.header_row and layout)) else None
    if not (header or layout) and (options.header_row or not (top and _is_lines(top))):
        return None
    lines.update(rows)
    titles = _find_titles(lines) | set(takewhile(lambda x: header not in (None, lines[x]), lines))
    note_dropped_rows(sorted(titles), "a title")
    note_dropped_rows([x for x in lines if lines[x] == header][1:], "each repeats the header")
    baskets = [row for number, row in lines.items() if number not in titles and row != header]
    if header and header[0] == "Item(s)":  # Each basket's size.
        emit_note("These columns were left out: 'Item(s)'.", column_names=header[:1])
        baskets = [row[1:] for row in baskets if row[1:]]
        layout = "lines"
    elif header and not layout:
        layout = LINE_LAYOUTS[len(header) > 1 and not get_name_rank(header[0], "position")]
    purchases = _list_purchases(baskets, layout)
    check_limit(len(purchases), "ratings")
    return number_frame(purchases, ["basket", "item"])


def _list_purchases(baskets: list[list[str]], layout: str | None) -> list[tuple[str, str]]:
    """Pair each item with its basket's name, or with its number."""
    if all(len(row) == 1 for row in baskets):
        baskets = [split_cell(row[0]) or row for row in baskets]
    if layout != "lines" and all(": " in row[0] for row in baskets):  # Ann: tea, jam
        baskets = [row[0].split(": ", 1) + row[1:] for row in baskets]
        layout = "named lines"
    is_named = layout == "named lines" if layout else _starts_with_names(baskets)
    return [
        (row[0] if is_named else str(number), item)
        for number, row in enumerate(baskets, 1)
        for item in filter(None, row[is_named:])
    ]


def _find_titles(lines: dict[int, list[str]]) -> set[int]:
    """Find the comments, and the lone cells above a blank line that no other line has.

    Where most lines have a blank line below them, only the first can be a title.
    """
    counts = Counter(chain.from_iterable(lines.values()))
    numbers = list(lines)
    is_spaced = max(lines, default=0) > max(len(lines) + 2, 1.5 * len(lines))
    titles = set()
    for number in numbers[-2::-1]:
        first, *others = lines[number]
        is_lone = counts[first] == 1 and not others and (number == numbers[0] or not is_spaced)
        is_above_gap = number + 1 in titles or number + 1 not in lines
        if (is_lone and is_above_gap) or first.startswith(("# ", "sep=")):
            titles.add(number)
    return titles


def _are_ticks(cells: Iterable[str]) -> bool:
    """Return whether every cell is a tick, a number or a blank."""
    return NOT_A_NUMBER not in parse_numbers(np.fromiter(cells, object), None, TICK_VALUES, False)


def _heads_positions(top: list[list[str]]) -> bool:
    """Return whether the first row only heads positions in a basket, as "Item 1" does."""
    first, *body = top
    if get_name_rank(first[-1], "item_list"):
        return len(first) == 1 or len(first) == 2 < max(map(len, top))
    positions = [get_name_rank(name, "position") for name in first]
    cells = chain.from_iterable(row[1:] for row in body)
    return sum(positions) > 1 and all(positions[1:]) and not _are_ticks(cells)


def _is_lines(top: list[list[str]]) -> bool:
    """Tell lines of baskets from a table with a header. Raise FileProblem if both fit.

    A header's cells never recur. It has known names, or a word above a column of ticks. Lines have
    different lengths, or items that move between columns.
    """
    first, *body = top
    width = max(map(len, top))
    recurs = any(set(first).intersection(filter(None, row)) for row in body if row != first)
    positions = {(cell, index) for row in top for index, cell in enumerate(row) if cell}
    words = Counter(cell for cell, _ in positions)
    items_move = not _are_ticks(cell for cell in words if words[cell] > 1)
    has_names = count_known_names(first, "baskets") > items_move or any(
        count_known_names(row, "baskets") > 1 for row in body[:4]
    )
    has_ticks = any(
        any(cells) and _are_ticks(cells) and not _are_ticks([name])
        for start in range(min(3, len(top) // 2))  # The header may be below a wide title.
        for name, *cells in zip_longest(*top[start:], fillvalue="")
    )
    if not first[0] or ((has_names or has_ticks) and not recurs):
        return False
    is_irregular = items_move or len(set(map(len, top))) > 1
    if width == 1 or not body or (is_irregular and (recurs or len(first) < width)):
        return True
    choices: dict[str, Any] = {
        "Each line is a basket": {"layout": "lines"},
        "Each line is a name, then a basket": {"layout": "named lines"},
        "Each row below the header is a purchase": {"user": first[0], "item": first[1]},
        "Each row is a purchase, with no header": {
            "columns": ["user", "item", *map(str, range(3, width + 1))]
        },
    }
    candidates = [Candidate(*choice, top[:2]) for choice in choices.items()]
    raise FileProblem("Each line could be a basket, or one purchase.", "", candidates)


def _starts_with_names(rows: list[list[str]]) -> bool:
    """Return whether the first cells are names: all different, and never among recurring items.

    Raises:
        FileProblem: If the first cells are never items but may repeat, if the last cells may count
            the lines, or if only spaces could separate the items.
    """
    firsts = {row[0] for row in rows}
    lasts = {row[-1] for row in rows}
    items = [cell for row in rows for cell in row[1:] if cell]
    is_apart = bool(items) and firsts.isdisjoint(items)
    # Digits mark ids and dates, unless the items have them too.
    has_ids = all(re.search(r"\d", x) for x in firsts) and not all(
        re.search(r"\d", x) for x in items
    )
    candidates = [Candidate("Every cell is an item", {"layout": "lines"}, rows[:2])]
    if not items and " " in "".join(firsts):
        cause = "Each line has only one cell."
        candidates += [Candidate("Spaces separate items", {"delimiter": " "}, [rows[0][0].split()])]
    elif 2 < len(lasts) == len(rows) and "".join(lasts).isdigit() and "".join(items).strip(digits):
        cause = "Each line ends with a different number. If that counts the lines, delete it."
    elif is_apart and 2 < len(firsts) == len(rows) and len(set(items)) <= 0.75 * len(items):
        cause = f"Each line's first cell, such as {rows[0][0]!r}, is read as its name."
        emit_note(cause, 'layout="lines" reads it as an item.', layout="lines")
        return True
    elif is_apart and (has_ids or len(rows) > 3) and len(firsts) > (1 if has_ids else 2):
        cause = "Each line's first cell could be a name or an item. If it is neither, delete it."
        candidates += [Candidate("It is a name", {"layout": "named lines"}, rows[:2])]
    else:
        return False
    raise FileProblem(cause, "", candidates)
