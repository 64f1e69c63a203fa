"""Cells that list several items, as in "tea|jam"."""

import re
from typing import Any

from simlab.schema.column_roles import Column
from simlab.schema.diagnostics import FileProblem


def holds_lists(items: Column, users: list[Column]) -> bool:
    """Return whether each cell of a column of purchased ``items`` is a list of them.

    They are if all are in brackets, or the column's name is a plural. They also are on two of three
    signs: they hold ";" or "|"; a part of one is the whole of another; each user has one row.
    """
    if items.options.kind != "baskets":
        return False
    texts = set(items.counts.index)
    if items.is_named("item_list") or all(re.fullmatch(r"[\[({].*[])}]", x) for x in texts):
        return True
    compound = [text for text in texts if re.search("[;|,]", text)]
    has_bars = bool(re.search("[;|]", "".join(compound)))
    has_lone_part = any(texts.intersection(split_cell(text)) for text in compound)
    return has_bars + has_lone_part + all(column.is_unique for column in users) > 1


def split_cell(cell: Any) -> Any:
    """Split text at ";" and "|", or else at commas, into items. Return any other cell as it is."""
    if not isinstance(cell, str):
        return cell
    if cell.startswith("[{"):
        raise FileProblem(f"{cell!r:.60} lists objects, not names. Give each purchase a row.")
    if re.match(r"""\[['"]""", cell):  # A list of names, in JSON or in Python.
        return [item for _, item in re.findall(r"""(["'])(.*?)\1""", cell)]
    separator = "[;|]" if re.search("[;|]", cell) else ","
    return list(filter(None, map(str.strip, re.split(separator, cell.strip("[]{}")))))
