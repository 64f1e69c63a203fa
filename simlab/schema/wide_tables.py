"""In a wide table, find the column that names the rows, and the columns that hold no ratings."""

from typing import Any

import numpy as np
import pandas as pd

from simlab.schema.column_roles import Column, Schema, is_numbered
from simlab.schema.column_types import MAX_SCALE_VALUE
from simlab.schema.number_parsing import NOT_A_NUMBER

MAX_SCALE_WORD_COUNT = 11
# By the first letters of a summary's name.
_STATISTICS = frozendict(med="median", min="min", low="min", max="max", hig="max")


def assign_wide_roles(schema: Schema) -> list[Column]:
    """Assign a wide table's roles, and return the rating columns that may hold something else.

    A column is left out if it holds ids, dates or prose, or if its name and its values agree that
    it holds no ratings. The scale's top is 10, 100 or none: the least that a quarter fit under.
    """
    has_index = not is_numbered(schema.table.index)
    if not schema.find("user", "item"):
        _assign_key(schema, has_index)
    if any(column.is_named("item_id") for column in schema.find("item")):
        schema.assign("title", [x for x in schema.find_named("title") if x.is_worded])
    free = [column for column in schema.find("") if not column.holds_ids]
    usual = [x for x in free if len(x.ratings) and not x.is_named("attribute", "summary")]
    maxima = sorted(column.ratings.max(initial=5) for column in usual) or [5]
    top = min(x for x in (MAX_SCALE_VALUE, 100, np.inf) if x >= maxima[(len(maxima) - 1) // 4])
    highest = max(x for x in maxima if x <= top)
    rated = [column for column in free if not _is_metadata(column, usual, highest)]
    for column in rated:
        column.role = "rating"
    # A counter may stand first, unless a frame's own index does that job.
    first = schema.columns[:1] if "file" in schema.facts or schema.find("user", "item") else []
    return [x for x in rated if not has_index and _is_doubtful(x, top, x in first)]


def _assign_key(schema: Schema, has_index: bool) -> None:
    """Name the rows by the first of: a known name, the index, a column of names, and an id."""
    first = [] if has_index else schema.columns[:1]
    users, items = (
        [x for x in schema.find_named(role) if (x in first or x.holds_keys) and _is_collected(x)]
        for role in ("user", "item")
    )
    users.sort(key=lambda column: (not column.is_unique, column.is_named("key")))
    schema.assign("user" if users else "item", users or items)
    if users or items or has_index:
        return
    ids = [column for column in schema.find("") if column.holds_ids]
    others = [column for column in schema.find("") if not column.holds_ids]
    # Further right, a few words under an unknown heading may be answers.
    names = [
        column
        for column in others
        if column.is_worded and not column.is_named("attribute", "remark") and column.type != "date"
        if column is others[0] or column.is_named("respondent") or column.type == "id"
    ]
    schema.assign("user", names + sorted(filter(_is_collected, ids), key=lambda x: not x.is_unique))


def _is_collected(column: Column) -> bool:
    """Return whether a survey collected these names or addresses."""
    return bool(column.is_named("role") or set(column.counts.index) - {"anonymous"})


def _is_metadata(column: Column, parts: list[Column], highest_rating: float) -> bool:
    """Return whether a column holds dates or prose, or is named and filled like an age or a sum."""
    if column.is_named("name", "remark", "attribute") and (column.is_worded or column.is_empty):
        return True
    if column.is_worded:  # Words are ratings if they are few, and no other scale is given.
        is_off_scale = column.options.word_values and not len(column.ratings)
        is_varied = len(column.counts) > MAX_SCALE_WORD_COUNT
        return is_off_scale or is_varied or column.type in ("date", "text")
    if column.is_named("summary"):
        return is_summary(column.heading, column.values, [part.values for part in parts])
    return bool(column.is_named("attribute")) and column.exceeds(highest_rating)


def is_summary(name: Any, totals: np.ndarray, parts: Any) -> bool:
    """Return whether ``totals`` (n,) are the rounded sums, means or counts of ``parts`` (m, n).

    A ``name`` such as "Highest" adds its own statistic.
    """
    table = pd.DataFrame(parts, columns=range(len(totals))).replace(NOT_A_NUMBER, np.nan)
    tolerance = 0.051 if (totals > np.floor(totals)).any() else 0.51
    statistics = {"sum", "mean", "count", _STATISTICS.get(str(name).lower()[:3], "sum")}
    return any(abs(totals - table.agg(x)).max() <= tolerance for x in statistics)


def _is_doubtful(column: Column, scale_top: float, is_first: bool) -> bool:
    """Return whether a column is named like an age, is off the scale, or may number the rows."""
    values = column.ratings
    is_baskets = column.options.kind == "baskets"
    if len(values) and (column.is_named("attribute", "summary") or column.exceeds(scale_top)):
        return True
    if (values % 1).any():
        return is_baskets
    if not 1 < len(set(values)) == len(column.values):
        return False
    is_consecutive = bool(np.ptp(values) == len(values) - 1)
    is_rising = all(np.diff(values) > 0)
    if is_baskets:  # Among counts, even distinct numbers are suspect.
        return (is_consecutive or 0 not in values) and (len(values) > 2 or (is_first and is_rising))
    # Short runs occur by chance among ratings.
    return is_consecutive and (
        len(values) > (3 if is_rising else 6) or is_first and min(values) <= 1
    )
