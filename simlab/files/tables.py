"""Read any table, and report the role that each column of a table of text would have."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from simlab.files.cells import load_table
from simlab.files.source import Source
from simlab.schema.column_names import strip_column_number
from simlab.schema.column_roles import Schema
from simlab.schema.diagnostics import FileProblem, emit_note, mark_cells, raise_for_cells
from simlab.schema.document_roles import assign_document_roles
from simlab.schema.layouts import assign_layout
from simlab.schema.number_parsing import (
    AMBIGUOUS,
    AMBIGUOUS_CAUSE,
    NOT_A_NUMBER,
    holds_codes,
    list_decimal_candidates,
    parse_numbers,
)
from simlab.schema.options import ReadOptions
from simlab.utils.formatting import format_list
from simlab.utils.validation import check_choice

_MISSING_MARKS = {"?": np.nan, ".": np.nan}  # As Weka, Orange, SAS and Stata write them.


def read_table(
    source: Source,
    *,
    columns: Sequence[str] | None = None,
    header_row: int | None = None,
    delimiter: str | None = None,
    quoted: bool | str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read any table. Columns of numbers become numbers, and the rest stay text.

    Args:
        source: A path, an open file, or a data frame of any library.
        columns: The column names, if there is no header. With ``header_row``, they replace it.
        header_row: The header's row number, counting from 1. The rows above are left out.
        delimiter: What separates cells, or "" if there is one column.
        quoted: Whether double quotation marks enclose cells, or are ordinary characters.
            "inline" lets them enclose only a cell that lies within one line.
        decimal: The decimal mark, "." or ",", if a number such as 1,234 is ambiguous.
        sheet: The sheet of a workbook, or the file in an archive.
        encoding: The text's encoding, if it is not UTF-8 and has no byte-order mark.

    Returns:
        The table, with NaN for a blank. A first column with no name becomes the index. A data frame
        or a Parquet file keeps its types.

    Raises:
        FileProblem: If the file is unreadable or over a limit, or has several plausible readings.
            It names them, and the option that chooses each.

    Example:
        >>> from io import StringIO
        >>> read_table(StringIO("ring;mass\\n007;3,5\\n012;NA")).to_dict("list")
        {'ring': ['007', '012'], 'mass': [3.5, nan]}
    """
    cells = load_table(ReadOptions("table", **locals()))
    return to_table(cells, decimal) if "file" in cells.attrs else cells


def to_table(cells: pd.DataFrame, decimal: str | None = None) -> pd.DataFrame:
    """Convert cells to a typed table: the second step of :func:`read_table`.

    Args:
        cells: The result of ``read_cells``.
        decimal: The decimal mark, or None to infer it from all the columns of numbers.

    Returns:
        What :func:`read_table` returns.

    Raises:
        FileProblem: If a number is ambiguous. It lists every such cell.
    """
    check_choice("decimal", decimal, (None, ".", ","))
    parse = partial(
        parse_numbers,
        decimal=decimal,
        word_values=_MISSING_MARKS,
        allow_labels=False,
        delimiter=cells.attrs.get("delimiter"),
    )
    columns = dict(zip(cells.columns.tolist(), cells.to_numpy(object).T, strict=True))
    numbers = {}
    for name, texts in columns.items():
        if len(texts) > 1000 and (parse(texts[:100]) == NOT_A_NUMBER).all():
            continue  # A column of prose is not parsed in full.
        values = parse(texts)
        if NOT_A_NUMBER not in values:
            is_name = np.isnan(values).all() and {"Na", "Nan"}.intersection(texts)
            if not (is_name or holds_codes(texts)):
                numbers[name] = values
        elif len(words := cells[name][values == NOT_A_NUMBER]) <= (~np.isnan(values)).sum() / 5:
            emit_note(
                f"The column {name!r} was kept as text, because of {format_list(words.unique())}, "
                f"first in row {words.index[0]}.",
                cells=mark_cells(words, "number", "This is not a number."),
            )
    if any(AMBIGUOUS in values for values in numbers.values()):
        block = parse(cells[list(numbers)].to_numpy())  # Another column may show the decimal mark.
        numbers = dict(zip(numbers, block.T, strict=True))
        marked = [
            cell
            for name, values in numbers.items()
            for cell in mark_cells(cells[name][np.isinf(values)], "number", AMBIGUOUS_CAUSE)
        ]
        raise_for_cells(marked, candidates=marked and list_decimal_candidates(marked[0][2]))
    table = pd.DataFrame(
        {name: _convert_column(columns[name], numbers.get(name)) for name in columns}
    )
    first = table.iloc[:, 0]
    if table.shape[1] > 1 and not strip_column_number(first.name) and first.nunique() == len(first):
        return table.set_index(first.name).rename_axis(None)
    return table


def _convert_column(texts: np.ndarray, values: Any) -> Any:
    """Return ``values``, as integers if all were written so; or ``texts`` if ``values`` is None."""
    if values is None:
        return pd.array(np.where((texts == "") | (texts == "#N/A"), np.nan, texts), dtype="str")
    is_whole = (values == values.round()).all() and abs(values).max(initial=0) < 2**53
    is_integer = is_whole and not re.search(r"[.,]00?\n|[eE]", "\n".join([*texts, ""]))
    return values.astype(np.int64) if is_integer else values


def guess_roles(
    cells: pd.DataFrame, kind: str, chosen: Any = None, **options: Any
) -> dict[Any, str]:
    """Return the likeliest role of every column, without asking or warning.

    Args:
        cells: The result of ``read_cells``.
        kind: "ratings", "baskets" or "documents".
        chosen: The role of some columns, by name.
        **options: Those of the reader for ``kind``.

    Returns:
        A role from ``ROLES[kind]`` for each column name.

    Raises:
        ValueError: If ``kind``, or a chosen column or role, is unknown.
    """
    check_choice("kind", kind, ("ratings", "baskets", "documents"))
    schema = Schema(cells, chosen, ReadOptions(kind, **options))
    with warnings.catch_warnings(action="ignore"), suppress(FileProblem):
        (assign_document_roles if kind == "documents" else assign_layout)(schema)
    return {column.name: column.role or "ignore" for column in schema.columns[: cells.shape[1]]}
