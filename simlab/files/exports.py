"""Headers of more than one row: Qualtrics's, Orange's, SurveyMonkey's, and rows of units."""

import re
from typing import Any

import pandas as pd

from simlab.schema.column_names import QUALTRICS
from simlab.schema.diagnostics import note_dropped_rows

# A question's import id starts with QID. These endings mark its display order or its timing.
_QUALTRICS_ANSWER = (
    r'\{"ImportId": ?"(_recordId|(\d+_)?QID(?!\w*_(DO|\w+_CLICK|PAGE_SUBMIT|CLICK_COUNT)")).*'
)
_ORANGE_TYPE = "continuous|discrete|string|text|time|basket|[cdst]"
_ORANGE_FLAGS = r"(?:(?:class|meta|weight|ignore|[cmwi]|[^\s=]+=(?:\\ |\S)*+)(?: +|$))*+"
_ORANGE_ROLES = frozendict(
    {"class": "label", "c": "label", "include=True": "text", "ignore": "ignore", "i": "ignore"}
)
_RULE = "|:?--[-+]*:?"  # As in a Markdown table.
_UNITS = rf"{_RULE}|[-–—]|\(.*\)|\[.*\]|(?i:units?)"
_UNIT_ABOVE_NUMBER = (
    r"(?i)(?!(n/?a|nan|null|none)\n)[^\W\d]?[°%€$£µ/\w²³-]{0,9}(?<!\d)\n[-+]?[\d.,]+$"
)
_YEARS = r"(?i)(release )?year|\d{4}|"  # Below the titles of films.
_SURVEYMONKEY_PLACEHOLDER = "|Response|Open-Ended Response"


def _match_all(pattern: str, cells: list[str]) -> bool:
    return all(re.fullmatch(pattern, cell) for cell in cells)


def read_header_rows(top: pd.DataFrame) -> tuple[list[str], dict[str, Any], int]:
    """Read a header, with any rows below it that describe the columns.

    Args:
        top: The first three rows that are not blank, starting with the header.

    Returns:
        The column names; lists of any "roles" and "titles" that the rows state; and the number of
        rows used.
    """
    if len(top) < 3 or top.shape[1] < 2:
        return top.iloc[0].tolist(), {}, 1
    header, second, third = top.to_numpy().tolist()
    pairs = list(zip(header, second, strict=True))

    has_ids = third[0].startswith('{"ImportId"')
    if has_ids or ("StartDate", "Start Date") in pairs:
        is_own = [re.fullmatch(QUALTRICS.ignored, name) is not None for name in header]
        if '"QID' in "".join(third):
            is_own = [not re.fullmatch(_QUALTRICS_ANSWER, cell) for cell in third]
        note_dropped_rows(top.index[2 : 2 + has_ids], "Qualtrics's import ids")
        roles = ["ignore" if own else "" for own in is_own]
        return header, {"roles": roles, "titles": second}, 2 + has_ids

    types = [cell for cell in second if cell and " " not in cell]  # The others list their values.
    has_flags = _match_all(_ORANGE_FLAGS, third)
    if (
        types
        and _match_all(_ORANGE_TYPE, types)
        and (has_flags or "string" in types or "continuous" in types)
    ):
        note_dropped_rows(top.index[1 : 2 + has_flags], "they describe the columns for Orange")
        flags = (cell.split() for cell in third if has_flags)
        roles = [max((_ORANGE_ROLES.get(x, "") for x in cell), default="") for cell in flags]
        return header, {"roles": roles}, 2 + has_flags

    # A question spans its columns, and the row below names each one.
    has_subheadings = _match_all(_SURVEYMONKEY_PLACEHOLDER, second) or any(
        re.search(r"[^\d.,]", cell) for name, cell in pairs if not name
    )
    # A unit is in brackets, or is a word above a number.
    units = [
        x
        for x, below in zip(second, third, strict=True)
        if not re.match(_UNIT_ABOVE_NUMBER, f"{x}\n{below}")
    ]
    if header[0] and third[0] and has_subheadings and not second[0]:
        header = [name if re.fullmatch(_SURVEYMONKEY_PLACEHOLDER, x) else x for name, x in pairs]
    elif not (_match_all(_UNITS, units) or (second[0].isalpha() and _match_all(_YEARS, second))):
        return header, {}, 1
    if not _match_all(_RULE, second):
        note_dropped_rows(top.index[1:2], "it describes the columns")
    return header, {}, 2
