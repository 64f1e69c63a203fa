"""Documents that come in no table: as a file each, as a line each, or as an NLTK corpus."""

import email.policy
import html
import mimetypes
import re
from collections import Counter
from contextlib import suppress
from typing import Any

import pandas as pd

from simlab.files.delimited import (
    get_top_rows,
    iter_lines,
    number_rows,
    pad_rows,
    resolve_quoting,
    split_rows,
)
from simlab.files.header import build_table
from simlab.files.source import check_limit, decode_text
from simlab.schema.column_names import count_known_names
from simlab.schema.column_roles import number_frame
from simlab.schema.diagnostics import FileProblem, emit_note
from simlab.schema.options import ReadOptions
from simlab.utils.formatting import format_list

# By the option several=: how many of a document's several labels it keeps, and what a note says.
_MULTILABEL_RULES = frozendict(
    skip=(0, "left out"), first=(1, "given the first"), each=(None, "listed under each")
)
# As in a browser, what is never closed runs to the end.
_MARKUP = r"(?is)<(style|script)\b.*?(?:</\1\s*+>|\Z)|<!--.*?(?:-->|\Z)|</?[a-z!?][^<>]*+>"
# In prose, a comma or a semicolon comes before a space, or between digits.
_NOT_PROSE = r"""[\t|]|[,;](?!\s|["'’”] |(?<=\d,)\d|$)"""
_FASTTEXT_LABEL = r"(?<!\S)__label__(\S++)(?: , )?"


def read_document_files(files: dict[str, bytes], options: ReadOptions) -> pd.DataFrame:
    """Return each file's path, text and top directory. Files that are not text are left out.

    Raises:
        FileProblem: If a file's encoding is in question, or no file is text.
    """
    documents = []
    problems = {}
    for name, content in files.items():
        try:
            text = _read_document(name, content, options.encoding)
            documents.append((name, text, name.split("/")[:-1][:1]))
        except FileProblem as problem:
            if problem.candidates:
                cause = f"In {name}: {problem.cause}"
                raise FileProblem(cause, problem.advice, problem.candidates) from None
            problems[name] = problem.cause
    cause = f"{len(problems):,} file(s) that cannot be read as text: {format_list(problems)}."
    if not documents:
        raise FileProblem(f"There are only {cause} {problems[name]}")
    if problems:
        emit_note(f"Left out {cause}", rows=problems)
    return _build_table(documents, options, directory=True)


def _read_document(name: str, content: Any, encoding: str | None) -> str:
    """Return a text file's content, or an email's subject and body. HTML loses its tags."""
    media_type = str(mimetypes.guess_file_type(name)[0])
    if re.match("image|audio|video|.+/(pdf|rtf)", media_type) or content.startswith(rb"{\rtf"):
        raise FileProblem("It is not plain text.")
    subject = ""
    if name.lower().endswith(".eml"):
        message = email.message_from_bytes(content, policy=email.policy.default)
        subject = message.get("subject", "")
        body = message.get_body(("plain", "html"))
        if body is None:
            return subject
        content = body.get_payload(decode=True)
        media_type = body.get_content_type()
        if body.get_content_charset("us-ascii") != "us-ascii":
            with suppress(LookupError):  # With no usable charset, it is like any text file.
                content = body.get_content().encode()
                encoding = "utf-8"
    text = decode_text(content, encoding)
    if media_type == "text/html":
        text = " ".join(html.unescape(re.sub(_MARKUP, " ", text)).split())
    return f"{subject}\n{text}".strip()


def read_nltk_corpus(corpus: Any, options: ReadOptions) -> pd.DataFrame:
    """Return the file, the text and the label of each document in a categorised NLTK corpus."""
    names = options.fileids or corpus.fileids()
    check_limit(len(names), "documents")
    # Reuters keeps this SGML escape.
    documents = [
        (x, corpus.raw(x).replace("&lt;", "<").strip(), corpus.categories(x)) for x in names
    ]
    return _build_table(documents, options)


def _build_table(documents: list[Any], options: ReadOptions, **attrs: Any) -> pd.DataFrame:
    """Give each document, as its id, text and labels, one label, as ``several`` says."""
    label_count, outcome = _MULTILABEL_RULES[options.several]
    if options.label is False:
        documents = [(name, text, []) for name, text, _ in documents]
    if names := [name for name, _, labels in documents if len(labels) > 1]:
        cause = f"{len(names):,} document(s) with several labels were {outcome}."
        emit_note(cause, "See several=.", rows=names, several=None)
    rows = [
        (name, text, label)
        for name, text, labels in documents
        for label in (labels[:label_count] if len(labels) > 1 else labels or [""])
    ]
    return number_frame(rows, ["file", "text", "label"], roles={"file": "id"}, **attrs)


def read_document_lines(text: str, options: ReadOptions) -> pd.DataFrame | None:
    """Read a file with a document on each line and no header.

    The forms are fastText's; a label, a tab and the text; and plain prose.

    Returns:
        The table, or None if ``text`` is in none of those forms.
    """
    top = [line.strip("\n") for line in get_top_rows(iter_lines(text))] or [""]
    delimited = [line for line in top if re.search(_NOT_PROSE, line)]
    has_heading = (
        len(top[0].split()) < max(3, 2 * len(re.split("[,;]", top[0])))
        or [line for line in top if line.endswith("?")] == top[:1] != top
        or count_known_names(re.split("[,;\t|]", "|".join(top[:3])), "documents")
    )
    rows: Any = zip(iter_lines(text))
    if re.search(_FASTTEXT_LABEL, top[0]):
        documents = [
            (number, re.sub(_FASTTEXT_LABEL, "", line).strip(), re.findall(_FASTTEXT_LABEL, line))
            for number, (line,) in number_rows(rows, options)
        ]
        return _build_table(documents, options).iloc[:, 1:]
    if _is_label_tab_text(text, [line.split("\t") for line in top]):
        options.columns = ["label", "text"]
        options.delimiter = "\t"
        rows = split_rows(resolve_quoting(text, options), "\t", options.quoted)
        rows = ([*row[:1], "\t".join(row[1:])] for row in rows)
    elif len(delimited) > len(top) / 5 or top[0] in delimited or has_heading:
        return None
    options.columns = options.columns or ["text"]
    return build_table(pad_rows(number_rows(rows, options), options.kind), options)


def _is_label_tab_text(text: str, top: list[list[str]]) -> bool:
    """Return whether the first line is a label and a text, like the others, and not a header."""
    if len(top[0]) != 2 or sum(len(row[-1]) - len(row[0]) for row in top) <= 0:
        return False
    label, document = top[0]
    labels = Counter(map(str.strip, re.findall(r"(?m)^[^\t\n]*+\t", text)))
    is_rare_label_usual = list(labels.values()).count(1) > 1
    is_sentence = len(document.split()) > (1 if is_rare_label_usual else 4)
    is_data = labels[label.strip()] > 1 or (
        is_sentence and not count_known_names([label], "documents")
    )
    return is_data and not count_known_names([document], "documents")
