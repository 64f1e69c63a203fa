"""Read documents, with their labels or without."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from simlab.files.cells import load_table
from simlab.files.ratings import note_lookalikes
from simlab.schema.column_roles import Schema
from simlab.schema.diagnostics import FileProblem, emit_note, mark_cells, raise_for_cells
from simlab.schema.document_roles import assign_document_roles
from simlab.schema.options import ReadOptions
from simlab.utils.formatting import format_list


def read_corpus(
    source: Any,
    *,
    text: str | Sequence[str] | None = None,
    label: str | bool | None = None,
    several: str = "skip",
    fileids: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    header_row: int | None = None,
    delimiter: str | None = None,
    quoted: bool | str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read documents. Whatever is left out is reported in a ``FileNote`` warning.

    Args:
        source: A table (a path, an open file or a data frame), a file with a document on each line,
            a directory or an archive with a directory per class, or a categorised NLTK corpus.
        text: The column of text, or a list of columns to join.
        label: The column of labels, or False if there are none.
        several: What to do with a document that has several labels: "skip" it, give it the
            "first", or list it under "each".
        fileids: The documents to take from an NLTK corpus.
        columns, header_row, delimiter, quoted, sheet, encoding: As for :func:`read_table`.

    Returns:
        The columns text and label. With ``label=False``, text alone, indexed by id or file name.

    Raises:
        FileProblem: If no document has a label, or if the source has several plausible readings.

    Example:
        >>> from io import StringIO
        >>> read_corpus(StringIO("Category,Body\\nbilling,I paid twice")).to_dict("records")
        [{'text': 'I paid twice', 'label': 'billing'}]
    """
    options = ReadOptions("documents", **locals())
    return _build_corpus(load_table(options), None, options)


def to_corpus(cells: pd.DataFrame, roles: Any = None, **options: Any) -> pd.DataFrame:
    """Convert cells to documents: the second step of :func:`read_corpus`.

    Args:
        cells: The result of ``read_cells``, or a DataFrame.
        roles: The role of some columns, by name: "text", "label", "id" or "ignore".
        **options: As for :func:`read_corpus`.

    Returns:
        What :func:`read_corpus` returns.

    Raises:
        FileProblem: As :func:`read_corpus` does.
    """
    return _build_corpus(cells, roles, ReadOptions("documents", **options))


def _build_corpus(cells: pd.DataFrame, roles: Any, options: ReadOptions) -> pd.DataFrame:
    schema = Schema(cells, roles, options)
    assign_document_roles(schema)
    schema.check_roles()
    schema.note_unused_columns("text= and label= pick others.")
    names = [name for name, role in schema.chosen.items() if role == "text"]
    parts = schema.table[names or [column.name for column in schema.find("text")]]
    texts = ["\n".join(map(str, row)) for row in parts.to_numpy(object, na_value="").tolist()]
    corpus = pd.DataFrame({"text": texts})
    if options.label is not False:
        corpus["label"] = schema.find("label")[0].cells.tolist()
        corpus = corpus[_find_labelled_rows(schema)].reset_index(drop=True)
        note_lookalikes(corpus["label"].unique(), "labels")
    elif ids := schema.find("id"):
        corpus.index = pd.Index(ids[0].cells.tolist(), name=ids[0].name)
    elif "file" not in cells.attrs:
        corpus.index = cells.index
    if empty_count := sum(not text.strip() for text in corpus["text"].tolist()):
        emit_note(f"{empty_count:,} document(s) have no text. They were kept.")
    return corpus


def _find_labelled_rows(schema: Schema) -> Any:
    """Return a mask of the rows that have a label, refusing labels that cannot be meant."""
    labels = schema.find("label")[0].cells.astype(str).fillna("")
    lists = labels[labels.str.fullmatch(r"""\[(['"].*['"])?\]""")]
    raise_for_cells(mark_cells(lists, "label", "This is a list. Give it a single label."))
    is_blank = labels.isin(["", "?"] if "roles" in schema.facts else [""])  # Orange's "?"
    rows = labels.index
    if "directory" in schema.facts:
        rows = schema.table["file"]
        classes = set(labels[~is_blank])
        if {re.split("[-_ ]", name.lower())[-1] for name in classes} >= {"train", "test"}:
            raise FileProblem("This holds a train and a test folder. Read each of them separately.")
        if len(classes) == 1 and rows[~is_blank].str.count("/").min() > 1:
            raise FileProblem(f"The classes seem to be one level down. Read {classes.pop()!r}.")
    if is_blank.all():
        hint = " A folder needs a folder per class." if "directory" in schema.facts else ""
        raise FileProblem(f"No document has a label.{hint}", "If so, say label=False.", label=False)
    if len(rows := rows[is_blank]):
        marked = mark_cells(labels[is_blank], "label", "The label is blank.")
        cause = f"Left out {len(rows):,} document(s) with no label: {format_list(rows)}."
        emit_note(cause, cells=marked, rows=rows)
    return ~is_blank.to_numpy()
