"""Find the dialect of delimited text, which is its delimiter and its quoting, and split it."""

import csv
import io
import re
import statistics
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import compress, dropwhile, islice
from typing import Any

import numpy as np
import pandas as pd

from simlab.files.saving import FORMULA_START
from simlab.files.source import LIMITS, check_table_size
from simlab.schema.column_names import count_known_names
from simlab.schema.diagnostics import Candidate, FileProblem
from simlab.schema.options import ReadOptions

TOP_ROW_COUNT = 50  # How many rows are searched for the header.
DELIMITERS = ("\t", ";", ",", "::", "|")  # By precedence. The later ones are commoner in a name.
_SPACED_TEXT = (
    r'[-\d.\n]* [-\d. \n]+|"[^"]*"(?: "[^"]*")++\n(?s:.*)'  # Numbers, or R's quoted names.
)
_QUOTING_CHOICES = {
    True: "Marks enclose cells",
    "inline": "Marks enclose only cells within one line",
    False: "Marks are ordinary characters",
}
_MAX_PANDAS_WIDTH = 200  # Past this many columns, the csv module is faster.
_UNUSED_CHARACTER = "\x1f"  # The parser's delimiter, in place of none or of a long one.


def iter_lines(text: str) -> Iterator[str]:
    """Yield the lines of ``text`` with their ends, lazily. Only "\\n" ends a line."""
    return (match[0] for match in re.finditer(r"[^\n]*+\n|[^\n]++", text))


def split_rows(text: str, delimiter: str, quoted: Any = True) -> Any:
    """Return a ``csv.reader`` of every row, blank or not. "" is the delimiter of one column."""
    csv.field_size_limit(LIMITS["bytes"])
    if len(delimiter) != 1:
        text = text.replace(delimiter or "\0", _UNUSED_CHARACTER)
        delimiter = _UNUSED_CHARACTER
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(iter_lines(text), delimiter=delimiter, quoting=quoting, skipinitialspace=True)


def get_top_rows(rows: Iterable[Any], count: int = TOP_ROW_COUNT) -> list[Any]:
    """Return the first ``count`` rows that are not blank."""
    return list(islice((row for row in rows if "".join(row).strip()), count))


def clean_cells(cells: Iterable[str], is_saved: bool = False) -> list[str]:
    """Remove formula guards. Unless ``save_csv`` wrote them, strip cells and compose accents."""
    cells = list(cells if is_saved else map(str.strip, cells))
    joined = "".join(cells)
    if not (is_saved or joined.isascii()):
        cells = [unicodedata.normalize("NFC", cell).replace("\xa0", " ") for cell in cells]
    return [re.sub(f"^'(?={FORMULA_START})", "", x) for x in cells] if "'" in joined else cells


def number_rows(rows: Iterable[Any], options: ReadOptions) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the cleaned cells of each row that is not blank, up to its last."""
    cell_count = 0
    for number, row in enumerate(rows, 1):
        cells = clean_cells(row, options.is_saved)
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            cell_count += len(cells)
            check_table_size(number - TOP_ROW_COUNT, cell_count // number, options.kind)
            yield number, cells


def pad_rows(numbered: Iterable[Any], kind: str) -> pd.DataFrame:
    """Convert what :func:`number_rows` yields to a grid, with "" for a blank."""
    rows = dict(numbered)
    width = max(map(len, rows.values()), default=0)
    check_table_size(len(rows) - TOP_ROW_COUNT, width, kind)
    grid = np.array([row + [""] * (width - len(row)) for row in rows.values()], object)
    return pd.DataFrame(grid, list(rows), dtype=object)


def parse_grid(text: str, width: int, options: ReadOptions) -> pd.DataFrame:
    """Parse text as :func:`pad_rows` does. pandas is faster for a few columns, up to ``width``."""
    rows = split_rows(text, options.delimiter, options.quoted)
    if 1 < width <= _MAX_PANDAS_WIDTH and options.delimiter.isascii():
        # Spreadsheets may add any number of blank rows at the end.
        text = text.rstrip(options.delimiter + "\n").replace(
            options.delimiter, rows.dialect.delimiter
        )
        with suppress(pd.errors.ParserError):  # A later row is longer.
            table = pd.read_csv(
                io.BytesIO(text.encode()),
                dialect=rows.dialect,
                names=range(width),
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                nrows=LIMITS["cells"] // max(6, width) + 2 * TOP_ROW_COUNT,
            )
            check_table_size(len(table) - TOP_ROW_COUNT, width, options.kind)
            codes, distinct = pd.factorize(table.to_numpy().ravel("F"))
            cells = np.array(clean_cells(distinct, options.is_saved), object)
            codes = codes.reshape(table.shape, order="F")
            is_filled = cells.astype(bool)[codes].any(axis=1)
            return pd.DataFrame(cells[codes], table.index + 1, dtype=object, copy=False)[is_filled]
    return pad_rows(number_rows(rows, options), options.kind)


def find_lines(text: str, row_numbers: Any, options: ReadOptions) -> dict[int, str]:
    """Return the text of the lines that make up these rows, by line number."""
    lines = text.split("\n")
    reader = split_rows(text, options.delimiter, options.quoted)
    ends = [0, *(reader.line_num for _ in reader)]
    return {i + 1: lines[i] for row in row_numbers for i in range(ends[row - 1], ends[row])}


def find_delimiter(text: str, kind: str) -> str:
    """Choose the delimiter, or "" for one column.

    A delimiter must split the first row, or most rows below a title. The precedence is: it gives
    two known column names; it splits most rows; more of its rows have one length; it comes first
    in ``DELIMITERS``. Spaces separate only numbers or quoted names.
    """
    if match := re.match(r'"?sep=([\t!#-/:-@|~])"?\n', text):  # Excel's own line.
        return match[1]
    if re.fullmatch(_SPACED_TEXT, text[:2000].strip()):
        return " "
    if re.fullmatch(r"[^,\n]++(\n++-?\d++(,\d++)?)++\n*+", text) and kind != "baskets":
        return ""  # One column of numbers with decimal commas.
    scores = {}
    for delimiter in DELIMITERS:
        top = get_top_rows(split_rows(text[:5_000_000], delimiter)) if delimiter in text else []
        body = list(dropwhile(lambda row: len(row) < 2, top))
        lengths = [len(row) for row in body if len(row) > 1]
        has_names = any(count_known_names(row[:50], kind) > 1 for row in body[:3])
        is_mostly_split = len(lengths) > len(top) / 2
        is_titled_table = is_mostly_split or len(lengths) == len(body) > 1
        if body and (
            has_names
            or body == top
            or kind == "baskets"
            or (is_titled_table and not count_known_names(top[0], "documents"))
        ):
            usual_share = lengths.count(statistics.mode(lengths)) / len(top)
            scores[delimiter] = has_names, is_mostly_split, usual_share
    return max(scores, key=scores.__getitem__, default="")


def resolve_quoting(text: str, options: ReadOptions) -> str:
    """Set ``options.quoted`` to whether quotation marks enclose cells, unless it says so already.

    They do if the whole text parses strictly so. Text with tabs or with one column is otherwise
    unquoted.

    Returns:
        The text. With ``quoted="inline"``, its stray marks have been escaped.

    Raises:
        FileProblem: If a mark is never closed, or if every cell of several lines could as well be
            whole rows between two stray marks.
    """
    delimiter = options.delimiter
    quoted = options.quoted
    options.quoted = quoted is not False and len(delimiter) < 2
    pattern = _compile_quoted_cells(delimiter, allow_multiline=quoted != "inline")
    if quoted == "inline":
        return pattern.sub(lambda x: x[0] if x["inline"] else f'"{x[0].replace('"', '""')}"', text)
    matches = list(pattern.finditer(text + "\n")) if options.quoted else []
    strays, spans, inlines = (
        [match for match in matches if match.lastgroup == name]
        for name in ("stray", "multiline", "inline")
    )
    if strays and quoted is None and delimiter in ("\t", ""):
        options.quoted = False
        return text
    if strays:
        cause = (
            "has a cell that opens with a quotation mark but does not end with one. Put the whole "
            'cell in quotes and double those inside it: "a ""quoted"" word".'
        )
    elif spans and quoted is None and _may_hide_rows(spans, options):
        cause = "has a quotation mark that opens a cell of several lines, or is a stray one."
    else:
        return text
    start = text.rfind("\n", 0, (strays or spans)[0].start()) + 1
    number = text.count("\n", 0, start) + 1
    rest = text[start:]
    candidates = [
        Candidate(name, {"quoted": x}, get_top_rows(split_rows(rest, delimiter, x is True), 2))
        for x, name in compress(_QUOTING_CHOICES.items(), [not strays, inlines, True])
    ]
    lines = {number: rest.partition("\n")[0]}
    raise FileProblem(f"Line {number} {cause}", "", candidates, lines=lines)


def _compile_quoted_cells(delimiter: str, allow_multiline: bool) -> re.Pattern[str]:
    """Match a run of cells quoted within their lines, one of several lines, or an unclosed one."""
    ends = re.escape(delimiter) + r"\n"
    opening = rf'"(?:(?<![^{ends}]")|(?<![^{ends}] ")(?<= "))'
    closing = rf'" *(?![^{ends}])'
    inline = rf'(?:[^"\n]++|"")*+{closing}'
    multiline = rf'(?:[^"]++|"")*+{closing}' if allow_multiline else "(?!)"
    return re.compile(
        rf'{opening}(?:(?P<inline>{inline}(?:[^"]*+{opening}{inline})*+)'
        rf"|(?P<multiline>{multiline})|(?P<stray>[^{ends}]*+))"
    )


def _may_hide_rows(spans: list[re.Match[str]], options: ReadOptions) -> bool:
    """Return whether each cell of several lines starts and ends on lines that could be rows."""
    text = spans[0].string
    widths = set(map(len, get_top_rows(split_rows(text, options.delimiter), 3)))
    is_ragged = options.kind == "baskets" and len(widths) > 1
    for span in spans:
        start = text.rfind("\n", 0, span.start()) + 1
        first, *_, last = text[start : text.index("\n", span.end())].split("\n")
        counts = (re.sub('"[^"]*"', "", x).count(options.delimiter or ",") for x in (first, last))
        # A program that doubles the marks inside a cell leaves no stray ones.
        if '""' in first + last or not (is_ragged or min(counts) + 1 == max(widths)):
            return False
    return True
