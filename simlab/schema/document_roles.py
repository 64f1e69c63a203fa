"""Find the text, the label and the id in a table of documents."""

import re

from simlab.schema.column_roles import HEADER_ADVICE, Column, Schema
from simlab.schema.diagnostics import emit_note


def assign_document_roles(schema: Schema) -> None:
    """Give each column of a table of documents its role, if it has one.

    A known name decides first, then a name with a known word in it, as in ``review_text``. Failing
    those, the text is the only column of prose, and the label the only one whose values recur.

    Raises:
        FileProblem: If no column fits a role, or several do.
    """
    named = schema.find_named("text") if len(schema.columns) > 1 else schema.find("")
    # A column named "document" may only number them.
    named = [
        x
        for x in named
        if x.is_empty or not all(re.fullmatch(r"[\d\W]+", str(cell)) for cell in x.cells)
    ]
    if len(named) > 1:
        named.sort(key=lambda column: column.type != "text")
    schema.assign("text", named)
    if schema.options.label is False:
        ids = schema.find_named("document_id") + schema.find_named("key")
        schema.assign("id", [column for column in ids if column.is_unique])
    guesses = {}
    for role in ["text"] if schema.options.label is False else ["text", "label"]:
        if schema.assign(role):
            continue
        fitting = [column for column in schema.find("") if _fits_role(column, role)]
        similar = [column for column in fitting if column.is_named(f"{role}_part")]
        columns = similar or fitting
        choices = [{role: column.name} for column in (columns or schema.find(""))[:6]]
        if not schema.assign(role, columns):
            advice = f"Name yours with text=, label=, or say label=False. {HEADER_ADVICE}"
            cause = f"Found no {role} column among {{}}."
            schema.ask(cause, schema.columns, advice, choices, columns=None)
        if len(columns) > 1:
            schema.ask(f"The {role} could be in any of {{}}.", columns, "", choices)
        if not similar:
            guesses[role] = columns[0].name
    for role, name in guesses.items():
        cause = f"The {role} is read from {name!r}, going by its values."
        emit_note(cause, f"{role}= picks another.", roles=[name])


def _fits_role(column: Column, role: str) -> bool:
    """Return whether a column holds prose for "text", or recurring classes for "label"."""
    if role == "text" or column.type == "date":
        return column.type == "text"
    return 4 <= 2 * len(column.counts) <= column.counts.sum() > len(column.cells) / 2
