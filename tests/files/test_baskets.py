"""Purchases in each layout give the same baskets."""

import io
import json
import warnings

import pandas as pd
import pytest

from simlab.files import FileNote, read_baskets, save_csv, save_ratings

# Any note is an error, except those on titles and unused columns, which test_properties.py checks.
pytestmark = pytest.mark.filterwarnings(
    "error::simlab.files.FileNote",
    "ignore:These columns were left out|.*(above the header|code fence|import ids)",
)

BASKETS = {"p": ["tea", "jam"], "q": ["tea", "jam", "scone"], "r": ["tea"]}
EXPECTED = {name: dict.fromkeys(items, 1) for name, items in BASKETS.items()}
LONG_ROWS = " / p,tea / p,jam / q,tea / q,jam / q,tea / q,scone / r,tea"


def read_as_dict(text, **options):
    source = io.StringIO(text.replace(" / ", "\n")) if isinstance(text, str) else text
    return read_baskets(source, **options).to_dict()


@pytest.mark.parametrize(
    "text",
    [
        "customer,product" + LONG_ROWS,
        "order_id,product_id" + LONG_ROWS,
        "Transaction,Item" + LONG_ROWS,
        "Member_number,itemDescription" + LONG_ROWS,
        "Sales in March / InvoiceNo;Description" + LONG_ROWS.replace(",", ";"),
        "Name,tea,jam,scone / p,x,X, / q,✓,x,x / r,x,,",
        "Sales,,, / ,,, / Name,tea,jam,scone / p,x,x, / q,x,x,x / r,x,,",
        ",tea,jam,scone / p,1,1,0 / q,1,3,1 / r,1,0,0",
        "order,tea,jam,scone / p,TRUE,yes,no / q,True,Y,t / r,true,FALSE,?",
        "item,p,q,r / tea,1,1,1 / jam,1,1, / scone,,1,",
        'order,items / p,"tea, jam" / q,tea;jam;scone / r,tea',
        "Customer,Item 1,Item 2,Item 3 / p,tea,jam, / q,tea,jam,scone / r,tea,,",
        "p: tea, jam / q: tea, jam, scone / r: tea",
        json.dumps(BASKETS),
        json.dumps(BASKETS).replace('"jam"', '" jam\u00a0"', 1),
        json.dumps([{"order": name, "items": items} for name, items in BASKETS.items()]),
        pd.DataFrame({"order": list(BASKETS), "items": list(BASKETS.values())}),
        pd.DataFrame(EXPECTED).T.notna(),
        pd.DataFrame(EXPECTED).T.to_json(orient="split"),
    ],
    ids=lambda text: str(text)[:20],
)
def test_read_baskets_reads_named_layouts(text):
    assert read_as_dict(text) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "tea,jam / tea,jam,scone,tea / tea",
        "tea, jam,, / tea,jam,scone, / tea,,,",
        "tea\tjam / tea\tjam\tscone / tea",
        "tea;jam / tea;jam;scone / tea",
        "Item 1,Item 2,Item 3 / tea,jam, / tea,jam,scone / tea,,",
        "Item(s),Item 1,Item 2,Item 3 / 2,tea,jam, / 3,tea,jam,scone / 1,tea,,",
        'Products / "tea,jam" / "tea,jam,scone" / tea',
        "0,1,2 / tea,jam, / tea,jam,scone / tea,,",
        json.dumps(list(BASKETS.values())),
    ],
)
def test_read_baskets_numbers_lines(text):
    assert list(read_as_dict(text).values()) == list(EXPECTED.values())


@pytest.mark.parametrize("title", ["Sales in March,, / ,,", "# Exported today / # Till 2", "sep=,"])
def test_read_baskets_skips_title_and_blank_lines(title):
    lines = "tea,jam /  / tea,jam,scone / tea"
    with pytest.warns(FileNote, match="title"):
        assert read_as_dict(f"{title} / {lines}") == dict(
            zip("123", EXPECTED.values(), strict=True)
        )
    assert read_as_dict(f"jam /  / {lines}")["1"] == {"jam": 1}


def test_read_baskets_keeps_numeric_items_and_short_first_line():
    assert [list(x) for x in read_as_dict("1 2 3 / 2 7 / 3").values()] == [[*"123"], [*"27"], ["3"]]
    assert [list(x) for x in read_as_dict("egg / tea,jam / jam,tea").values()][0] == ["egg"]
    assert len(read_as_dict("book,pen / pen,ink,book / ink,pen")) == 3


def test_read_baskets_infers_named_lines():
    text = "p,tea,jam / q,tea,jam,scone / r,tea"
    with pytest.warns(FileNote, match='layout="lines"'):
        assert read_as_dict(text) == EXPECTED
    assert read_as_dict(text, layout="named lines") == EXPECTED
    assert list(read_as_dict(text, layout="lines")["3"]) == ["r", "tea"]


def test_read_baskets_asks_whether_spaces_separate_items():
    for text in ("tea jam / tea jam scone / tea", "whole milk / tea"):
        with pytest.raises(ValueError, match='(?s)layout="lines".*delimiter=" "'):
            read_as_dict(text)
    actual = read_as_dict("tea jam / tea jam scone / tea", delimiter=" ")
    assert list(actual.values()) == list(EXPECTED.values())
    assert list(read_as_dict("whole milk / tea", layout="lines")["1"]) == ["whole milk"]


@pytest.mark.parametrize("title", ["Till 2,, / ,,", "Monday / Till 2 / ", "# Till 2"])
def test_read_baskets_drops_title_between_lines(title):
    with pytest.warns(FileNote, match="row.s. 2.*a title"):
        actual = read_as_dict(f"tea,jam / {title} / tea,jam,scone / tea")
    assert list(actual.values()) == list(EXPECTED.values())


@pytest.mark.parametrize(
    "text",
    [
        "seq,Name,tea,jam / 0,p,1,1 / 1,q,1,0",
        "seq,tea,jam / 0,1,1 / 1,1,0",
    ],
)
def test_read_baskets_asks_about_counter_in_two_rows(text):
    with pytest.raises(ValueError, match=r"ignore=\['seq'\]"):
        read_as_dict(text)
    with warnings.catch_warnings(action="ignore"):
        actual = read_as_dict(text, ignore=["seq"])
    assert list(actual.values()) == [EXPECTED["p"], EXPECTED["r"]]


def test_last_column_of_zero_and_one_is_ticks():
    actual = read_as_dict("Name,tea,jam,seq / p,1,1,0 / q,1,0,1")
    assert actual == {"p": {"tea": 1, "jam": 1}, "q": {"tea": 1, "seq": 1}}


def test_read_baskets_numbers_unnamed_tick_rows():
    with pytest.warns(FileNote, match="row number"):
        actual = read_as_dict("tea,jam,scone / 1,1,0 / 1,1,1 / 1,0,0")
    assert list(actual.values()) == list(EXPECTED.values())


def test_read_baskets_asks_about_unknown_header():
    for text in (
        "who,what" + LONG_ROWS,
        LONG_ROWS,
        "1,100 / 1,101 / 2,100",
        "1,tea / 1,jam / 2,tea",
    ):
        with pytest.raises(ValueError, match='(?s)layout="lines".*columns='):
            read_as_dict(text)
    for text in ("Kunde,Ware,Menge,Preis / p,tea,1,2 / q,jam,1,3", "product,quantity / tea,2"):
        with pytest.raises(ValueError, match="user=, item="):
            read_as_dict(text)
    assert read_as_dict("who,what" + LONG_ROWS, user="who", item="what") == EXPECTED
    assert read_as_dict(LONG_ROWS, columns=["user", "item"]) == EXPECTED


def test_read_baskets_drops_returns_and_blank_names():
    text = (
        "InvoiceNo,StockCode,Description,Quantity,UnitPrice,CustomerID\n"
        "1,85A,Tea,6,2.55,p\n1,71,Jam,1,3,p\n2,85A,Tea,2,2.55,p\nC3,22,Urn,-1,9,p\n4,71,Jam,1,3,\n"
    )
    with pytest.warns(FileNote) as notes:
        baskets = read_baskets(io.StringIO(text))
    assert baskets.to_dict() == {"p": {"85A": 1, "71": 1}} and baskets.titles["71"] == "Jam"
    messages = " ".join(str(note.message) for note in notes)
    assert all(words in messages for words in ("left out: 'InvoiceNo'", "0 or less", "blank name"))
    with warnings.catch_warnings(action="ignore"):
        assert list(read_as_dict(text, user="InvoiceNo")["4"]) == ["71"]


@pytest.mark.parametrize("save", [save_csv, save_ratings])
def test_saved_baskets_round_trip(tmp_path, save):
    baskets = read_baskets(io.StringIO(json.dumps(BASKETS)))
    assert read_as_dict(save(baskets, tmp_path / "baskets")) == EXPECTED


def test_read_baskets_rejects_quantity_as_item(tmp_path):
    (path := tmp_path / "orders.csv").write_text("order_id,quantity\n101,1\n101,2\n102,1\n")
    with pytest.raises(ValueError, match="named as a long table's rating"):
        read_baskets(path)
