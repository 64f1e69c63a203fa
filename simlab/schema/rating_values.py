"""Check the cells of a table's rating columns, and list them as ratings or as purchases.

``list_ratings`` and ``list_purchases`` take the ``schema``; the ``block`` of its rating columns;
and ``codes``, two arrays in the block's shape that number each cell's two keys, with -1 for a
blank. They return three arrays: the two codes and the value of each entry.
"""

from typing import Any

import numpy as np
import pandas as pd

from simlab.schema.column_roles import Schema
from simlab.schema.diagnostics import (
    Candidate,
    FileProblem,
    build_preview,
    emit_note,
    mark_cells,
    note_dropped_rows,
    raise_for_cells,
)
from simlab.schema.number_parsing import (
    AMBIGUOUS,
    MISSING_CODES,
    describe_invalid_number,
    list_decimal_candidates,
    parse_numbers,
)
from simlab.schema.options import to_list
from simlab.utils.formatting import format_list
from simlab.utils.validation import MAX_MAGNITUDE


def _parse_block(schema: Schema, block: pd.DataFrame) -> tuple[np.ndarray, dict[str, Any]]:
    """Return the block's values, and the arguments of ``raise_for_cells`` for the invalid ones."""
    options = schema.options
    cells = block.to_numpy()
    delimiter = schema.facts.get("delimiter")
    values = parse_numbers(cells, options.decimal, options.word_values, True, delimiter)
    is_invalid = abs(values) > MAX_MAGNITUDE
    rows, columns = is_invalid.nonzero()
    texts = cells[is_invalid].tolist()
    causes = list(map(describe_invalid_number, texts, values[is_invalid], strict=True))
    problem: dict[str, Any] = {"candidates": []}
    if texts and values[is_invalid][0] == AMBIGUOUS and isinstance(texts[0], str):
        problem["candidates"] = list_decimal_candidates(texts[0])
    elif words := list(dict.fromkeys(text for text in texts if isinstance(text, str))):
        causes[0] += f" The words off the scale are {format_list(words, 12)}."
        advice = "Type a number, or leave it blank. Give words as scale=[...] or unrated=[...]."
        advice += "" if schema.find("item") else " A column of names needs user= or ignore=."
        problem |= {"advice": advice, "scale": words[:100], "unrated": None}
    if texts and schema.facts.get("saved") and "user" in schema.table:  # A dict has no rows.
        user, item, *_ = schema.table.iloc[rows[0]]
        causes[0] = f"{user!r} gave {item!r} an invalid rating: {causes[0]}"
    kinds = ["number"] * len(texts)
    marked = zip(block.index[rows], block.columns[columns], texts, kinds, causes, strict=True)
    return np.where(is_invalid, np.nan, values), problem | {"cells": list(marked)}


def list_purchases(schema: Schema, block: pd.DataFrame, codes: Any) -> Any:
    """List each user's total for each item. Returns, and rows with a blank name, are left out."""
    values, problem = _parse_block(schema, block)
    raise_for_cells(**problem)
    is_long = len(schema.find("user", "item")) > 1
    is_unsaved_long = is_long and not schema.facts.get("saved")
    if is_unsaved_long:  # In a saved one, a blank is an unsold item.
        values = np.nan_to_num(values, nan=1)
    is_return = values <= 0 if is_long else values < 0
    is_nameless = (values > 0) & (np.minimum(*codes) < 0)
    is_bought = (values > 0) & ~is_nameless
    if not is_bought.any():
        raise FileProblem("There are no purchases here. Check that it is the file you meant.")
    if is_unsaved_long:
        _check_grouped_names(schema, codes[0][:, 0])
    note_dropped_rows(block.index[is_return.any(axis=1)], "a quantity of 0 or less is no purchase")
    note_dropped_rows(block.index[is_nameless.any(axis=1)], "they have a blank name")
    width = codes[1].max() + 1
    pair_codes, pairs = pd.factorize((codes[0] * width + codes[1])[is_bought])
    totals = np.bincount(pair_codes, values[is_bought])
    return *np.divmod(pairs, width), totals if schema.options.counts else np.sign(totals)


def _check_grouped_names(schema: Schema, users: np.ndarray) -> None:
    """Refuse many blank users if no name recurs, as when a report writes each once per group."""
    named_count = (users >= 0).sum()
    if users[0] == 0 and users.max() + 1 == named_count < 0.75 * len(users) - 1:
        cause = "it is blank, and no name has a second row. If it means the name above, fill it in."
        names = schema.table[schema.find("user")[0].name]
        raise_for_cells(mark_cells(names[users < 0], "blank", cause))


def list_ratings(schema: Schema, block: pd.DataFrame, codes: Any) -> Any:
    """List the ratings, without the codes for "not rated" and without repeated rows."""
    unrated = schema.options.unrated
    values, problem = _parse_block(schema, block)
    is_unrated = np.isin(values, pd.to_numeric(to_list(unrated), "coerce"))
    if unrated is None:
        is_unrated = values == schema.export.unrated
        reason = 'this export writes 0 for "not rated". unrated=[] keeps them'
        note_dropped_rows(block.index[is_unrated.any(axis=1)], reason)
    values[is_unrated] = np.nan
    for key, key_codes in zip(schema.find("user") + schema.find("item"), codes, strict=False):
        is_blank = ((key_codes < 0) & ~np.isnan(values)).any(axis=1)
        cause = f"the cell is blank, so a rating has no {key.role}. Fill it in, or drop the row."
        problem["cells"] += mark_cells(key.cells[is_blank], "blank", cause)
        values[is_blank] = np.nan
    _drop_repeats(schema, values, codes, problem)
    raise_for_cells(**problem)
    is_rated = ~np.isnan(values)
    if unrated is None and not schema.facts.get("saved"):
        _check_missing_codes(values[is_rated])
    return codes[0][is_rated], codes[1][is_rated], values[is_rated]


def _drop_repeats(schema: Schema, values: np.ndarray, codes: Any, problem: Any) -> None:
    """Blank all but one row for each key. Rows that differ join ``problem``, unless chosen."""
    keep = schema.options.repeats or "first"
    rows = np.flatnonzero(~np.isnan(values).all(axis=1))
    keys = (codes[0][rows, :1] * values.size + codes[1][rows, :1]).ravel()
    if np.diff(np.sort(keys)).all():
        return
    answers = pd.DataFrame(values[rows], rows).assign(key=keys)
    is_repeat = answers.duplicated("key", keep)
    conflicts = answers[is_repeat & ~answers.duplicated(keep=keep)]
    values[rows[is_repeat]] = np.nan
    if schema.options.repeats:
        note_dropped_rows(schema.table.index[conflicts.index], f"only the {keep} answer counts")
    elif len(conflicts):
        key, *others = schema.find("user", "item")
        namesakes = rows[keys == conflicts["key"].iloc[0]]
        first, last = build_preview(schema.table.iloc[namesakes[[0, -1]]])
        # Where a row has one name, an unused id may tell it from its namesake.
        ids = schema.find_named("key") if not others or "(user)" in schema.table else []
        choices = [{key.role: column.name} for column in ids if column.is_unique]
        problem["candidates"] += [
            Candidate("The first answer counts", {"repeats": "first"}, [first]),
            Candidate("The last answer counts", {"repeats": "last"}, [last]),
            *map(schema.propose, choices + schema.alternatives * (values.shape[1] < 4)),
        ]
        cause = "{!r} has another row already, with a different answer. Keep one."
        if others:
            key = schema.find("rating")[0]
            cause = "{!r} is this user's second rating of this item, and it differs. Keep one."
        problem["cells"] += mark_cells(key.cells.iloc[conflicts.index], "repeat", cause)


def _check_missing_codes(values: np.ndarray) -> None:
    """Ask about a usual code, such as 99 or -1, far outside the other ratings."""
    distinct = pd.unique(values)
    others = np.setdiff1d(distinct, (*MISSING_CODES, -1, -9))
    if not len(others):
        return
    low, high = others[[0, -1]]
    codes = [
        x for x in MISSING_CODES if x in distinct and (abs(x) > 4 * max(-low, high) or x < 0 <= low)
    ]
    if low >= 1 and len(others) > 2:
        codes += [code for code in (-1, -9) if code in distinct]
    if codes:
        preview = [list(map(str, codes))]
        candidates = [
            Candidate('It is a code for "not rated"', {"unrated": codes}, preview),
            Candidate("It is a rating", {"unrated": []}, preview),
        ]
        cause = f"The ratings run from {low:g} to {high:g}, except for {format_list(codes)}."
        raise FileProblem(cause, "", candidates, unrated=codes)
    if 3 < len(others) <= 21 and len(values) > 50 and (values == 0).mean() > 0.5:
        emit_note("Most of the ratings are 0.", 'For "not rated", say unrated=0.', unrated=[0])
    if 0 < (values > 10).mean() <= 0.05 and others[others > 10].min(initial=high) > 20:
        emit_note(f"Nearly all the ratings are 10 or less, but one is {high:g}. Is it a slip?")
