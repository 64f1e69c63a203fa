"""The one parser of numbers as people type them, for files, data frames and widgets' boxes."""

import re
import statistics
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from simlab.schema.diagnostics import Candidate, FileProblem
from simlab.utils.validation import MAX_MAGNITUDE

# A cell that gives no number is parsed as an infinity, whose sign gives the reason.
NOT_A_NUMBER = np.inf
AMBIGUOUS = -np.inf
AMBIGUOUS_CAUSE = "{!r} could be read in two ways: its mark may set off thousands or decimals."
# Codes for a missing value in a column of numbers. Among words, they are words.
MISSING_TEXTS = {"", "na", "n/a", "#n/a", "nan", "<na>", "null", "\\n"}
MISSING_NUMBER_TEXTS = MISSING_TEXTS | {"none", "-", "–", "—"}
TICKS = ["x", "✓", "✔", "✔️", "✅", "☑"]
BOOLEAN_VALUES = dict.fromkeys([*TICKS, "yes", "y", "true", "t", "checked"], 1.0) | dict.fromkeys(
    ["no", "n", "false", "f", "☐", "✗", "✘", "❌", "unchecked"], 0.0
)
TICK_VALUES = BOOLEAN_VALUES | {"?": 0.0}  # Weka's mark for what is not in a basket.
MISSING_CODES = (99, 98, 97, 999, 998, 9999, 99999, -99, -98, -999, -9999)  # Among ratings.
MAX_NUMBER_LENGTH = 400  # In characters, with any label.

_NUMERALS = {  # By decimal mark. The other mark, a space or an apostrophe may set off thousands.
    mark: re.compile(
        rf"([+-]?(?:[1-9]\d{{0,2}}(?:(?!\{mark})[., '’]\d{{3}})++|\d++|(?=\{mark}\d)))"
        rf"(?:\{mark}|(?!\d))(\d*+(?:e[+-]?\d++)?)"
    )
    for mark in ".,"
}
_LABELLED = re.compile(  # 5 - Love it, 4 stars, Good (4)
    r"([+-]?\d[\d.,]*?)(?:(?: [-—] | ?[:=(] ?|[.)] )[^\W\d].*| ?(?:stars?|★))"
    r"|[^\W\d][^\d(]*+\(([+-]?\d[\d.,]*+)\)"
)
_QUANTITY = re.compile(  # $28.50M, -£3, 4,5 €, 12%, 90 min, 70kg
    r"\s*+(?P<sign>[-−]?)(?P<currency>[$€£¥₹]?)\s?(?P<digits>[-+−]?\d(?:[\d.,\s']*\d)?)\s?"
    r"(?P<unit>(?<=\s)[^\W\d_]{1,12}(?:/\w++)?\.?|[kKMB]|bn|[kmµ]?[gml]|cm|min|m?s|h|lbs?|°[CF]?|)"
    r"\s?[$€£¥₹%]?\s*+"
)
_EXPONENTS = frozendict(k="e+3", m="e+6", b="e+9", bn="e+9")
_ASCII_SIGNS = str.maketrans("−–．，－", "--.,-")


def parse_number(text: Any, decimal: str | None = None) -> float:
    """Parse one typed number.

    Args:
        text: The text, or a number.
        decimal: The decimal mark, "." or ",". None accepts either, where only one can be meant.

    Returns:
        The number, or NaN for a blank or a code such as "n/a".

    Raises:
        FileProblem: If ``text`` is not a number, is ambiguous, or is too large.

    Example:
        >>> [parse_number(text) for text in ("4,5", "−3", "5 - Love it", "n/a")]
        [4.5, -3.0, 5.0, nan]
    """
    value = parse_numbers(np.fromiter([text], object), decimal).item()
    if abs(value) > MAX_MAGNITUDE:
        raise FileProblem(describe_invalid_number(text, value))
    return value


def describe_invalid_number(cell: Any, value: float) -> str:
    """Say why ``cell`` was parsed as a ``value`` that is infinite or too large."""
    if np.isfinite(value):
        return f"{cell!r:.60} is too large. Rescale the values."
    if not isinstance(cell, str):
        return f"{cell!r:.60} is not a finite number."
    return (AMBIGUOUS_CAUSE if value == AMBIGUOUS else "{!r:.60} is not a number.").format(cell)


def list_decimal_candidates(text: str) -> list[Candidate]:
    """List the two readings of an ambiguous number, such as "1,234"."""
    return [
        Candidate(f"Decimal mark {mark!r}", {"decimal": mark}, [[text, f"{value:.12g}"]])
        for mark in ".,"
        for value in parse_numbers(np.array([text], object), mark)
    ]


def parse_numbers(
    cells: np.ndarray,
    decimal: str | None = None,
    word_values: Mapping[str, float] = frozendict(),
    allow_labels: bool = True,
    delimiter: str | None = None,
) -> np.ndarray:
    """Parse cells of any type.

    A numeral is read with each decimal mark, and accepted if the valid readings agree. They differ
    for "1,234" and "1.234", which :func:`_infer_decimal_mark` may settle.

    Args:
        cells: An array of any shape.
        decimal: The decimal mark, or None to infer it from all the cells.
        word_values: The value of each word, spelled as by :func:`fold_case`.
        allow_labels: Whether to accept "5 - Love it" and "★★★".
        delimiter: That of the file. Semicolons go with decimal commas.

    Returns:
        Floats in the same shape: NaN for a blank, and otherwise a number, ``NOT_A_NUMBER`` or
        ``AMBIGUOUS``.
    """
    if cells.dtype.kind in "biuf":
        return cells.astype(float)
    if cells.dtype.kind in "Mm":
        return np.where(np.isnat(cells), np.nan, NOT_A_NUMBER)
    distinct = cells.ravel()
    codes: Any = np.arange(cells.size)
    if cells.size > 1000:  # Fewer cells are parsed faster with their repeats.
        with suppress(TypeError):  # A cell is unhashable, such as a list.
            codes, distinct = pd.factorize(distinct)
            distinct = np.append(distinct, np.array("", object))  # For missing cells, at -1.
    codes = codes.reshape(cells.shape)
    with suppress(TypeError, ValueError):  # Numbers as programs write them are parsed at once.
        pattern = r"[-\dNA]*+" if decimal == "," or delimiter == ";" else r"[-+.\deENA]*+"
        is_redefined = re.search(r"\d|\bna\b", " ".join(word_values))
        if re.fullmatch(pattern, "".join(distinct.tolist())) and not is_redefined:
            is_missing = (distinct == "") | (distinct == "NA")
            return np.where(is_missing, np.nan, distinct).astype(float)[codes]
    decimal, default_mark = (decimal, "") if decimal else _infer_decimal_mark(distinct, delimiter)

    def parse_cell(cell: Any) -> float:
        if not isinstance(cell, str):
            with suppress(TypeError, ValueError):
                return np.nan if pd.isna(cell) is True else float(cell)
        if not isinstance(cell, str) or len(cell) > MAX_NUMBER_LENGTH:
            return NOT_A_NUMBER
        if (word := fold_case(cell)) in word_values or word in MISSING_NUMBER_TEXTS:
            return word_values.get(word, np.nan)
        text = word.translate(_ASCII_SIGNS)
        if allow_labels and (match := _LABELLED.fullmatch(text)):
            text = match[1] or match[2]
        elif allow_labels and re.fullmatch("[★⭐\ufe0f]*+½?☆*+", text):
            return len(re.findall("[★⭐]", text)) + text.count("½") / 2
        readings = {
            mark: float(re.sub("[., '’]", "", match[1]) + "." + match[2])
            for mark, numeral in _NUMERALS.items()
            if (match := numeral.fullmatch(text))
        }
        if readings and (decimal or len(set(readings.values())) > 1):
            return readings.get(
                decimal or (default_mark if default_mark in text else ""), AMBIGUOUS
            )
        return max(readings.values(), default=NOT_A_NUMBER)

    return np.fromiter(map(parse_cell, distinct), float)[codes]


def _infer_decimal_mark(cells: Iterable[Any], delimiter: str | None) -> tuple[str, str]:
    """Return two marks, either of which may be "".

    The first is the decimal mark of every cell, as 1,234.5 or 1.234.567 proves it. The second is a
    mark that is decimal wherever it stands alone, as 2,5 shows, and as a point is by default.
    """
    lines = "\n".join(cell.strip()[:40] for cell in cells if isinstance(cell, str))
    for mark, other in (".,", ",."):
        if re.search(
            rf"(?m)^(?=.*[.,].*[.,])[+-]?\d{{1,3}}(\{other}\d{{3}})++(\{mark}\d+)?$", lines
        ):
            return mark, ""
    marks = re.findall(r"(?m)^[+-]?(?![1-9]\d?\d?.\d{3}$)\d*+([.,])\d++$", lines)
    return "", max(marks, default="" if delimiter == ";" else ".")


def fold_case(word: Any) -> str:
    """Return ``word`` in lower case, with single spaces."""
    return " ".join(str(word).casefold().split())


def holds_codes(texts: Iterable[str]) -> bool:
    """Return whether reading these numerals as numbers would lose digits, or merge two of them.

    Such are 007, 004.6, +4412345, 1E5, an integer of 16 digits, and section 1.10 beside 1.1.
    """
    lines = "\n".join(["", *texts, ""])
    if re.search(r"\n(?:\+?0\d++(?:\.\d++)?|\d{16,}+|\+\d{7,}+|\d++E\d++)\n", lines):
        return True
    is_measured = re.search(r"\.[03-9]\d", lines)  # Prices have 1.05 and 1.75; sections do not.
    padded = [] if is_measured else re.findall(r"\n(\d++\.[1-9])0(?=\n)", lines)
    return not set(padded).isdisjoint(lines.split() if padded else ())


def parse_quantities(column: pd.Series | pd.Index) -> np.ndarray:
    """Parse a column as :func:`parse_numbers` does, allowing prices and the commonest unit."""
    cells = column.to_numpy()
    values = parse_numbers(cells, allow_labels=False)
    has_words = cells.dtype == object and NOT_A_NUMBER in values
    return parse_numbers(strip_units(cells), allow_labels=False) if has_words else values


def parse_number_column(column: pd.Series) -> np.ndarray:
    """Parse a column of numbers, prices or quantities in one unit.

    Args:
        column: The cells, typed or text.

    Returns:
        Floats of shape (n_rows,), with NaN for a blank and for any cell that is not a number.

    Raises:
        FileProblem: If a cell is ambiguous, as "1,234" is.

    Example:
        >>> parse_number_column(pd.Series(["$1,200", "$2.5M", "free"])).tolist()
        [1200.0, 2500000.0, nan]
    """
    values = parse_quantities(column)
    if column.dtype.kind == "O" and AMBIGUOUS in values:
        cause = AMBIGUOUS_CAUSE.format(column[values == AMBIGUOUS].iloc[0])
        advice = 'Use read_table, with decimal="." or ",".'
        raise FileProblem(f"In the column {column.name!r}, {cause}", advice, decimal=None)
    return np.where(np.isinf(values), np.nan, values)


def strip_units(cells: Iterable[Any]) -> np.ndarray:
    """Return a column's cells without currency signs, percent signs and its commonest unit.

    K, M and B are multiplied out beside a currency sign, or if the column uses two of them.
    """
    matches = [match for cell in cells if (match := _QUANTITY.fullmatch(str(cell)))]
    units = sorted(match["unit"] for match in matches if match["unit"])
    usual_unit = statistics.mode([unit.rstrip("s.") for unit in units] or [""])
    has_multipliers = len({"k", "K", "M", "B", "bn"}.intersection(units)) > 1
    stripped = {}
    for match in matches:
        sign, currency, digits, unit = match.groups()
        if currency not in "€":  # After $, £, ¥ and ₹, a comma sets off thousands.
            digits = re.sub(r",(?=\d{3}\b)", "", digits)
        exponent = _EXPONENTS.get(unit.lower(), "") if currency or has_multipliers else ""
        if exponent or unit.rstrip("s.") in ("", usual_unit):
            stripped[match[0]] = sign + digits + exponent
    return np.fromiter((stripped.get(str(cell), cell) for cell in cells), object)
