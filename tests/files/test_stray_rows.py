"""Rows and cells that are not data are left out with a note, or asked about."""

import io

import pytest

from simlab import Ratings, read_baskets, read_corpus, read_ratings, read_table, save_csv
from simlab.files import FileNote, FileProblem
from simlab.files.source import LIMITS

RATINGS = "Name,Alien,Up / Ada,4,2 / Bo,5,3 / Cy,3,"
EXPECTED = {"Ada": {"Alien": 4, "Up": 2}, "Bo": {"Alien": 5, "Up": 3}, "Cy": {"Alien": 3}}


def open_text(text):
    return io.StringIO(text.replace(" / ", "\n"))


@pytest.mark.parametrize(
    ("footer", "rows"),
    [
        ("Grand Total,3.9,2.7", [5]),
        (" / Class average,4,2.5 / Highest,5,3 / Lowest,3,2", [6, 7, 8]),
        (" / 1 = poor, 5 = excellent", [6]),
        (" / Checked by:,Ms Reid", [6]),
        ("(3 rows)", [5]),
        ('__________ / "© The film club, 2026" / Version', [5, 6, 7]),
        ("Median,4,2.5 /  / Asked in March", [5, 7]),
    ],
)
def test_footer_is_left_out_and_noted(footer, rows):
    with pytest.warns(FileNote) as notes:
        assert read_ratings(open_text(f"{RATINGS} / {footer}")).to_dict() == EXPECTED
    assert sorted(row for note in notes for row in note.message.rows) == rows


@pytest.mark.filterwarnings("error")
def test_last_row_below_blank_row_is_data_if_it_has_number():
    assert read_ratings(open_text(f"{RATINGS} /  / Di Wu,1,")).to_dict()["Di Wu"] == {"Alien": 1}


@pytest.mark.filterwarnings("error")
def test_last_row_below_blank_row_is_data_if_it_fits_columns():
    table = read_table(open_text("name,age,town / Ada Li,9,Rye / Bo Ng,8,Ayr /  / Di Wu,,Ely"))
    assert table["town"].tolist() == ["Rye", "Ayr", "Ely"]


@pytest.mark.parametrize("name", ["Sum", "Mean", "Lowest"])
def test_row_that_equals_another_statistic_is_kept(name):
    with pytest.warns(FileNote, match="read like the rest"):
        assert name in read_ratings(open_text(f"Name,Up / Ada,5 / Bo,1 / {name},5")).users


@pytest.mark.filterwarnings("error")
def test_document_is_never_total():
    assert len(read_corpus(open_text("text,label / Good,1 / Poor,0 / Average,1"))) == 3


def test_saved_baskets_may_have_many_unsold_items(tmp_path):
    baskets = Ratings({"Ada": {"tea": 1} | dict.fromkeys("abcdef")})
    assert len(read_baskets(save_csv(baskets, tmp_path / "a.csv")).items) == 7


def test_ids_written_as_floats_keep_titles():
    ratings = read_ratings(open_text("userId,movieId,title,rating / 1.0,31.0,Up,4"))
    assert ratings.titles == {"31": "Up"}


def test_total_of_ticks_is_left_out():
    with pytest.warns(FileNote, match="4: each sums up"):
        baskets = read_baskets(open_text("Name,tea,jam / Ada,✓,✓ / Bo,✓, / Total,2,1"))
    assert list(baskets.users) == ["Ada", "Bo"]


@pytest.mark.parametrize("units", [",°C,mm", "Unit,(°C),mm", "-,[°C],mm/day"])
def test_row_of_units_is_left_out(units):
    with pytest.warns(FileNote, match="2: it describes"):
        table = read_table(open_text(f"Place,Heat,Rain / {units} / Ely,-1.5,3 / Rye,2,0"))
    assert table.to_dict("list") == {"Place": ["Ely", "Rye"], "Heat": [-1.5, 2], "Rain": [3, 0]}


@pytest.mark.parametrize("row", ["NA,NA", "n/a,7", "low,7"])
@pytest.mark.filterwarnings("ignore:The column")
def test_first_row_with_missing_values_is_not_units(row):
    assert len(read_table(open_text(f"heat,rain / {row} / 1,3 / 2,0"))) == 3


def test_preamble_as_wide_as_table_is_question():
    text = "Instrument,UV-1800 / Operator,HN /  / Wavelength,Absorbance / 500,0.4 / 510,0.9"
    with pytest.raises(FileProblem) as raised:
        read_table(open_text(text))
    assert [choice.options["header_row"] for choice in raised.value.candidates] == [1, 4]
    with pytest.warns(FileNote, match="above the header"):
        assert list(read_table(open_text(text), header_row=4)) == ["Wavelength", "Absorbance"]


def test_repeated_header_among_basket_lines_is_noted():
    with pytest.warns(FileNote, match="3: each repeats the header"):
        baskets = read_baskets(open_text("Item 1,Item 2 / tea,jam / Item 1,Item 2 / tea,"))
    assert baskets.to_dict() == {"1": {"tea": 1, "jam": 1}, "2": {"tea": 1}}


def test_end_of_file_mark_is_not_row():
    assert read_ratings(open_text(f"{RATINGS} / \x1a")).to_dict() == EXPECTED


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_baskets, "T100,tea,jam,fig / T200,jam,tea", "a name or an item"),
        (read_baskets, "3/3/26,tea,jam / 3/3/26,jam,fig,tea / 4/3/26,tea", "a name or an item"),
        (read_baskets, "order,item / 1,tea / ,jam / ,fig / 2,tea / ,rye", "Row 3.*the name above"),
        (read_baskets, '[{"order": 1, "items": [{"name": "tea", "qty": 2}]}]', "lists objects"),
        (read_ratings, "user,item,rating / 1,7,9 / 1,8,6 / 1,9,-1 / 2,7,10", r"unrated=\[-1\]"),
        (read_table, '"kind" "mass" / "1" "owl" 4 / "2" "tit" 1', "Row 2 has 3 cells"),
    ],
)
def test_input_that_invites_misreading_is_refused(reader, text, message):
    with pytest.raises(FileProblem, match=message):
        reader(open_text(text))


@pytest.mark.parametrize(
    "text",
    [
        '{"columns": ["Alien", "Up"], "index": ["Ada", "Bo", "Cy"],'
        '"data": [[4, 2], [5, 3], [3, NaN]]}',
        '[{"name": "Ada", "Alien": 4, "Up": 2}, {"name": "Bo", "Alien": 5, "Up": 3},'
        '{"name": "Cy", "Alien": 3, "Up": NaN}]',
    ],
)
def test_json_keeps_index_and_reads_nan(text):
    assert read_ratings(io.StringIO(text)).to_dict() == EXPECTED


def test_numerals_with_leading_zero_stay_text():
    assert read_table(open_text("dewey / 823.8 / 004.60"))["dewey"].tolist() == ["823.8", "004.60"]


def test_blank_rows_cannot_hide_rows_past_limit(monkeypatch):
    monkeypatch.setitem(LIMITS, "cells", 1200)
    monkeypatch.setitem(LIMITS, "ratings", 200)
    with pytest.raises(FileProblem, match="over the limit"):
        read_table(io.StringIO("a,b\n\n" + "x,1\n\n" * 190))
