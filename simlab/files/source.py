"""From a path or an open file to bytes or a set of files, and from bytes to text, within limits."""

import bz2
import gzip
import io
import json
import lzma
import os
import posixpath
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from compression import zstd
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

from simlab.schema.diagnostics import Candidate, FileProblem, emit_note
from simlab.schema.options import ReadOptions
from simlab.utils.formatting import format_list

type Source = str | os.PathLike[str] | IO[Any]

LIMITS = {"bytes": 500_000_000, "ratings": 5_000_000, "documents": 500_000, "cells": 30_000_000}
CODE_PAGES = frozendict(  # Those in which Excel saves CSV.
    cp1252="Western European",
    cp1250="Central European",
    cp1251="Cyrillic",
    cp1253="Greek",
    cp1254="Turkish",
    cp932="Japanese",
    gb18030="Chinese",
    cp949="Korean",
)
ARCHIVE_ERRORS = (OSError, EOFError, RuntimeError, zlib.error, zipfile.error, tarfile.TarError)
_HIDDEN_PATH = r"(^|/)(\.[^/]|__MACOSX/|Thumbs\.db$|desktop\.ini$)"
_UTF8_LINE = re.compile(  # A line that is valid UTF-8, and not ASCII.
    rb"(?m)^(?:[^\n\x80-\xff]*+(?:[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}"
    rb"|[\xf0-\xf4][\x80-\xbf]{3}))++[^\n\x80-\xff]*+$"
)


def check_limit(count: int, unit: str) -> None:
    """Raise FileProblem if ``count`` is over the limit for ``unit``, a key of ``LIMITS``."""
    if count > LIMITS[unit]:
        raise FileProblem(
            f"This is over the limit of {LIMITS[unit]:,} {unit}. Use a sample.",
            "Or load the data with pandas, and pass the DataFrame.",
        )


def check_table_size(row_count: int, width: int, kind: str) -> None:
    """Raise FileProblem if a table of this ``kind`` of data has too many rows or cells."""
    check_limit(row_count, "documents" if kind == "documents" else "ratings")
    check_limit(row_count * width, "cells")


def read_source(source: Source, options: ReadOptions) -> bytes | dict[str, bytes]:
    """Read and decompress a file, or read the files in a directory or an archive.

    Args:
        source: A local path, or an open file.
        options: The reader's options. ``encoding`` is set if ``source`` gives text.

    Returns:
        The content; or, by path, that of each file in a directory or in an archive of several.

    Raises:
        FileProblem: If ``source`` is a URL or of another type, is damaged, or is over a limit.
        OSError: If the path cannot be opened.
    """
    if isinstance(source, str | os.PathLike):
        if "://" in str(source):
            raise FileProblem(f"{source} is a web address. Download the file, then give its path.")
        root = Path(source).expanduser()
        if root.is_dir():  # Only its own children may be links to directories.
            paths = filter(Path.is_file, chain(root.glob("*"), root.glob("*/**/*")))
            return _read_files((x.relative_to(root), x.stat().st_size, x.read_bytes) for x in paths)
        check_limit(root.stat().st_size, "bytes")
        with root.open("rb") as file:
            return read_source(file, options)
    if not hasattr(source, "read"):
        raise FileProblem(f"Give a path or an open file, not a {type(source).__name__}.")
    if isinstance(source.read(0), str):
        options.encoding = "utf-8"
    content = _read_limited(source)
    for module in (gzip, bz2, lzma, zstd):
        with suppress(*ARCHIVE_ERRORS, lzma.LZMAError, zstd.ZstdError):  # Not in this format.
            content = _read_limited(module.open(io.BytesIO(content)))
    try:
        files = _read_files(_iter_members(io.BytesIO(content)))
    except ARCHIVE_ERRORS:
        raise FileProblem("This archive is damaged, or has a password. Unpack it first.") from None
    if len(files) < 2:
        return max(files.values(), default=content)
    wrapper = posixpath.commonpath(files)  # Any directory that holds them all.
    return {name.removeprefix(wrapper).lstrip("/"): files[name] for name in files}


def _read_limited(file: Any) -> bytes:
    buffer = io.BytesIO()
    while chunk := file.read(1 << 22):
        buffer.write(chunk.encode("utf-8", "replace") if isinstance(chunk, str) else chunk)
        check_limit(buffer.tell(), "bytes")
    return buffer.getvalue()


def _iter_members(buffer: io.BytesIO) -> Iterator[Any]:
    """Yield the name, the size and a reader of each file in a tar or zip archive, if it is one."""
    if tarfile.is_tarfile(buffer):
        tar: Any = tarfile.TarFile(fileobj=buffer)
        yield from ((x.name, x.size, tar.extractfile(x).read) for x in tar if x.isfile())
    elif zipfile.is_zipfile(buffer):
        archive = zipfile.ZipFile(buffer)
        check_limit(sum(member.file_size for member in archive.filelist), "bytes")
        if {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist()):  # Not a workbook.
            for member in archive.filelist:
                name = member.filename
                with suppress(UnicodeError):  # macOS writes UTF-8 without setting the flag.
                    name = name.encode("cp437").decode()
                if not member.is_dir():
                    yield name, member.file_size, archive.open(member).read


def _read_files(members: Iterator[Any]) -> dict[str, bytes]:
    """Read the files that are not hidden, from each one's path, size and reader, in path order."""
    readers = {}
    total_size = 0
    for path, size, read in members:
        name = posixpath.normpath(str(path).replace("\\", "/")).lstrip("/")
        if not re.search(_HIDDEN_PATH, name):
            readers[name] = read
            check_limit(len(readers), "documents")
            check_limit(total_size := total_size + size, "bytes")
    return {name: readers[name]() for name in sorted(readers, key=lambda name: name.split("/"))}


def choose_sheet(scores: dict[str, Any], sheet: str | None) -> str:
    """Choose among a workbook's sheets or an archive's files: ``sheet``, or the best by score.

    Raises:
        FileProblem: If ``sheet`` is absent, or the best scores tie.
    """
    names = list(scores)
    best = [name for name in names if scores[name] == max(scores.values())]
    if sheet is None and len(best) == 1:
        sheet = best[0]
        if sum(map(any, scores.values())) > 1:
            cause = f"Read {sheet!r} of {format_list(names)}."
            emit_note(cause, "sheet= picks another.", sheet=names)
    if sheet in scores:
        return sheet
    cause = f"There is no sheet {sheet!r}." if sheet else "Several sheets or files hold a table."
    candidates = [Candidate(name, {"sheet": name}) for name in (names if sheet else best)[:20]]
    raise FileProblem(cause, "", candidates, sheet=names)


def decode_text(content: bytes, encoding: str | None) -> str:
    """Decode as UTF-8, or as a byte-order mark or ``encoding`` says. A code page is never guessed.

    Returns:
        The text, with "\\n" for every line end.

    Raises:
        FileProblem: If ``content`` does not decode, with the usual code pages as candidates.
    """
    try:
        text = content.decode(encoding or json.detect_encoding(content))
    except LookupError:
        raise FileProblem(f"No encoding is called {encoding!r}.", encoding=None) from None
    except UnicodeDecodeError as error:
        if not re.search(rb"[\0\x01\x11]|\A%PDF", content[:4096]):
            raise _build_encoding_problem(error) from None
        text = "\0"
    if "\0" in text or text.startswith("\1"):
        raise FileProblem(
            "This is not text, and not a readable workbook or archive. Save it as CSV or .xlsx: "
            ".xls, OpenDocument, SPSS and PDF files are not read, nor are damaged ones.",
            "If it is text, give encoding=.",
            encoding=None,
        )
    if re.match("(?i)cp125|win|latin|iso", str(encoding)) and (cause := _find_utf8_line(content)):
        emit_note(cause.strip(), "Check encoding=.", encoding=None)
    return text.replace("\r\n", "\n").replace("\r", "\n").strip("\ufeff\x1a")


def _find_utf8_line(content: bytes) -> str:
    """Describe the first line that is UTF-8 and not ASCII, or return "" if there is none."""
    for match in _UTF8_LINE.finditer(content):
        number = content.count(b"\n", 0, match.start()) + 1
        line = match[0].decode(errors="replace")
        return f" Line {number} is UTF-8, {line!r:.60}, so encodings may be mixed."
    return ""


def _build_encoding_problem(error: UnicodeDecodeError) -> FileProblem:
    """Build the question for bytes that do not decode, with a preview under each code page.

    The preview has the first such line, and the one on which the code pages disagree most.
    """
    number = len(error.object[: error.start + 1].splitlines())
    lines = [line[:2000] for line in error.object.splitlines()[number - 1 :][:2000]]
    clearest = max(lines, key=lambda line: len({line.decode(x, "replace") for x in CODE_PAGES}))
    preview = dict.fromkeys([lines[0], clearest])
    candidates = [
        Candidate(name, {"encoding": page}, [[line.decode(page, "replace")] for line in preview])
        for page, name in CODE_PAGES.items()
    ]
    cause = f"Line {number} is not {error.encoding.upper()} text.{_find_utf8_line(error.object)}"
    advice = "Save the file as UTF-8, or choose the encoding that shows the text correctly."
    return FileProblem(cause, advice, candidates, rows=[number])
