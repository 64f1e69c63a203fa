"""The role of each column of a table, the facts that decide it, and the questions about it."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from simlab.schema.column_names import (
    find_export,
    get_name_rank,
    normalise_name,
    strip_column_number,
)
from simlab.schema.column_types import (
    count_texts,
    infer_column_type,
    infer_numeric_type,
)
from simlab.schema.diagnostics import Candidate, FileProblem, build_preview, emit_note
from simlab.schema.number_parsing import MISSING_CODES, NOT_A_NUMBER, parse_numbers
from simlab.schema.options import ROLES, ReadOptions, to_list
from simlab.utils.formatting import format_list

HEADER_ADVICE = "If there is no header, give columns=[...]."
_DESCRIPTIONS = {  # Of a candidate's option, by its value or else by its name.
    "wide": "Each column is an item",
    "lines": "Each row lists a basket",
    "False": "One user gave every rating",
    "ignore": "Leave out {}",
    "keep": "Keep {}",
}


@dataclass(eq=False)
class Column:
    """One column. Each fact about it is computed on first use.

    Attributes:
        name: The column's name.
        heading: That, or the survey question that it stands for.
        cells: Its cells, typed or text.
        options: The reader's options.
        role: A role from ``ROLES``, or "" if it has none.
    """

    name: Any
    heading: Any
    cells: pd.Series
    options: ReadOptions
    role: str

    def is_named(self, *categories: str) -> int:
        """Return the rank of the heading in any of these categories of known names, or 0."""
        return max(get_name_rank(self.heading, name, self.options.kind) for name in categories)

    @cached_property
    def type(self) -> str:
        """The result of ``infer_column_type``."""
        return infer_column_type(self.cells)

    @cached_property
    def counts(self) -> pd.Series:
        """The result of ``count_texts``."""
        return count_texts(self.cells)

    @cached_property
    def values(self) -> np.ndarray:
        """The result of ``parse_numbers``."""
        return parse_numbers(self.cells.to_numpy(), None, self.options.word_values)

    @cached_property
    def ratings(self) -> np.ndarray:
        """The finite values, without the usual codes for "not rated"."""
        finite = self.values[np.isfinite(self.values)]
        return finite[(finite[:, None] != MISSING_CODES).all(axis=1)]

    @cached_property
    def is_worded(self) -> bool:
        """Whether most filled cells are not numbers."""
        return int((self.values == NOT_A_NUMBER).sum()) > len(self.ratings)

    @cached_property
    def is_empty(self) -> bool:
        """Whether no cell is filled."""
        return all(pd.isna(cell) is True or not str(cell) for cell in self.cells)

    @cached_property
    def is_unique(self) -> bool:
        """Whether every cell is filled and distinct. Most long columns repeat a cell early."""
        return self.cells.head(1000).astype(str).is_unique and len(self.counts) == len(self.cells)

    @cached_property
    def holds_ids(self) -> bool:
        """Whether it is named as an id, counts the rows, or is an index saved by pandas or R."""
        is_index = self.name in ("(column 1)", "Unnamed: 0") and not self.is_worded
        is_counter = infer_numeric_type(self.name, self.values) in ("row number", "id")
        return is_index or is_counter or bool(self.is_named("key"))

    @property
    def holds_keys(self) -> bool:
        """Whether, if named as a user or an item, it is one, and not a film called Song."""
        return bool(self.is_named("name", "key", "item_id", "role")) or self.is_worded

    def exceeds(self, limit: float) -> bool:
        """Return whether most of the ratings are above ``limit``."""
        return 2 * int((self.ratings > limit).sum()) > len(self.ratings)


class Schema:
    """The columns of a table, with the roles that the caller chose or that the file states.

    Args:
        table: A file's cells, or a data frame.
        roles: The role of some columns, by name, or None.
        options: The reader's options. Those that name columns outrank ``roles``.

    Attributes:
        facts: ``table.attrs``, which pandas would otherwise copy with every column.
        titles: The survey question that each of some column names stands for.
        chosen: The caller's role for some columns, by name.
        alternatives: The options for each long reading, if the layout is in doubt.

    Raises:
        ValueError: If a column or a role does not exist, or column names repeat.
    """

    def __init__(self, table: pd.DataFrame, roles: Any, options: ReadOptions) -> None:
        if not table.columns.is_unique:
            raise FileProblem("Each column needs a name of its own. Rename those that repeat.")
        self.table = pd.DataFrame(table)
        self.facts = table.attrs
        self.titles = table.attrs.get("titles", {})
        self.options = options
        self.export = find_export(table)
        self.alternatives: list[Any] = []
        self.chosen = {self._resolve_name(name): role for name, role in (roles or {}).items()}
        self.chosen |= self._resolve_options()
        if unknown := set(self.chosen.values()).difference(ROLES[options.kind]):
            raise ValueError(f"The roles are {ROLES[options.kind]}, not {format_list(unknown)}.")
        own = {name: "ignore" for name in table if re.fullmatch(self.export.ignored, str(name))}
        available = {*ROLES[options.kind]} - {*self.chosen.values()} | {"ignore", "rating"}
        stated = {name: x for name, x in table.attrs.get("roles", own).items() if x in available}
        stated |= self.chosen
        self.columns = [
            Column(name, self.titles.get(name, name), cells, options, stated.get(name, ""))
            for name, cells in self.table.items()
        ]

    def _resolve_name(self, name: Any) -> Any:
        """Return the column that ``name`` or its question means, whatever its case and spacing."""
        if name in self.table:
            return name
        for column in self.table:
            if _simplify_name(name) in map(_simplify_name, (column, self.titles.get(column))):
                return column
        cause = f"There is no column {name!r} among {format_list(self.table, 30)}."
        raise FileProblem(cause, HEADER_ADVICE, columns=None)

    def _resolve_options(self) -> dict[Any, str]:
        """Convert options such as ``user="Who"`` to roles by column."""
        chosen: dict[Any, str] = {}
        for option in ("user", "item", "rating", "keep", "text", "label", "ignore"):
            role = option.replace("keep", "rating")
            for name in map(self._resolve_name, to_list(getattr(self.options, option))):
                if chosen.setdefault(name, role) != role:
                    raise FileProblem(f"{name!r} cannot be both {chosen[name]} and {role}.")
        return chosen

    def find(self, *roles: str) -> list[Column]:
        """Return the columns that have any of ``roles``."""
        return [column for column in self.columns if column.role in roles]

    def find_named(self, category: str) -> list[Column]:
        """Return the columns with no role and a name in ``category``: best first, empty last."""
        named = [column for column in self.find("") if column.is_named(category)]
        return sorted(named, key=lambda column: (column.is_empty, column.is_named(category)))

    def assign(self, role: str, columns: Any = None) -> list[Column]:
        """Return the columns with ``role``. If there are none, the first of ``columns`` gets it.

        By default, ``columns`` are those that are named for the role.
        """
        if not self.find(role):
            for column in self.find_named(role) if columns is None else columns:
                column.role = role
                break
        return self.find(role)

    def add_column(self, role: str, cells: Any) -> None:
        """Add a column that the table lacks, from each row's cell or from one for all."""
        name = f"({role})"
        self.table[name] = cells
        self.columns.append(Column(name, name, self.table[name], self.options, role))

    def propose(self, options: dict[str, Any]) -> Candidate:
        """Build the candidate that ``options`` choose, with a preview of the columns they name."""
        names = [x for value in options.values() for x in to_list(value) if x in self.table]
        description = ", ".join(
            _DESCRIPTIONS.get(option if names else str(value), f"{{}} is the {option}").format(
                format_list(to_list(value))
            )
            for option, value in options.items()
        )
        return Candidate(description, options, build_preview(self.table[names or list(self.table)]))

    def ask(
        self, cause: str, subset: list[Column], advice: str = "", choices: Any = (), **remedy: Any
    ) -> NoReturn:
        """Raise a FileProblem about the roles of ``subset``, which ``{}`` in ``cause`` lists.

        Each of ``choices`` holds the options of one candidate.
        """
        names = [column.name for column in subset]
        cause = cause.format(format_list(names, 30))
        candidates = list(map(self.propose, choices))
        raise FileProblem(cause, advice, candidates, column_names=names, roles=names, **remedy)

    def check_roles(self) -> None:
        """Raise FileProblem if a role has too many columns, or a file's heading identifies none."""
        for role in ("user", "item", "title", "label", "id"):
            if len(self.find(role)) > 1:
                self.ask(f"Only one of {{}} can be the {role}.", self.find(role))
        counts = Counter(map(strip_column_number, self.table))
        unclear = []
        for column in self.find("user", "item", "rating", "text", "label"):
            heading = strip_column_number(column.name)
            is_unclear = counts[heading] > 1 if heading else column.role == "rating"
            if is_unclear and column.name not in self.chosen:
                unclear.append(column)
        if unclear and "file" in self.facts and not self.facts.get("saved"):
            advice = "Head them, or leave one out with ignore=."
            self.ask("Each column needs a heading of its own: {}.", unclear, advice)

    def note_unused_columns(self, advice: str) -> None:
        """Warn of the columns that are left out unasked."""
        columns = self.find("", "ignore")
        if names := [x.name for x in columns if not (x.name in self.chosen or x.is_empty)]:
            cause = f"These columns were left out: {format_list(names, 30)}."
            emit_note(cause, advice, column_names=names, roles=names)


def _simplify_name(name: Any) -> str:
    return normalise_name(name).replace(" ", "")


def is_numbered(index: pd.Index) -> bool:
    """Return whether ``index`` only numbers the rows."""
    return index.names == [None] and (index.dtype.kind in "iu" or index.empty)


def number_frame(rows: Any, header: list[str], **attrs: Any) -> pd.DataFrame:
    """Build a table of ``rows``, numbered from 1, with the given ``attrs``."""
    table = pd.DataFrame(rows, range(1, len(rows) + 1), header, object)
    table.attrs = attrs
    return table
