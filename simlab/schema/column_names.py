"""The known column names and the known exports, as data, and how a name is matched to them."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

_PERSON = (
    "(?:user|person|customer|respondent|critic|reviewer|rater|student|member|viewer|participant"
    "|reader|listener|judge|taster|client|shopper|pupil|guest|player|household|visitor"
    "|benutzer|nutzer|kunde|utilisateur|usuario|cliente|utente)"
)
_ORDER = "(?:basket|order|transaction|txn|invoice|receipt|cart|session|bill|bon|bestellung|pedido)"
_ITEM = (
    "(?:item|movie|film|product|book|song|track|album|artist|game|recipe|restaurant|article"
    "|line ?item|artikel|produkt|produit|producto)"
)
_ID = " ?(?:id|no|nr|number|code|key)"
_NAME = (
    "((?:(?:what is |what s )?your |full |first |nick)? ?name|who are you"
    "|nom|nombre|nome|naam|namn|navn|vorname|prénom|имя|姓名|名前)"
)
_USER = f"({_PERSON}{_ID}|uid)|({_PERSON}(?: ?name)?)"
_OWN_RATING = "((?:your|my) ?rating|you rated|my score)"
_RATING = (
    f"{_OWN_RATING}|((?:star|user|review|{_ITEM})? ?rating(?:s|10)?|stars)"
    "|((?:review )?score|grade|value)"
)
_ITEM_ID = f"({_ITEM}{_ID}|iid|isbn|asin|sku|stock ?code|t?const)"
_ITEM_LIST = f"({_ITEM} ?s|purchases)"
_TITLE = f"({_ITEM} ?(?:title|name|description))|({_ITEM})|(title)"
_TEXT = (
    "(text)|(body)|(content)|(message)|(document)|(review)|(comment)|(sentence)|(article)"
    "|(description)|(tweet)|(feedback|remark)"
)
_LABEL = (
    "(label)|(category)|(class)|(topic)|(target)|(sentiment)|(intent)|(tag)|(labels)|(type)|(genre)"
)

# Each pattern matches a whole normalised name. Its groups run from the best name to the worst.
# A category that starts with a kind of data replaces the plain one for that kind.
NAME_PATTERNS = frozendict(
    user=f"{_USER}|{_NAME}",
    baskets_user=f"{_USER}|({_ORDER}(?:{_ID})?|tid)|{_NAME}",
    item=f"{_ITEM_ID}|{_TITLE}",
    baskets_item=f"{_ITEM_ID}|{_TITLE}|{_ITEM_LIST}|(description)",
    title=f"(title)|{_TITLE}",
    baskets_title=f"(title)|{_TITLE}|(description)",
    rating=_RATING,
    baskets_rating="((?:line ?item )?quantity|qty|units|count|menge)|(rating)",
    # These are ratings only beside a known user and item.
    long_rating="(overall)|(count)|(feedback|points|marks?|vote|note)",
    baskets_long_rating="(?!)",
    own_rating=_OWN_RATING,
    long_partner=f"{_RATING}|{_ITEM_ID}|(user(?: ?id)?|item)",  # Beside a key in the index.
    item_id=_ITEM_ID,
    item_list=_ITEM_LIST,
    position=r"((?:item|product|article|column|v|x)? ?\d+)",  # In a basket: Item 1, V2, 3
    name=_NAME,
    proper_name="(.*(?:name|title))",
    role="(user|item)",  # These are never the titles of films.
    respondent=r"(.*\b(?:name|who)\b.*)",  # A survey's question that asks for a name.
    surname="((?:last|sur|family) ?name)",
    year="(year)",
    text=_TEXT,
    text_part=rf".*\b(?:{_TEXT})s?\b.*",
    label=_LABEL,
    label_part=rf".*\b(?:{_LABEL})s?\b.*",
    document_id=r"((?:doc|document)? ?id)|(file(?: ?name)?|path|key)|(name|title)|(.* id)",
    key=(
        r"(.*\b(?:id|uid|uuid|guid|(?:isbn|ean|gtin) ?\d*|issn|upc|asin|sku|url|uri"
        rf"|e ?mail(?: add?resse?)?)|(?:{_PERSON}|{_ORDER}|{_ITEM}) ?id"
        f"|(?:{_PERSON}|{_ORDER}|account) ?(?:no|number|code|key))"
    ),
    foreign_key=r"((?!(?:review|rating|response|row|line|order details?) ).+ id)",
    # These describe a user or an item, unless their values are on the scale of the ratings.
    attribute=(
        "((?:what is |what s )?(?:your )?(?:age(?: group| range| years)?|how old are you|gender"
        "|sex)|alter|âge|edad|età|年龄|(?:first|last|sur|family) ?name|class|group|section|country"
        "|city|town|(?:post|zip) ?code|zip|(?:tele)?phone(?: number)?|occupation|department"
        "|(?:release |birth )?year(?: published| group)?|genres?|authors?|directors?|runtime"
        "|seat|room|weight"
        "|(?:unit )?price|tags?|time ?stamp|(?:.+ )?date|date .+"
        "|(?:(?:start|end|completion|last modified) )?time|total (?:points|score))"
    ),
    remark="((?:any )?(?:other )?(?:note|comment|remark)s?|review|(?:quiz )?feedback|score)",
    summary=(
        "((?:grand|class|overall|column|group) (?:total|average|mean)|gesamtergebnis)"
        "|((?:totals?|averages?|avg|mean|sum|median|highest|lowest|m(?:ax|in)imum)"
        "(?: ratings?| scores?)?|count|number rated|(?:no|number) of .+"
        "|summe|gesamt|moyenne|totaa?le?)"
    ),
)
# The categories of name that show a row to be a header, for each kind of data.
_HEADER_CATEGORIES = frozendict(
    ratings="user item rating",
    baskets="baskets_user baskets_item baskets_rating rating",
    documents="text label",
    table="user item rating text label",
)


class Export(NamedTuple):
    """The table that a known program writes.

    Attributes:
        ignored: A pattern for the names of the program's own columns, which hold no answers.
        is_one_user: Whether one user gave all the ratings.
        unrated: The code for "not rated", or NaN if there is none.
    """

    ignored: str = "(?!)"
    is_one_user: bool = False
    unrated: float = math.nan


QUALTRICS = Export(
    r"(?i)(start|end|recorded) ?date|status|ip ?address|progress|duration \(in seconds\)|finished"
    "|user ?language|recipient.+|external ?(data ?)?reference|distribution ?channel"
    r"|location ?(lat|long)itude|q_(recaptcha|relevant).*|(?-i:.+_DO(_.+)?)|sc\d+"
    "|.+[ _]((first|last) click|page submit|click count)"
)
# Each key lists normalised column names, between commas, all of which the table has.
EXPORTS = {
    "my rating,book id": Export(is_one_user=True, unrated=0),  # Goodreads
    "my rating,title,author": Export(is_one_user=True, unrated=0),  # Goodreads, with no ids
    "your rating,const": Export(is_one_user=True),  # IMDb
    "name,year,rating": Export(is_one_user=True),  # Letterboxd
    "start time,completion time": Export("(?s)(Points|Feedback) - .+"),  # Microsoft Forms
    "timestamp": Export(r"(?s).+ \[(Score|Feedback)\]"),  # Google Forms
    "respondent id,collector id": Export("(?i)ip address|custom data .+"),  # SurveyMonkey
    "start date,progress,finished": QUALTRICS,
    "": Export(),
}


def strip_column_number(name: Any) -> str:
    """Return a column name as typed, without the number that a reader added to make it unique."""
    return re.sub(r" ?\(column \d+\)$|^Unnamed: \d+$", "", str(name))


@lru_cache(maxsize=1 << 16, typed=True)
def normalise_name(name: Any) -> str:
    """Return a column name's words in lower case, without any RecBole type suffix.

    >>> normalise_name("userId"), normalise_name("User-ID"), normalise_name("user_id:token")
    ('user id', 'user id', 'user id')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|:(token|float)(_seq)?$", " ", strip_column_number(name))
    return " ".join(re.findall(r"[^\W_]+", spaced)).casefold()


@lru_cache(maxsize=1 << 18, typed=True)
def get_name_rank(name: Any, category: str, kind: str = "") -> int:
    """Return the rank of ``name`` in a category of ``NAME_PATTERNS``: 1 is best, 0 is unknown."""
    pattern = NAME_PATTERNS.get(f"{kind}_{category}") or NAME_PATTERNS[category]
    match = re.fullmatch(pattern, normalise_name(name))
    return (match and match.lastindex) or 0


def count_known_names(cells: Iterable[Any], kind: str) -> int:
    """Count the distinct ``cells`` that are known column names for this ``kind`` of data."""
    categories = _HEADER_CATEGORIES[kind].split()
    return sum(any(get_name_rank(str(cell)[:50], x) for x in categories) for cell in set(cells))


def find_export(names: Iterable[Any]) -> Export:
    """Return the first export whose known names are all among the column ``names``."""
    normalised = {"", *map(normalise_name, names)}
    return next(EXPORTS[key] for key in EXPORTS if normalised.issuperset(key.split(",")))
