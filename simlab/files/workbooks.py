"""Read a sheet of an xlsx workbook as rows of text."""

import io
from collections.abc import Iterator
from itertools import islice
from typing import Any

lazy import openpyxl

from simlab.files.delimited import TOP_ROW_COUNT
from simlab.files.source import ARCHIVE_ERRORS, choose_sheet
from simlab.schema.column_names import count_known_names
from simlab.schema.diagnostics import FileProblem
from simlab.schema.options import ReadOptions

_UNREADABLE = (
    "This is empty, or not a readable workbook. Save it as CSV or plain .xlsx: Strict Open XML, "
    "OpenDocument and Word files are not read."
)


def iter_workbook_rows(content: bytes, options: ReadOptions) -> Iterator[list[str]]:
    """Yield the rows of a sheet, as Excel shows them.

    Args:
        content: The xlsx file.
        options: With no ``sheet``, the visible sheet with known column names is read, or else the
            only one that holds a table.

    Raises:
        FileProblem: If the file is unreadable, ``sheet`` is absent, or several sheets fit.
    """
    try:
        typed, computed = (
            openpyxl.load_workbook(io.BytesIO(content), True, data_only=x) for x in (False, True)
        )
        for worksheet in typed.worksheets + computed.worksheets:
            worksheet.reset_dimensions()  # Some programs record the wrong size.
        scores = {worksheet.title: _score_sheet(worksheet, options.kind) for worksheet in typed}
        if not any(map(any, scores.values())):
            raise FileProblem(_UNREADABLE)
        sheet = choose_sheet(scores, options.sheet)
        results = enumerate(computed[sheet].rows)
        for index, row in enumerate(typed[sheet].rows):
            if any(cell.data_type == "f" for cell in row):
                # A formula with no stored result stays as typed, so it cannot pass as a blank.
                values = next(cells for position, cells in results if position == index)
                row = [
                    cell if (result.value, result.data_type) == (None, "n") else result
                    for cell, result in zip(row, values, strict=True)
                ]
            yield list(map(_format_cell, row))
    except (*ARCHIVE_ERRORS, KeyError, SyntaxError) as error:
        raise FileProblem(_UNREADABLE) from error


def _score_sheet(worksheet: Any, kind: str) -> tuple[int, bool, bool]:
    """Rank a visible sheet by known column names, then by holding a table, then anything."""
    row_count = TOP_ROW_COUNT if worksheet.sheet_state == "visible" else 0
    top = [set(row) - {None} for row in islice(worksheet.values, row_count)]
    name_count = max((count_known_names(row, kind) for row in top), default=0)
    return min(2, name_count), sum(len(row) > 1 for row in top) > 1, any(top)


def _format_cell(cell: Any) -> str:
    if type(cell.value) in (int, float):
        digit_count = 1 if cell.number_format.strip("0") else len(cell.number_format)
        return str(cell.value).removesuffix(".0").zfill(digit_count)  # 7, formatted 000, is 007.
    text = "" if cell.value is None else str(cell.value).removesuffix(" 00:00:00")
    return text.replace("_x000D_", "")  # Excel's escape for a carriage return.
