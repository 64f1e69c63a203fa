"""Any table comes back with its numbers as numbers and its text as typed."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from simlab.files import FileNote, FileProblem, read_cells, read_table, save_csv

# Any note is an error, except those on titles and unused columns, which test_properties.py checks.
pytestmark = pytest.mark.filterwarnings(
    "error::simlab.files.FileNote",
    "ignore:These columns were left out|.*(above the header|code fence|import ids)",
)

BIRDS = pd.DataFrame(
    {
        "ring": ["007", "012", "130"],
        "mass": [3.5, np.nan, 4.0],
        "eggs": [2, 0, 1],
        "sex": ["female", np.nan, "male"],
        "illness": ["None", "None", "Pox, mild"],
        "country": ["NA", "ZA", "AQ"],
    }
)


def read_text(text, **options):
    return read_table(io.StringIO(text), **options)


@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}])
@pytest.mark.parametrize("missing_code", ["", "NA", "#N/A"])
@pytest.mark.parametrize("index", [False, True])
def test_read_table_reads_pandas_output(dialect, missing_code, index):
    actual = read_text("Birds\n\n" + BIRDS.to_csv(na_rep=missing_code, index=index, **dialect))
    expected = (
        BIRDS.fillna({"sex": "NA"}) if missing_code == "NA" else BIRDS
    )  # Among words, NA is a word.
    pd.testing.assert_frame_equal(actual, expected)


def test_index_round_trips(tmp_path):
    named = BIRDS.set_axis(["=a", "b", "c"])
    pd.testing.assert_frame_equal(read_table(save_csv(named, tmp_path / "birds.csv")), named)


def test_read_table_reports_ambiguous_input():
    with pytest.raises(ValueError, match="(?s)Row 2, column 'n'.*decimal="):
        read_text('name,n\na,"1,234"')
    assert read_text('name,n\na,"1,234"\nb,"1,234,567"')["n"].tolist() == [1234, 1234567]
    with pytest.raises(ValueError, match="(?s)looks like data.*columns="):
        read_text("5.1,3.5,1.4,setosa\n4.9,3.0,1.4,setosa")
    assert list(read_text("country,2024,2025\nChad,1,2")) == ["country", "2024", "2025"]
    with pytest.warns(FileNote, match="'n' was kept as text.*'six'.*row 7"):
        assert read_text("n\n1\n2\n3\n4\n5\nsix")["n"][0] == "1"
    assert read_text("id\n12345678901234567891")["id"][0] == "12345678901234567891"


def read_or_choose_quoted(reader, text):
    """Read ``text``, answering with quoted=True if its lines could also be unquoted rows."""
    try:
        return reader(io.StringIO(text))
    except FileProblem as problem:
        assert problem.candidates[0].options == {"quoted": True}
        assert problem.candidates[-1].options == {"quoted": False}
        return reader(io.StringIO(text), quoted=True)


def read_with_stray_marks(text, kind="table", **options):
    """Read ``text`` with quoted=False, after checking that it is a question without."""
    with pytest.raises(FileProblem, match="quoted=False"):
        read_cells(io.StringIO(text), kind)
    return read_cells(io.StringIO(text), kind, quoted=False, **options)


CELL = st.text('ab ,;"\n\t|é', max_size=6).map(lambda text: f"x{text}y")


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.tuples(CELL, CELL, CELL), min_size=1, max_size=4), st.sampled_from(",;\t"))
@example([("xy", "x\ny", "xy")], "\t")
@example([("x\t\ty", "x\ny", "x\t\ty")], "\t")
@example([("xy", "x\t\ny", "x\ty")], "\t")
def test_quoted_text_round_trips(rows, delimiter):
    text = pd.DataFrame(rows, columns=["name", "title", "text"]).to_csv(sep=delimiter, index=False)
    assert read_or_choose_quoted(read_cells, text).to_numpy().tolist() == [
        list(row) for row in rows
    ]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize(
    ("width", "position"), [(width, i) for width in range(2, 6) for i in range(width)]
)
@pytest.mark.parametrize(
    "cell",
    [
        "1 High Street\nYork",
        "Flat 2, Mill House\n1 High Street\nYork",
        "Dear Bo,\n\nYes; thanks.",
        "if ready:\n\tgo()\n\tstop()",
        "Mon\t1\t2\t3\t4\t5\nTue\t6\t7\t8\t9\t10",
    ],
)
@pytest.mark.parametrize("length", [1, 80])
def test_read_table_keeps_multiline_cell(delimiter, width, position, cell, length):
    rows = [[cell if j == position else f"w{i % 3}" for j in range(width)] for i in range(length)]
    table = pd.DataFrame(rows, columns=["name", "title", "text", "town", "kind"][:width])
    text = table.to_csv(sep=delimiter, index=False)
    # Only in two columns can each of these cells' lines pass for a row.
    actual = read_or_choose_quoted(read_table, text) if width == 2 else read_text(text)
    pd.testing.assert_frame_equal(actual, table)


def test_stray_quotes_around_short_row_are_question():
    rows = [["a", '"Never'], ["b", "Soup"], ["c", ""], ["d", "Rice"], ["e", 'A pizza of 12"']]
    text = "\n".join("\t".join(row).strip() for row in [["name", "text"], *rows])
    assert read_with_stray_marks(text).to_numpy().tolist() == rows


def test_stray_quotes_around_blank_first_cells_are_question():
    rows = [["a", '"Never', "York"], ["", "Soup", "Hull"], ["", 'A pizza of 12"', "Bath"]]
    text = "\n".join(map("\t".join, [["name", "text", "town"], *rows]))
    assert read_with_stray_marks(text).to_numpy().tolist() == rows


def test_stray_quotes_around_overlong_rows_are_rejected():
    with pytest.raises(ValueError, match="Head every column"):
        read_with_stray_marks(
            'name\ttext\na\t"Never\nb\tSoup\thot\nc\tRice\tcold\nd\tA pizza of 12"'
        )


def test_stray_quotes_around_baskets_are_question():
    baskets = [
        ["tea", "jam"],
        ["egg", '"oil', "ham"],
        ["fig", "rye", "cod", "nut"],
        ["pie", 'tin"'],
    ]
    actual = read_with_stray_marks("\n".join(map("\t".join, baskets)), "baskets", layout="lines")
    assert actual.iloc[:, 1].tolist() == [item for basket in baskets for item in basket]


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
def test_read_table_keeps_row_names_in_json(orient):
    table = pd.DataFrame({"name": ["Ada", "Bo"], "rating": [4, 5]}, ["x7", "y2"])
    pd.testing.assert_frame_equal(read_text(table.to_json(orient=orient)), table)
