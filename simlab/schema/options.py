"""The readers' options, validated once and passed to every step."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from simlab.schema.number_parsing import TICK_VALUES, fold_case, parse_numbers
from simlab.utils.validation import check_integer

_RATING_ROLES = ("user", "item", "title", "rating", "ignore")
ROLES = frozendict(
    ratings=_RATING_ROLES,
    baskets=_RATING_ROLES,
    documents=("text", "label", "id", "ignore"),
    table=(),
)
_CHOICES = frozendict(
    kind=tuple(ROLES),
    layout=(None, "long", "wide", "lines", "named lines"),
    repeats=(None, "first", "last"),
    decimal=(None, ".", ","),
    several=("skip", "first", "each"),
    quoted=(None, True, False, "inline"),
)


@dataclass
class ReadOptions:
    """The keyword arguments of all the readers, which document them.

    A step that infers an option's value stores it here, for the later steps.

    Attributes:
        kind: A key of ``ROLES``.
        word_values: The value of each word in ``scale`` and ``unrated``, with NaN for "not rated".
        is_saved: Whether ``save_csv`` wrote the file, so that it needs no inference or cleaning.

    Raises:
        ValueError: If an option has an invalid value.
    """

    kind: str
    source: Any = None
    user: Any = None
    item: Any = None
    rating: Any = None
    text: Any = None
    label: Any = None
    ignore: Any = None
    keep: Any = None
    layout: str | None = None
    unrated: Any = None
    scale: Any = None
    repeats: Any = None
    swap: bool = False
    counts: bool = False
    decimal: str | None = None
    several: str = "skip"
    fileids: Any = None
    columns: Any = None
    header_row: int | None = None
    delimiter: Any = None
    quoted: Any = None
    sheet: str | None = None
    encoding: str | None = None
    replace_lines: Any = None
    is_saved: bool = False

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {value!r}.")
        if self.layout in ("lines", "named lines") and self.kind != "baskets":
            raise ValueError(f"layout={self.layout!r} is only for read_baskets.")
        if not isinstance(self.delimiter, str | None) or self.delimiter in ('"', "\n", "\r"):
            raise ValueError(f'delimiter= takes text such as ";" or "", not {self.delimiter!r}.')
        if isinstance(self.columns, str):
            raise ValueError(f"columns= takes a list of names, not {self.columns!r}.")
        if self.header_row is not None:
            check_integer("header_row", self.header_row)
        if self.rating is not None or self.user is False:
            self.layout = self.layout or "long"
        self.columns = to_list(self.columns)
        words = to_list(self.scale)
        scale = self.scale if isinstance(self.scale, Mapping) else dict(zip(words, count(1)))
        values = parse_numbers(np.fromiter(scale.values(), object))
        self.word_values = dict(zip(map(fold_case, scale), values, strict=True))
        is_unordered = isinstance(self.scale, str | set | frozenset | int)
        if is_unordered or len(self.word_values) < len(words) or np.isinf(values).any():
            raise ValueError(
                "scale= takes distinct words from worst to best, or a dict of their numbers, "
                f"not {self.scale!r}."
            )
        codes = [code for code in to_list(self.unrated) if isinstance(code, str)]
        self.word_values |= dict.fromkeys(map(fold_case, codes), np.nan)
        if self.kind == "baskets":
            self.word_values |= TICK_VALUES


def to_list(option: Any) -> list[Any]:
    """Convert an option that is None, False, one value or several to a list."""
    if pd.api.types.is_list_like(option):
        return list(option)
    return [] if option is None or option is False else [option]
