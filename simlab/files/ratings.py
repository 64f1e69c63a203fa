"""Read ratings and baskets, from a file or a data frame."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from simlab.files.cells import load_table
from simlab.files.source import Source, check_limit
from simlab.recommenders.ratings import Ratings
from simlab.schema.diagnostics import emit_note
from simlab.schema.options import ReadOptions
from simlab.schema.rating_tables import convert_table
from simlab.utils.formatting import format_list

_PLAIN_MARKS = str.maketrans("‘’“”–—", "''\"\"--")


def read_ratings(
    source: Source | pd.DataFrame,
    *,
    user: str | bool | None = None,
    item: str | None = None,
    rating: str | None = None,
    layout: str | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    unrated: Any = None,
    scale: Sequence[str] | Mapping[str, Any] | None = None,
    repeats: str | None = None,
    swap: bool = False,
    decimal: str | None = None,
    columns: Sequence[str] | None = None,
    header_row: int | None = None,
    delimiter: str | None = None,
    quoted: bool | str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Ratings:
    """Read ratings. Whatever is left out is reported in a ``FileNote`` warning.

    Args:
        source: A path, an open file, or a data frame of any library.
        user: The column of users, or False if one user gave every rating.
        item: The column of items.
        rating: The column of ratings in a long table.
        layout: "long", with a row per rating, or "wide", with a row per user.
        ignore: Columns to leave out.
        keep: Columns of a wide table to read as items, whatever they look like.
        unrated: A code, or a list of codes, for "not rated".
        scale: Words from worst to best, worth 1, 2, 3 and so on, or a mapping to their values.
        repeats: Which of a user's two different answers counts: "first" or "last".
        swap: Whether to exchange users and items.
        decimal: The decimal mark, "." or ",", if a number such as 1,234 is ambiguous.
        columns, header_row, delimiter, quoted, sheet, encoding: As for :func:`read_table`.

    Returns:
        The ratings. Names in a text file stay text, so MovieLens's user 1 is "1".

    Raises:
        FileProblem: If a cell is invalid, or if the source has several plausible readings. It
            names them, and the option that chooses each.

    Example:
        >>> from io import StringIO
        >>> read_ratings(StringIO("name;Alien;1984\\n007;4,5;3")).to_dict()
        {'007': {'Alien': 4.5, '1984': 3.0}}
    """
    options = ReadOptions("ratings", **locals())
    return _build_ratings(load_table(options), None, options)


def to_ratings(cells: pd.DataFrame, roles: Any = None, **options: Any) -> Ratings:
    """Convert cells to ratings: the second step of :func:`read_ratings`.

    Args:
        cells: The result of ``read_cells``, or a DataFrame.
        roles: The role of some columns, by name: "user", "item", "title", "rating" or "ignore".
        **options: As for :func:`read_ratings`.

    Returns:
        The ratings.

    Raises:
        FileProblem: As :func:`read_ratings` does.
    """
    return _build_ratings(cells, roles, ReadOptions("ratings", **options))


def read_baskets(
    source: Source | pd.DataFrame,
    *,
    user: str | None = None,
    item: str | None = None,
    layout: str | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    swap: bool = False,
    counts: bool = False,
    decimal: str | None = None,
    columns: Sequence[str] | None = None,
    header_row: int | None = None,
    delimiter: str | None = None,
    quoted: bool | str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Ratings:
    """Read purchases as implicit ratings, in which an absent item means 0.

    Args:
        source: A path, an open file, or a data frame of any library.
        user: The column of customers or orders.
        item: The column of items. Each of its cells may list several.
        layout: "long", with a row per purchase; "lines", with a line per basket; "named lines",
            where each line starts with a name; or "wide", with a column of ticks per item.
        ignore: Columns to leave out.
        keep: Columns of a wide table to read as items, or a long table's column of quantities.
        swap: Whether to exchange users and items.
        counts: Whether each value is the total quantity that a user bought. Otherwise it is 1.
        decimal: The decimal mark, if a quantity such as 1,234 is ambiguous.
        columns, header_row, delimiter, quoted, sheet, encoding: As for :func:`read_table`.

    Returns:
        The purchases, with ``implicit`` True.

    Raises:
        FileProblem: If a cell is invalid, or if the source has several plausible readings.

    Example:
        >>> from io import StringIO
        >>> read_baskets(StringIO("tea,jam\\ntea,tea"), counts=True).to_dict()
        {'1': {'tea': 1.0, 'jam': 1.0}, '2': {'tea': 2.0}}
    """
    options = ReadOptions("baskets", **locals())
    return _build_ratings(load_table(options), None, options)


def to_baskets(cells: pd.DataFrame, roles: Any = None, **options: Any) -> Ratings:
    """Convert cells to purchases: the second step of :func:`read_baskets`.

    Args:
        cells: The result of ``read_cells``, or a DataFrame.
        roles: The role of some columns, by name. That of a quantity is "rating".
        **options: As for :func:`read_baskets`.

    Returns:
        The purchases.

    Raises:
        FileProblem: As :func:`read_baskets` does.
    """
    return _build_ratings(cells, roles, ReadOptions("baskets", **options))


def _build_ratings(cells: pd.DataFrame, roles: Any, options: ReadOptions) -> Ratings:
    coo = convert_table(cells, roles, options)
    if "file" in cells.attrs:
        check_limit(len(coo.entries[0]), "ratings")
        note_lookalikes(coo.users.tolist(), "people's names")
        note_lookalikes(coo.items.tolist(), "items' names")
    is_counted = options.kind == "baskets" or list(cells)[:3] == ["user", "item", "count"]
    return Ratings(coo, coo.titles, is_counted or cells.attrs.get("implicit"))


def note_lookalikes(names: Iterable[Any], noun: str) -> None:
    """Warn of ``names`` that differ only in case, spacing, a full stop or the style of a mark."""
    groups: dict[str, list[Any]] = {}
    for name in names:
        key = unicodedata.normalize("NFKC", str(name)).casefold().translate(_PLAIN_MARKS)
        groups.setdefault("".join(key.split()).rstrip("."), []).append(name)
    if alike := [name for group in groups.values() if len(group) > 1 for name in group]:
        emit_note(
            f"{len(alike):,} {noun} look alike, but were kept apart: {format_list(alike, 10)}."
        )
