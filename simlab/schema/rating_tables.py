"""Convert a nested dict, or a table of ratings or purchases, to ratings in coordinate form."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from simlab.schema.column_names import count_known_names, get_name_rank, strip_column_number
from simlab.schema.column_roles import Schema, number_frame
from simlab.schema.diagnostics import FileProblem, emit_note
from simlab.schema.layouts import assign_layout
from simlab.schema.options import ReadOptions
from simlab.schema.rating_values import list_purchases, list_ratings
from simlab.utils.validation import to_pandas


class RatingsCOO(NamedTuple):
    """Ratings in coordinate form.

    Attributes:
        users: The distinct users.
        items: The distinct items.
        entries: Three arrays of shape (n_ratings,): user positions, item positions and values.
        titles: The names to show for some items.
    """

    users: pd.Index
    items: pd.Index
    entries: tuple[np.ndarray, np.ndarray, np.ndarray]
    titles: Mapping[Any, str] = frozendict()


def to_ratings_coo(data: Any, implicit: bool = False) -> RatingsCOO:
    """Convert what ``Ratings`` accepts to coordinate form.

    Args:
        data: A nested dict, a long or wide data frame of any library, or a ``RatingsCOO``.
        implicit: Whether the values are counts, among which 99 is no code for "not rated".

    Returns:
        The ratings.

    Raises:
        ValueError: If ``data`` has another type, an invalid cell, or two plausible readings.
    """
    if isinstance(data, RatingsCOO):
        return data
    table = flatten_ratings(data) if isinstance(data, Mapping) else to_pandas(data)
    if not isinstance(table, pd.DataFrame):
        raise ValueError(
            f"Ratings takes a nested dict or a DataFrame, not {type(data).__name__}. "
            "For a file, use read_ratings."
        )
    try:
        return convert_table(table, None, ReadOptions("ratings", unrated=[] if implicit else None))
    except FileProblem as problem:
        message = f"{problem}\nGive such options to read_ratings(table, ...)."
        problem.args = (problem.cells["cause"][0] if isinstance(data, Mapping) else message,)
        raise


def flatten_ratings(nested: Mapping[Any, Any]) -> pd.DataFrame:
    """Convert ``{user: {item: rating}}`` to a long table. A user with no ratings has no item."""
    rows = []
    for user, rated in nested.items():
        if not isinstance(rated, Mapping | pd.Series):
            raise FileProblem(f'The ratings of {user!r} must be a dict, such as {{"Jaws": 4}}.')
        rows += [(user, *pair) for pair in rated.items()] or [(user, None, None)]
    return number_frame(rows, ["user", "item", "rating"], saved=True)


def convert_table(table: pd.DataFrame, roles: Any, options: ReadOptions) -> RatingsCOO:
    """Read a table's cells as ratings or purchases.

    Args:
        table: A file's cells, or a data frame.
        roles: The role of some columns, by name, or None.
        options: The reader's options.

    Returns:
        The ratings.

    Raises:
        FileProblem: If the roles are in question, or cells are invalid. It lists every such cell.
    """
    levels = [name for name in table.index.names if name not in table]
    has_partner = any(get_name_rank(name, "long_partner") for name in table)
    if count_known_names(levels, "baskets") + has_partner > 1:  # The index has a long table's keys.
        table = table.reset_index()
    schema = Schema(table, roles, options)
    assign_layout(schema)
    keys = schema.find("user") + schema.find("item")
    is_long = len(keys) > 1
    schema.check_roles()
    schema.note_unused_columns("" if is_long else "keep= reads one as an item.")
    for key in keys:  # One gap makes pandas write every id as 31.0.
        cells = schema.table[key.name]
        is_id = key.is_named("key") and "file" in schema.facts
        if is_id and all(re.fullmatch(r"\d+\.0|", str(cell)) for cell in cells):
            schema.table[key.name] = cells.str.removesuffix(".0")
    block = schema.table[[column.name for column in schema.find("rating")]]
    is_dict = schema.facts == {"saved": True}
    # A wide table's other key is its header.
    row_codes, row_names = _factorise_names(schema.table[keys[0].name], is_dict)
    column_codes, column_names = _factorise_names(
        schema.table[keys[1].name] if is_long else block.columns.to_flat_index().to_series(),
        is_dict,
    )
    codes = np.broadcast_arrays(
        row_codes[:, None], column_codes[:, None] if is_long else column_codes
    )
    list_entries = list_purchases if options.kind == "baskets" else list_ratings
    rows, columns, values = list_entries(schema, block, codes)
    titles = {} if options.swap else _find_titles(schema)
    if (keys[0].role == "user") == options.swap:
        return RatingsCOO(column_names, row_names, (columns, rows, values), titles)
    return RatingsCOO(row_names, column_names, (rows, columns, values), titles)


def _factorise_names(column: pd.Series, is_dict: bool) -> tuple[np.ndarray, pd.Index]:
    """Return each name's position among the distinct names, or -1 if it is blank, and those."""
    codes, names = pd.factorize(column)
    if "" in names and not is_dict:  # A dict's key may be "".
        codes, names = pd.factorize(column.mask(column == ""))
    if names.dtype in (object, "category"):
        names = pd.Index(names.tolist(), tupleize_cols=False)
    return codes, names.rename(None)


def _find_titles(schema: Schema) -> dict[Any, str]:
    """Map items to their titles: the commonest in the title column, or a survey's questions."""
    if not (schema.find("title") and schema.find("item")):
        titles = {  # Google Forms names each column of a grid "The question [the item]".
            name: match[1]
            for name in schema.table
            if (match := re.search(r" \[([^[]+)\]$", strip_column_number(name)))
        }
        return (titles if len(set(titles.values())) == len(titles) else {}) | schema.titles
    item, title = (schema.find(role)[0].name for role in ("item", "title"))
    counts = schema.table[[item, title]].replace("", None).value_counts()
    best = counts.groupby(level=0).head(1)
    if best.sum() < 0.75 * counts.sum():  # They may be the titles of reviews.
        cause = f"{title!r} gives one item several titles, so it was left out."
        emit_note(cause, column_names=[title], roles=[title])
        return {}
    return {name: str(text) for name, text in best.index}
