"""Read JSON and JSON Lines as a table, or as rows."""

import json
import re
import sys
from itertools import chain
from typing import Any

import pandas as pd

from simlab.files.delimited import clean_cells
from simlab.files.saving import IMPLICIT_VERSION, TITLES_VERSION
from simlab.files.source import check_table_size
from simlab.schema.column_names import count_known_names
from simlab.schema.diagnostics import FileProblem
from simlab.schema.rating_tables import flatten_ratings

_INDEX_NAME = "(column 1)"  # As for a first column with no heading.
_COMMENTS = r"\A(?:\s++|(?://|#)[^\n]*+)*+"
# An object, or a list of objects, lists or strings.
JSON_START = _COMMENTS + r'(\{\s*+["}]|\[\s*+(\{|\]\s*+\Z|\[\s*+["\d]|"[^\n]*"\s*[],]))'


def read_json(text: str, kind: str) -> pd.DataFrame | list[list[str]]:
    """Read JSON or JSON Lines, with numbers as text.

    Args:
        text: The file's text.
        kind: The kind of data. Ratings and baskets may be nested by user.

    Returns:
        The table of text, with ``attrs`` for saved ratings. A list of lists gives its rows instead.

    Raises:
        FileProblem: If it is invalid, gives a key two values, or is over a limit.
    """
    text = re.sub(_COMMENTS, lambda match: "\n" * match[0].count("\n"), text)
    if re.match(r"\s*+\{[^\n]*\} *+\n\s*+\S", text):
        check_table_size(text.count("}\n"), 1, kind)
        lines = enumerate(text.split("\n"))
        document: Any = [_parse_value(line.strip() or "null", index) for index, line in lines]
    else:
        document = _parse_value(text, 0)
    if isinstance(document, dict):
        if kind in ("ratings", "baskets") and _is_nested(document, kind):
            return _convert_nested(document)
        document = _find_records(document)
    if all(isinstance(entry, list) for entry in document):
        return [list(map(_format_value, entry)) for entry in document]
    records = {
        number: {"text": entry} if isinstance(entry, str) else entry
        for number, entry in enumerate(document, 1)
        if entry is not None
    }
    for number, record in records.items():
        if not isinstance(record, dict):
            raise FileProblem(f"Row {number} is not a JSON object. Write each row as {{...}}.")
    keys = list(dict.fromkeys(chain.from_iterable(records.values())))
    check_table_size(len(records), len(keys), kind)
    rows = [clean_cells(map(_format_value, map(record.get, keys))) for record in records.values()]
    return pd.DataFrame(rows, list(records), keys, object)


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    for key, value in pairs:
        if result[key] != value:
            raise FileProblem(f"The JSON gives {key!r} twice, with different values. Keep one.")
    return result


_DECODER = json.JSONDecoder(
    object_pairs_hook=_build_object,
    parse_int=sys.intern,
    parse_float=sys.intern,
    parse_constant=sys.intern,
)


def _parse_value(text: str, earlier_line_count: int) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        number = earlier_line_count + error.lineno
        cause = f"Line {number}, column {error.colno} is not valid JSON: {error.msg}."
        raise FileProblem(cause, lines={number: text.split("\n")[error.lineno - 1]}) from None
    except RecursionError:
        raise FileProblem("This JSON is nested too deeply to be a table.") from None


def _find_records(document: dict[str, Any]) -> list[Any]:
    """Find the records in an object: in its one list of them, by id, in columns, or itself."""
    lists = [x for x in document.values() if isinstance(x, list) and x and isinstance(x[0], dict)]
    if len(lists) == 1:
        return lists[0]
    match document:  # As pandas writes a table in parts.
        case {"columns": [*names], "data": [*rows], "index": [*index]} if not _is_count(index):
            return [["", *names], *([name, *row] for name, row in zip(index, rows, strict=True))]
        case {"columns": [*names], "data": [*rows]}:
            return [names, *rows]
    if not all(isinstance(column, list | dict) for column in document.values()):
        return [document]
    columns = {
        name: dict(enumerate(x)) if isinstance(x, list) else x for name, x in document.items()
    }
    keys = list(dict.fromkeys(chain.from_iterable(columns.values())))
    check_table_size(len(keys), len(columns), "table")
    if count_known_names(keys[:50], "table") > 1:
        return [{_INDEX_NAME: name} | record for name, record in columns.items()]
    if not _is_count(keys):
        columns = {_INDEX_NAME: dict(zip(keys, keys, strict=True))} | columns
    return [{name: column.get(key) for name, column in columns.items()} for key in keys]


def _is_count(index: list[Any]) -> bool:
    """Return whether ``index`` only numbers the rows, from 0."""
    return all(str(number) == str(key) for number, key in enumerate(index))


def _is_nested(document: dict[str, Any], kind: str) -> bool:
    """Return whether an object's keys are users, and not a table's columns or one record's."""
    name_count = count_known_names(list(document)[:50], kind)
    match next(iter(document.values()), {}):
        case [] | [str(), *_]:
            return kind == "baskets" and name_count < 2 and not {"columns", "data"} <= {*document}
        case dict(first):  # pandas writes a table as its columns, keyed by row number.
            return "0" not in first or name_count < 3
    return "version" in document and "ratings" in document


def _convert_nested(document: dict[str, Any]) -> pd.DataFrame:
    """Convert ``{user: {item: rating}}``, saved or not, or ``{user: [items]}`` to a long table."""
    fields = document if isinstance(document.get("version"), str) else {"ratings": document}
    if fields.get("version") not in (None, str(TITLES_VERSION), str(IMPLICIT_VERSION)):
        raise FileProblem("These ratings were saved by a later simlab. Upgrade to read them.")
    table = flatten_ratings(
        {
            user: pd.Series("1", clean_cells(map(_format_value, x))) if isinstance(x, list) else x
            for user, x in fields["ratings"].items()
        }
    )
    check_table_size(len(table), 1, "ratings")
    if fields.get("titles"):
        table["title"] = table["item"].map(fields["titles"])
    table.attrs["implicit"] = fields.get("implicit")
    return table.map(_format_value).astype(object)


def _format_value(value: Any) -> str:
    """Format a JSON value as a cell, replacing any lone surrogate, which no file could hold."""
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    return "" if value is None or value != value else str(value).encode("utf-8", "replace").decode()
