"""Choose between the long and the wide layout of ratings or purchases, and assign the roles.

A long table has a user, an item and a rating column. A wide table names its rows, as users or as
items, and has a rating column for each of the other.
"""

from itertools import permutations
from typing import Any

import numpy as np

from simlab.schema.column_names import get_name_rank, strip_column_number
from simlab.schema.column_roles import HEADER_ADVICE, Column, Schema, is_numbered
from simlab.schema.column_types import MAX_SCALE_VALUE
from simlab.schema.diagnostics import emit_note
from simlab.schema.item_lists import holds_lists, split_cell
from simlab.schema.wide_tables import assign_wide_roles

SINGLE_USER_NAME = "You"  # The user of one user's export.
MAX_NARROW_WIDTH = 4  # A table of unknown names with more columns of numbers is not long.
_LONG_ROLES = frozendict(ratings=("user", "item", "rating"), baskets=("user", "item"))


def assign_layout(schema: Schema) -> None:
    """Give each column of a table of ratings or purchases its role, if it has one.

    Known names for the item, and for the user or the rating, make a table long. Any other table is
    wide, unless it also fits the long layout. A missing user column is added to the table.

    Raises:
        FileProblem: If the table fits both layouts or neither, or a column's role is in doubt.
            The likeliest roles have been assigned by then.
    """
    layout = schema.options.layout
    free = schema.find("")
    rated = schema.find("rating")
    is_baskets = schema.options.kind == "baskets"
    if len(schema.columns) == 1 and "file" in schema.facts and not layout:
        advice = "Check what separates the cells, and give it as delimiter=."
        schema.ask("There is only one column, {}.", schema.columns, advice, delimiter=None)
    _assign_named_roles(schema)
    is_named_long = len(rated) < 2 and any(
        schema.find("user", "rating")
        or (is_baskets and item.is_named("item_list"))
        or (item not in free and holds_lists(item, []))
        for item in schema.find("item")
    )
    may_be_long = not (layout or rated) and is_numbered(schema.table.index)
    is_long = layout != "wide" and (layout or is_named_long)
    if is_long or may_be_long:
        schema.alternatives = _list_long_readings(schema)
    if is_long:
        _complete_long_roles(schema)
    else:
        for column in free:
            column.role = ""
        _complete_wide_roles(schema, may_be_long)


def _assign_named_roles(schema: Schema) -> None:
    """Assign the long layout's roles to the columns that have known names for them."""
    is_one_user = schema.options.user is False
    if is_one_user or schema.export.is_one_user:  # Letterboxd's "Name" is the film's.
        items = schema.assign("item", schema.find_named("item") + schema.find_named("name"))
        is_one_user = is_one_user or not any(item.is_named("item") for item in items)
    users = [] if is_one_user else schema.assign("user")
    ratings = schema.assign("rating")
    items = schema.find_named("item")
    if users and not users[0].is_unique:
        if ratings or len(schema.columns) < 4:  # Another id that recurs is the item's.
            keys = schema.find_named("foreign_key")
            items += [x for x in keys if not (x.is_named("user") or x.is_unique)]
    elif len(schema.columns) > 2 + len(ratings) and not schema.options.layout:
        items = [x for x in items if x.holds_keys or x.exceeds(MAX_SCALE_VALUE)]
    if schema.assign("item", items) and users:
        schema.assign("rating", schema.find_named("long_rating"))


def _list_long_readings(schema: Schema) -> list[dict[str, Any]]:
    """List the first few ways to give unexplained columns the long roles that none has."""
    roles = _LONG_ROLES[schema.options.kind]
    missing = [role for role in roles if not schema.find(role)]
    unexplained = [
        column
        for column in (schema.find("")[:20] if missing else [])
        if not (column.is_named("attribute", "summary") or column.type in ("date", "empty"))
        if column.is_named("foreign_key") or not column.holds_ids
        if "item" in missing or not (column.is_named("title") or column.type == "text")
    ]
    unexplained.sort(key=lambda column: column.is_unique)  # In a long table, names recur.
    readings = [
        {x: (schema.find(x) or [columns[missing.index(x)]])[0].name for x in roles}
        for columns in permutations(unexplained[:MAX_NARROW_WIDTH], len(missing))
        if columns and not ("rating" in missing and columns[-1].is_worded)
    ]
    # A recipe may be the basket, and not the item.
    if missing == ["user"] and len(readings) == 1 and not schema.chosen:
        readings += [x | {"user": x["item"], "item": x["user"]} for x in readings]
    return readings[:4]


def _ask_for_layout(schema: Schema, cause: str) -> None:
    """Ask between the long readings, the wide one, and those that need no column of users."""
    advice = "Name a long table's with user=, item=, rating=, or use read_baskets for purchases."
    choices = [*schema.alternatives, {"layout": "wide"}]
    if schema.options.kind == "baskets":
        advice = "Name a long table's with user=, item=."
        choices += [] if schema.find("item") else [{"layout": "lines"}]
    elif any(column.is_named("rating") for column in schema.columns):
        choices.append({"user": False})
    elif schema.find("rating") and not schema.find("user", "item"):
        choices.append({"user": max(schema.columns, key=lambda column: column.is_worded).name})
    schema.ask(cause, schema.columns, f"{advice} {HEADER_ADVICE}", choices, columns=None)


def _complete_long_roles(schema: Schema) -> None:
    """Add the title. With no user, one gave every rating, or each row lists a basket."""
    users, items, ratings = map(schema.find, _LONG_ROLES["ratings"])
    if len(ratings) > 1:
        schema.ask("Only one of {} can be a long table's rating.", ratings)
    for item in items:
        titles = schema.find_named("title") + ([] if users else schema.find_named("name"))
        if titles and (item.is_named("item_id", "key") or not item.is_worded):
            schema.assign("title", titles)
        if holds_lists(item, users):
            keys = [x for x in schema.columns[:1] if x.is_unique and x.type != "date"]
            if not schema.assign("user", [x for x in keys if not x.role]):
                schema.add_column("user", schema.table.index.astype(str))
            schema.table[item.name] = item.cells.astype(object).map(split_cell)
            schema.table = schema.table.explode(item.name)
        elif ratings and not users and schema.options.kind == "ratings":
            is_stated = schema.options.user is False or schema.export.is_one_user
            if not (is_stated or ratings[0].is_named("own_rating")):
                if schema.alternatives:
                    break
                emit_note("No column names a user, so these are one person's.", "user= names one.")
            schema.alternatives = []
            _qualify_names(schema, item)
            schema.add_column("user", SINGLE_USER_NAME)
    for role in reversed(_LONG_ROLES[schema.options.kind]):
        if not schema.find(role):
            _ask_for_layout(schema, f"Found no {role} column among {{}}.")
    if not ratings:
        schema.add_column("rating", 1)


def _complete_wide_roles(schema: Schema, may_be_long: bool) -> None:
    """Assign the wide layout's roles, ask about any doubt, and name the rows."""
    doubtful = assign_wide_roles(schema)
    if may_be_long and schema.table.size and (cause := _find_layout_doubt(schema)):
        _ask_for_layout(schema, cause)
    if names := [column.name for column in doubtful]:
        choices = [{"ignore": names}, {"keep": names}]
        if len(schema.find("rating")) < MAX_NARROW_WIDTH:  # They may be a long table's ids.
            choices += [x for x in schema.alternatives if x["user"] in names or x["item"] in names][
                :1
            ]
        schema.ask("The numbers in {} may be ratings, or ids, ages or such.", doubtful, "", choices)
    for key in schema.find("user", "item"):
        _qualify_names(schema, key)
        is_evident = key.name in schema.chosen or key.is_named(key.role)
        if key.holds_ids and strip_column_number(key.name) and not is_evident:
            emit_note(f"People are named by the column {key.name!r}.", "user= picks another.")
        return
    index = schema.table.index.to_flat_index()
    if "file" in schema.facts:
        index = index.astype(str)
        emit_note("People are named by row number.", "user= picks a column.")
    schema.add_column("item" if get_name_rank(index.name, "item") else "user", index)


def _find_layout_doubt(schema: Schema) -> str:
    """Say why a table may not be wide, although it has wide roles, or return "" if it is."""
    rated = schema.find("rating")
    keys = [column for column in schema.find("user", "item") if column.type != "row number"]
    is_narrow = len(rated) <= MAX_NARROW_WIDTH
    if not rated:
        return "None of {} holds ratings."
    if len(rated) == 1 and schema.find_named("foreign_key"):
        return "Among {}, an id stands beside one column of ratings, as in a long table."
    if is_narrow and any(column.is_named("rating") for column in rated):
        return "Among {}, a column is named as a long table's rating."
    first, second, *_ = keys + rated * 2
    if schema.options.kind == "baskets":
        counts = np.array([column.values for column in rated[:MAX_NARROW_WIDTH]])
        if not (counts > 1).any():
            return ""
        if (counts > 0).all() and schema.alternatives:
            return "As a wide table, {} would say that everyone bought everything."
    elif "file" in schema.facts and rated == schema.columns and not first.is_worded:
        return "No column is known to name the rows, among {}."
    is_full = not any(np.isnan(column.values).any() for column in rated[:2])
    has_ids = is_full and not (second.ratings % 1).any()
    is_keyed = keys or (is_narrow and not schema.table.duplicated([first.name, second.name]).any())
    is_repeated = first.counts.sum() - len(first.counts) >= len(schema.table) / 3
    if has_ids and is_keyed and is_repeated and schema.alternatives:
        return "The first of {} repeats its names, as in a long table."
    return ""


def _qualify_names(schema: Schema, key: Column) -> None:
    """Tell a film from its remake by their years, and two Adas by their surnames."""
    category, template = ("year", "{} ({})") if key.role == "item" else ("surname", "{} {}")
    qualifiers = schema.find_named(category)
    if qualifiers and not (schema.find("title") or key.is_named("key", "item_id")):
        names = key.cells.astype(object)
        suffixes = qualifiers[0].cells.astype(str).fillna("")
        is_shared = suffixes.groupby(names.to_numpy()).transform("nunique") > 1
        full_names = names.combine(suffixes, template.format)
        schema.table[key.name] = names.mask(
            is_shared & (suffixes != "") & (names != ""), full_names
        )
