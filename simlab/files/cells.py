"""Read any source as a table of text: the first of the readers' two steps."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice, zip_longest
from typing import Any

import pandas as pd

from simlab.files import delimited, documents
from simlab.files.delimited import number_rows, pad_rows
from simlab.files.header import build_table
from simlab.files.json_tables import JSON_START, read_json
from simlab.files.purchases import read_basket_lines
from simlab.files.saving import SAVED_RATINGS_START
from simlab.files.source import Source, check_table_size, choose_sheet, decode_text, read_source
from simlab.files.workbooks import iter_workbook_rows
from simlab.schema.column_roles import is_numbered, number_frame
from simlab.schema.diagnostics import FileProblem, note_dropped_rows
from simlab.schema.options import ReadOptions
from simlab.utils.name_index import format_id
from simlab.utils.validation import to_pandas

_TABLE_FILE_NAME = r"(?i).*\.(csv|tsv|tab|xlsx|jsonl?|ndjson|dat|data|parquet)"
_CODE_FENCE = r"(?:[^\n\"]*+\n){0,4}? *+(```|~~~)\w*+ *+\n(?=((?s:.*))\n *+\1)"
_MARKUP_START = r"(?i)\s*+(<(!doctype|html|\?xml|table)|%PDF|\{\\rtf|(%[^\n]*+\s++)*+@relation\s)"


def read_cells(source: Source, kind: str = "table", **options: Any) -> pd.DataFrame:
    """Read the cells below a file's header, as text.

    Args:
        source: A path, an open file or a data frame.
        kind: "ratings", "baskets", "documents" or "table".
        **options: Those of the reader for ``kind``; and ``replace_lines``, which maps line numbers,
            as in ``FileProblem.lines``, to corrected text, or to "" to leave the line out.

    Returns:
        Strings, indexed by the file's own row numbers, under distinct column names. ``attrs`` holds
        what the file states about its columns.

    Raises:
        FileProblem: If the file is unreadable or over a limit, or has two plausible readings.

    Example:
        >>> read_cells(io.StringIO("name,mass\\nAda,007")).to_dict()
        {'name': {2: 'Ada'}, 'mass': {2: '007'}}
    """
    table = load_table(ReadOptions(kind, source, **options))
    if "file" in table.attrs:
        return table
    table = table.reset_index(drop=is_numbered(table.index))
    return number_frame(table.astype(str).fillna("").to_numpy(), list(map(str, table)), file=True)


def load_table(options: ReadOptions) -> pd.DataFrame:
    """Read as :func:`read_cells` does, but keep the types of a data frame or a Parquet file."""
    content = to_pandas(options.source)
    if not (isinstance(content, pd.DataFrame) or hasattr(content, "fileids")):
        content = _choose_file(read_source(content, options), options)
    if isinstance(content, bytes) and content[:4] == content[-4:] == b"PAR1":
        try:
            content = pd.read_parquet(io.BytesIO(content))
        except ImportError:
            raise FileProblem("Reading Parquet needs pyarrow. Run: pip install pyarrow") from None
        check_table_size(len(content), content.shape[1], options.kind)

    if isinstance(content, pd.DataFrame):  # It may have a basket in each row, padded with blanks.
        rows = number_rows(_iter_frame_rows(content), options)
        if (table := read_basket_lines(rows, replace(options, header_row=1))) is None:
            return content
    elif isinstance(content, dict):
        table = documents.read_document_files(content, options)
    elif not isinstance(content, bytes):
        table = documents.read_nltk_corpus(content, options)
    elif zipfile.is_zipfile(io.BytesIO(content)):
        table = _read_rows(iter_workbook_rows(content, options), options)
    else:
        if re.match(SAVED_RATINGS_START, content):
            options = replace(options, delimiter=",", quoted=True, header_row=1, is_saved=True)
        table = _read_text(_extract_text(content, options), options)
    table.attrs["file"] = True
    return table


def _choose_file(files: bytes | dict[str, bytes], options: ReadOptions) -> Any:
    """Of several files, return the table to read, or all of them if they are documents."""
    if isinstance(files, bytes):
        return files
    if not files:
        raise FileProblem("There are no files here. Documents need a folder per class.")
    tables = {name for name in files if re.fullmatch(_TABLE_FILE_NAME, name)}
    # A few tables may come with a README and a licence.
    holds_tables = max(1, len(files) - 2) <= len(tables) < 9 and "/" not in "".join(files)
    if options.kind == "documents" and not (options.sheet or holds_tables):
        return files
    scores = {name: (name.lower().startswith(f"{options.kind}."), name in tables) for name in files}
    name = choose_sheet(scores, options.sheet)
    options.sheet = None
    return files[name]


def _iter_frame_rows(frame: pd.DataFrame) -> Iterator[list[str]]:
    """Yield a frame's header and rows as a file would hold them."""
    has_index = not is_numbered(frame.index)
    for row in chain([[None] * has_index + list(frame)], frame.itertuples(has_index)):
        yield ["" if pd.isna(cell) is True else format_id(cell) for cell in row]


def _extract_text(content: bytes, options: ReadOptions) -> str:
    """Decode, apply the corrections, keep only a code fence's content, and refuse markup."""
    text = decode_text(content, options.encoding)
    if options.replace_lines:
        lines = enumerate(text.split("\n"), 1)
        text = "\n".join(options.replace_lines.get(number, line) for number, line in lines)
    if fence := re.match(_CODE_FENCE, text):  # Copied from a chat or a README.
        inside = "\n" * fence[0].count("\n") + fence[2]
        pairs = enumerate(zip_longest(text.split("\n"), inside.split("\n")), 1)
        outside = [number for number, (line, kept) in pairs if line and not kept]
        note_dropped_rows(outside, "outside the code fence")
        text = inside
    if re.match(_MARKUP_START, text):
        raise FileProblem("This is a web page, or an XML, PDF, RTF or ARFF file. Save it as CSV.")
    return text


def _read_rows(rows: Any, options: ReadOptions) -> pd.DataFrame:
    """Build the table in a workbook's or a JSON list's rows."""
    rows = list(number_rows(rows, options))
    table = read_basket_lines(rows, options)
    return build_table(pad_rows(rows, options.kind), options) if table is None else table


def _read_text(text: str, options: ReadOptions) -> pd.DataFrame:
    """Build the table in JSON, in lines of documents or of baskets, or in delimited text."""
    if options.delimiter is None:
        if re.match(JSON_START, text):
            parsed = read_json(text, options.kind)
            return _read_rows(parsed, options) if isinstance(parsed, list) else parsed
        may_be_lines = options.kind == "documents" and not (options.columns or options.header_row)
        if may_be_lines and (table := documents.read_document_lines(text, options)) is not None:
            return table
        options.delimiter = delimited.find_delimiter(text, options.kind)
    text = delimited.resolve_quoting(text, options)
    split = partial(delimited.split_rows, text, options.delimiter, options.quoted)
    if (table := read_basket_lines(number_rows(split(), options), options)) is not None:
        return table
    lengths = list(map(len, islice(split(), (options.header_row or 0) + delimited.TOP_ROW_COUNT)))
    try:
        return build_table(
            delimited.parse_grid(text, max(lengths, default=0), options), options, lengths
        )
    except FileProblem as problem:
        if problem.rows:
            problem.lines = delimited.find_lines(text, problem.rows, options)
        raise
