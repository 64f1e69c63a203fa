"""Infer the type of a column from its name and all of its values, whether typed or text."""

import re
from typing import Any

import numpy as np
import pandas as pd

from simlab.schema.column_names import get_name_rank, strip_column_number
from simlab.schema.number_parsing import (
    BOOLEAN_VALUES,
    MISSING_NUMBER_TEXTS,
    MISSING_TEXTS,
    NOT_A_NUMBER,
    TICKS,
    holds_codes,
    parse_numbers,
    parse_quantities,
)
from simlab.utils.validation import to_pandas

MIN_FITTING_SHARE = 0.95  # Of a column's cells, those that must fit its type, or differ in an id.
MAX_SCALE_VALUE = 10  # The top of the usual rating scales.
MIN_ID_COUNT = 10  # Fewer distinct names may as well be categories.
_BOOLEAN_ALPHABET = "[yn]*|[tf]*|x*|[✓✔✅☑☐✗✘❌]*"  # X and Y, or N and F, are categories.
_COUNTER_NAME = re.compile(  # Matched against a name as typed. Dr No is a film.
    r"(?i)#|row(.?names?)?|index|serial|s\W?n|序号"
    r"|(?P<uncertain>(?!dr\b)(\w++\W+|row|s[lr]?)?(n|no|nr|nº|num|number|#))\.?"
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    rf"(\w{{3,9}},? )?(\d{{4}}[-/.]\d\d?[-/.]\d\d?|(19|20)\d\d-(0[1-9]|1[0-2])"
    rf"|\d\d?(-\d\d?-|/\d\d?/)\d\d(\d\d)?"
    rf"|\d\d?\.\d\d?\.\d{{4}}|\d\d\.\d\d\.\d\d|\d\d?[ -]{_MONTH}[ -]\d\d(\d\d)?"
    rf"|{_MONTH} \d\d?,? \d{{4}})(,?[ t]\d\d?[:.]\d\d.{{0,25}})?"
)
# A space, or two characters of a script that is written without spaces.
_WORD_BREAK = "\\s+|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u4e00-\u9fff]{2}"


def infer_column_types(table: pd.DataFrame) -> dict[Any, str]:
    """Infer the type of every column, by :func:`infer_column_type`.

    Args:
        table: A data frame of any library.

    Returns:
        For each column name: "empty", "yes/no", "row number", "id", "number", "date", "text" or
        "category".

    Example:
        >>> infer_column_types(pd.DataFrame({"No.": [1, 2], "mass": ["3,5", ""]}))
        {'No.': 'row number', 'mass': 'number'}
    """
    return {name: infer_column_type(column) for name, column in to_pandas(table).items()}


def count_texts(column: pd.Series) -> pd.Series:
    """Count how often the text of each filled cell occurs."""
    return column.astype(str).value_counts(sort=False).drop("", errors="ignore")


def infer_column_type(column: pd.Series) -> str:
    """Return the first type that fits ``MIN_FITTING_SHARE`` of a column's filled cells.

    The order is yes/no, date, number, text, id, category. A key's name, such as ``order_id``,
    outranks all but yes/no and date. Text averages more than three words. An id hardly repeats.
    """
    is_key = get_name_rank(column.name, "key")
    if column.dtype.kind in "iuf" and not is_key:
        return infer_numeric_type(column.name, column.to_numpy(float))
    counts = count_texts(column)
    texts = counts.index.str.strip()
    words = texts.str[:200].str.lower()
    if words.isin(MISSING_TEXTS).all():
        return "empty"
    weights = counts.to_numpy() * ~words.isin(MISSING_NUMBER_TEXTS)

    def fits(is_match: Any) -> bool:
        return weights[is_match].sum() >= max(1, MIN_FITTING_SHARE * weights.sum())

    letters = "".join(words[(words.str.len() == 1) & (weights > 0)])
    if re.fullmatch(_BOOLEAN_ALPHABET, letters) and fits(words.isin(BOOLEAN_VALUES)):
        return "yes/no"
    if column.dtype.kind == "M" or fits(words.str.fullmatch(_DATE)):
        return "date"
    if is_key:
        return "category" if len(counts) <= 3 and counts.sum() > MIN_ID_COUNT else "id"
    may_be_number = fits(~words.str[:1].str.isalpha()) and column.dtype != "category"
    if may_be_number and fits(parse_quantities(texts) != NOT_A_NUMBER) and not holds_codes(texts):
        return infer_numeric_type(column.name, parse_quantities(column))
    is_name = get_name_rank(column.name, "proper_name")
    distinct_share = len(counts) / counts.sum()
    if np.average(words.str.count(_WORD_BREAK) + 1, weights=counts) > (6 if is_name else 3):
        return "text" if distinct_share > 0.5 or len(counts) > 50 else "category"
    is_id = distinct_share >= MIN_FITTING_SHARE and (is_name or len(counts) >= MIN_ID_COUNT)
    return "id" if is_id else "category"


def infer_numeric_type(name: Any, values: np.ndarray) -> str:
    """Tell a counter from a measurement. Name and values must agree, unless it counts past 10."""
    if not np.isfinite(values).all() or (values != values.round()).any() or not len(values):
        return "empty" if np.isnan(values).all() else "number"
    match = _COUNTER_NAME.fullmatch(strip_column_number(name))
    steps = np.diff(np.sort(values) if match else values)
    if (steps == 1).all() and values.min() in (0, 1) and (match or len(values) > MAX_SCALE_VALUE):
        return "row number"
    is_rising = (np.diff(values) >= 0).all() and values.max() > MAX_SCALE_VALUE
    is_id = match and (is_rising or name == "#" or (steps.all() and not match["uncertain"]))
    return "id" if is_id else "number"


def parse_date_column(column: pd.Series) -> pd.Series:
    """Parse a column of dates. The day comes first if any cell shows that it does.

    Args:
        column: The cells, typed or text.

    Returns:
        Timestamps on the same index, with NaT for a cell that is not a date.
    """
    if column.dtype.kind == "M":
        return column
    texts = column.astype(str)
    if texts.str.match(r"(1[3-9]|[23]\d)[-/]\d|\d\d?\.\d").any():
        texts = texts.str.replace(r"^(\d\d?)[-/.](\d\d?)[-/.]", r"\2/\1/", regex=True)
    return pd.to_datetime(texts, errors="coerce", format="mixed", utc=True).dt.tz_localize(None)


def parse_boolean_column(column: pd.Series) -> np.ndarray:
    """Parse a column of yes and no.

    Args:
        column: The cells, typed or text.

    Returns:
        1, 0 or NaN for each cell, of shape (n_rows,). In a column of ticks alone, a blank is 0.
    """
    values = parse_numbers(column.to_numpy(object), None, BOOLEAN_VALUES)
    has_ticks = column.astype(str).str.strip().str.lower().isin(TICKS).any()
    return np.where(np.isfinite(values), values, 0 if has_ticks and 0 not in values else np.nan)
