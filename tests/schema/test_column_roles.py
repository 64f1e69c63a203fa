"""Each column gets its right role, in a file and in a DataFrame alike, or the reader asks."""

import io
import math
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simlab import Ratings
from simlab.files import FileNote, FileProblem, guess_roles, read_cells, read_ratings, to_ratings
from simlab.schema.column_types import infer_column_types, parse_boolean_column, parse_date_column
from simlab.schema.number_parsing import parse_number, parse_number_column

# Any note is an error, except those on titles and unused columns, which test_properties.py checks.
pytestmark = pytest.mark.filterwarnings(
    "error::simlab.files.FileNote",
    "ignore:These columns were left out|.*(above the header|code fence|import ids|answer counts)",
)

TWO_USERS = {"Ada": {"Alien": 4, "Up": 2}, "Bo": {"Alien": 5}}
ONE_USER = {"You": {"Alien": 4.5, "Up": 3}}


def open_text(text):
    return io.StringIO(text.replace(" / ", "\n"))


def read_text(text, **options):
    return read_ratings(open_text(text), **options)


def to_titled_dict(ratings):
    return {
        str(user): {ratings.titles[item]: value for item, value in rated.items()}
        for user, rated in ratings.to_dict().items()
    }


def read_file_and_frame(text):
    """The file's reading, after checking that the same table in pandas gives the same."""
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        actual = to_titled_dict(read_text(text))
        messages = " ".join(str(note.message) for note in notes)
        assert to_titled_dict(Ratings(pd.read_csv(open_text(text)))) == actual
    return actual, messages


@pytest.mark.parametrize(
    ("heading", "first", "second"),
    [
        ("No.", 1, 2),
        ("#", 2, 1),
        ("S/N", 1, 2),
        ("Row", 17, 40),
        ("Index", 0, 1),
        ("Student ID", 2041, 2077),
        ("Student No", 2041, 2077),
        ("Roll No", 1, 2),
        ("Age", 19, 21),
        ("Edad", 19, 21),
        ("Number rated", 2, 1),
        ("How old are you?", 8, 9),
        ("Age group", "18-24", "25-34"),
        ("Gender", "F", "M"),
        ("Postcode", 10115, 80331),
        ("Email", "a@example.org", "b@example.org"),
        ("Submitted", "1 March 2026", "2 March 2026"),
        ("Timestamp", 1772359200, 1772359500),
        ("Why?", "It was far too long for me", "I could not say why it is so good"),
        ("Total", 6, 5),
        ("Average", 3, 5),
    ],
)
@pytest.mark.parametrize(
    "form", ["{},Name,Alien,Up / {},Ada,4,2 / {},Bo,5,", "Name,Alien,Up,{} / Ada,4,2,{} / Bo,5,,{}"]
)
def test_metadata_column_is_dropped_with_note(form, heading, first, second):
    actual, messages = read_file_and_frame(form.format(heading, first, second))
    assert actual == TWO_USERS
    assert "left out" in messages and heading in messages


def test_age_is_dropped_beside_ten_point_scale():
    actual, messages = read_file_and_frame(
        "Name,Age,Alien,Up / Ada,19,8,2 / Bo,21,10,0 / Cy,18,1,3"
    )
    assert actual["Bo"] == {"Alien": 10, "Up": 0} and "'Age'" in messages


def test_item_may_have_metadata_like_name():
    for name in ("No", "Song", "Student", "The Critic", "Number", "1917", "Dr. No", "Mean Girls"):
        text = f"Name,{name},Alien,Up / Ada,4,4,2 / Bo,2,5, / Cy,4,1,3"
        assert read_file_and_frame(text) == (
            read_file_and_frame(text)[0] | {"Bo": {name: 2, "Alien": 5}},
            "",
        )
    assert read_text("No.,Name,Up / 1,Ada,4 / 2,Bo,5", keep="no").to_dict()["Bo"] == {
        "No.": 2,
        "Up": 5,
    }
    assert len(read_text("Name,Alien,Up / Ada,1,2 / Bo,2,2 / Cy,3,1")) == 6


@pytest.mark.parametrize(
    "header",
    [
        "reviewer_id,book_id,grade",
        "userId,movieId,rating",
        "User-ID,ISBN,Book-Rating",
        "user_id,business_id,stars",
        "Customer No,SKU,Score",
        "Name,Film,Rating",
        "Nutzer,Film,Rating",
        "user_id:token,item_id:token,rating:float",
    ],
)
@pytest.mark.parametrize("extra", [("", ""), (",timestamp", ",964982703")])
def test_known_names_give_long_layout(header, extra):
    rows = "".join(f" / {row}{extra[1]}" for row in ("8,20,5", "8,21,3", "9,20,1"))
    expected = {"8": {"20": 5, "21": 3}, "9": {"20": 1}}
    note = "These columns were left out: 'timestamp'." if extra[0] else ""
    assert read_file_and_frame(header + extra[0] + rows) == (expected, note)


@pytest.mark.parametrize("header", ["taster_key,wine_id,points", "User_ID,Show_ID,Feedback"])
def test_points_and_feedback_beside_two_keys_are_ratings(header):
    actual, messages = read_file_and_frame(f"{header} / 1,7,4 / 1,8,5 / 2,7,3")
    assert actual == {"1": {"7": 4, "8": 5}, "2": {"7": 3}}
    assert not messages


def test_ids_keep_frame_dtype_and_leading_zeros():
    assert read_text("User-ID;ISBN;Book-Rating / 8;0002;5").to_dict() == {"8": {"0002": 5}}
    table = pd.DataFrame({"userId": [8], "movieId": [2], "title": ["Up"], "rating": [5]})
    for frame in (table, table.set_index("userId"), table.set_index(["userId", "movieId"])):
        assert Ratings(frame).to_dict() == {8: {2: 5}}
        assert read_ratings(frame).titles == {2: "Up"}


@pytest.mark.parametrize("row_count", [3, 1200])
@pytest.mark.parametrize("unit", ["s", "ns"])
def test_typed_dates_are_left_out_at_any_size(row_count, unit):
    dates = pd.date_range("2026-01-01", periods=row_count, unit=unit)
    table = pd.DataFrame({"Name": [f"p{n}" for n in range(row_count)], "Seen": dates, "Up": 4})
    assert list(Ratings(table).items) == ["Up"]


def test_frame_index_names_rows():
    wide = pd.DataFrame({"Stars": [4, 5], "Up": [2, None]})
    assert Ratings(wide.set_axis(["Ada", "Bo"])).to_dict()["Bo"] == {"Stars": 5}
    assert Ratings(wide.set_axis(["Alien", "Up"], axis=1)).to_dict()[1] == {"Alien": 5}
    by_film = pd.DataFrame(TWO_USERS).rename_axis("film")
    assert Ratings(by_film).to_dict() == TWO_USERS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,c / 101,2001,4 / 101,2002,5 / 102,2001,3", "user=, item=, rating="),
        ("buyer_id,wine_id,points / 1,7,4 / 2,8,5", "user=, item=, rating="),
        ("Name,Height,Alien,Up / Ada,170,4,2 / Bo,182,5,1", r"'Height'.*ignore=.*keep="),
        ("Lfd,Name,Alien / 1,Ada,4 / 2,Bo,5 / 3,Cy,1", r"'Lfd'.*ignore=.*keep="),
        ("who,film,rating / Ada,Alien,4 / Bo,Up,2", r"'who'.*user=False"),
        ("Name,Rating / Alien,4 / Up,2", 'item=.*layout="wide"'),
        ("u,i,r / 1,1,5 / 1,2,3 / 2,1,4", 'user="u", item="i", rating="r".*layout="wide"'),
        ("user,item,liked / 1,2,1", "rating=.*read_baskets"),
        (
            "Timestamp,Alien,Up / 2026-03-01 10:00,Grand,4 / 2026-03-01 10:05,Dire,2",
            "scale=.*user=",
        ),
        ("Name,Alien,Up / Ada,4-Mar,2 / Bo,1 - 2,1", "'4-Mar' and '1 - 2'"),
    ],
)
def test_ambiguous_roles_are_question(text, message):
    for reading in (lambda: read_text(text), lambda: Ratings(pd.read_csv(open_text(text)))):
        with (
            pytest.raises(FileProblem, match=f"(?s){message}") as raised,
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore")
            reading()
        assert "=" not in raised.value.cause and raised.value.remedy


def test_unique_id_outranks_repeated_name():
    with pytest.warns(FileNote, match="Name"):
        assert list(read_text("Student ID,Name,Up / 41,Sam,4 / 77,Sam,5").users) == ["41", "77"]


def test_surname_qualifies_repeated_name():
    with pytest.warns(FileNote, match="Surname"):
        actual = read_text("First name,Surname,Up / Sam,Wu,4 / Sam,Roy,5 / Bo,Li,1")
    assert list(actual.users) == ["Sam Wu", "Sam Roy", "Bo"]


def test_outlier_and_mostly_zeros_give_notes():
    rows = "".join(f" / p{n},{n % 5 + 1},0,0" for n in range(30))
    with pytest.warns(FileNote, match="Most of the ratings are 0.*unrated=0"):
        read_text("Name,a,b,c" + rows)
    with pytest.warns(FileNote, match="one is 45"):
        read_text("Name,a,b,c" + rows.replace(",0", ",") + " / q,45,,")


def test_wide_table_may_have_items_in_rows():
    assert read_text(",Ada,Bo / Alien,4,5 / Up,2,", swap=True).to_dict() == TWO_USERS
    assert read_text(",Ada,Bo / Alien,4,5 / Up,2,", item="").to_dict() == TWO_USERS
    with pytest.warns(FileNote, match="Year"):
        assert (
            to_titled_dict(read_text("movieId,Title,Year,Ada,Bo / 7,Alien,1979,4,5 / 9,Up,2009,2,"))
            == TWO_USERS
        )


LETTERBOXD = "Date,Name,Year,Rating / 2026-03-01,Alien,1979,4.5 / 2026-03-09,Up,2009,3"


@pytest.mark.parametrize(
    "text",
    [
        LETTERBOXD,
        "Date,Name,Year,Letterboxd URI,Rating,Rewatch,Tags,Watched Date"
        " / 2026-03-01,Alien,1979,x/a,4.5,Yes,,2026-02-28 / 2026-03-09,Up,2009,x/b,3,,,2026-03-09",
        "Const,Your Rating,Date Rated,Title,Original Title,URL,Title Type,IMDb Rating,Year"
        " / tt01,4.5,2026-03-01,Alien,Alien,x/a,Movie,8.5,1979"
        " / tt02,3,2026-03-09,Up,Up,x/b,Movie,8.3,2009",
        "Book Id,Title,Author,ISBN,My Rating,Average Rating,Exclusive Shelf"
        ' / 18,Alien,A. Writer,"=""0123""",4.5,4.29,read / 19,Up,B. Writer,="",3,3.9,read',
        "Position,Const,Created,Modified,Description,Title,IMDb Rating,Your Rating,Date Rated"
        " / 1,tt01,2026-03-01,2026-03-01,,Alien,8.5,4.5,2026-03-01"
        " / 2,tt02,2026-03-01,2026-03-01,,Up,8.3,3,2026-03-01"
        " / 3,tt03,2026-03-01,2026-03-01,,Ran,8.2,,",
    ],
    ids=["short", "Letterboxd", "IMDb", "Goodreads", "IMDb list"],
)
def test_single_user_exports_need_no_option(text):
    actual, messages = read_file_and_frame(text)
    assert actual == ONE_USER
    assert messages.startswith("These columns were left out")


def test_column_cannot_have_two_roles():
    assert read_text(LETTERBOXD, user=False).to_dict() == ONE_USER
    assert read_text(LETTERBOXD, item="Name").to_dict() == ONE_USER
    with pytest.warns(FileNote, match="one person"):
        assert read_text("Film,Rating / Alien,4.5 / Up,3").to_dict() == ONE_USER
    with pytest.raises(ValueError, match="cannot be both"):
        read_text(LETTERBOXD, item="Name", user="Name")


def test_year_qualifies_title_and_repeat_is_question():
    actual = read_text(f"{LETTERBOXD} / 2026-04-01,Up,1984,1").to_dict()["You"]
    assert actual == {"Alien": 4.5, "Up (2009)": 3, "Up (1984)": 1}
    again = f"{LETTERBOXD} / 2026-04-01,Up,2009,1"
    with pytest.raises(ValueError, match="(?s)Row 4.*repeats="):
        read_text(again)
    assert read_text(again, repeats="first").to_dict() == ONE_USER
    assert read_text(again, repeats="last").to_dict()["You"]["Up"] == 1


def test_goodreads_zero_is_unrated():
    text = "Book Id,Title,My Rating / 1,Alien,4.5 / 2,Up,3 / 3,Ran,0"
    assert to_titled_dict(read_text(text, unrated=0)) == ONE_USER
    with pytest.warns(FileNote, match="unrated="):
        assert to_titled_dict(read_text(text)) == ONE_USER
    assert len(read_text(text, unrated=[])) == 3


def test_missing_codes_are_question():
    jokes = "Name,j1,j2,j3 / Ada,-7.5,99,3.2 / Bo,99,4.1,99 / Cy,1.5,-2,99"
    for table in (lambda: open_text(jokes), lambda: pd.read_csv(open_text(jokes))):
        with pytest.raises(FileProblem, match=r"unrated=\[99\]") as raised:
            read_ratings(table())
        assert raised.value.remedy == {"unrated": [99]}
        assert read_ratings(table(), unrated=99).to_dict()["Bo"] == {"j2": 4.1}
        assert len(read_ratings(table(), unrated=[])) == 9
    assert len(read_text("Name,Art,Maths / Ada,99,45 / Bo,62,30")) == 4
    assert len(read_text("Name,Alien,Up / Ada,-1,1 / Bo,-1,-1")) == 4
    for code in (-1, -9, -99, 999):
        with pytest.raises(ValueError, match=rf"unrated=\[{code}\]"):
            read_text(f"Name,a,b,c / Ada,{code},1,3 / Bo,5,{code},2")
    assert (
        read_text("Name,Alien,Up / Ada,4,2 / Bo,5,Not seen", unrated="not seen").to_dict()
        == TWO_USERS
    )


def test_scale_may_redefine_numerals_and_missing_codes():
    actual = read_text("Name,Up / Ada,NA / Bo,1", scale={"NA": 0, "1": 5}).to_dict()
    assert actual == {"Ada": {"Up": 0}, "Bo": {"Up": 5}}


def test_words_require_scale():
    form = "Timestamp,Alien,Up / 2026-03-01 10:00,Agree,4 / 2026-03-01 10:05,Disagree,2"
    with warnings.catch_warnings(action="ignore"):
        with pytest.raises(FileProblem, match=r"'Agree' and 'Disagree'.*scale=") as raised:
            read_text(form)
        assert raised.value.remedy["scale"] == ["Agree", "Disagree"]
        actual = read_text(form, scale=["disagree", "Neutral", "AGREE"]).to_dict()
    assert actual == {"2": {"Alien": 3, "Up": 4}, "3": {"Alien": 1, "Up": 2}}
    words = "Name,Alien,Up / Ada,A lot,None / Bo,Most,Unseen"
    assert (
        read_text(words, scale={"None": 2, "A lot": 4, "Most": 5, "Unseen": None}).to_dict()
        == TWO_USERS
    )
    with pytest.raises(ValueError, match=r"off the scale are 'Unseen'"):
        read_text(words, scale=["None", "A lot", "Most"])
    for invalid_scale in ("Poor,Good", {"a", "b"}, ["a", "A"], {"a": "b"}):
        with pytest.raises(ValueError, match="scale= "):
            read_text(words, scale=invalid_scale)


@pytest.mark.parametrize(
    "cells", ["5 - Love it|1 - Hate it", "5 (Best)|1 = Worst", "Best (5)|1 star", "★★★★★|★☆☆☆☆"]
)
def test_labelled_numbers_are_parsed(cells):
    actual, _ = read_file_and_frame("Name,Alien / Ada,{} / Bo,{}".format(*cells.split("|")))
    assert actual == {"Ada": {"Alien": 5}, "Bo": {"Alien": 1}}


@pytest.mark.parametrize("imports", [True, False], ids=["CSV", "workbook's two rows"])
def test_qualtrics_questions_become_titles(imports):
    rows = [
        "StartDate,Status,Progress,Duration (in seconds),Finished,ResponseId,Q1_1,Q1_2",
        "Start Date,Response Type,Progress,Duration (in seconds),Finished,Response ID,Alien,Up",
        *[",".join(['"{""ImportId"":""x"",""timeZone"":""Z""}"'] * 8)] * imports,
        "2026-03-01 10:00:00,0,100,9,1,Ada,4,2",
        "2026-03-01 10:05:00,0,50,4,0,Bo,5,",
    ]
    with pytest.warns(FileNote, match="named by|left out"):
        ratings = read_text(" / ".join(rows))
    assert to_titled_dict(ratings) == TWO_USERS and list(ratings.items) == ["Q1_1", "Q1_2"]


def test_qualtrics_own_columns_are_listed_in_note():
    own = "Q9_First Click,Q9_Page Submit,Q9_Click Count,Q1_DO_1,FL_2_DO,SC0"
    rows = [
        f"StartDate,{own},Q1,Q2,Q3,Q4",
        f"Start Date,{own},What is your name?,How old are you?,Alien,Up",
        "2026-03-01,1.2,3.4,2,1,1,6,Ada,19,4,2",
        "2026-03-01,2.2,4.4,3,2,2,5,Bo,21,5,",
    ]
    with pytest.warns(FileNote, match="left out") as notes:
        assert to_titled_dict(read_text(" / ".join(rows))) == TWO_USERS
    assert notes[0].message.column_names == ["StartDate", *own.split(","), "Q2"]


def test_free_text_is_not_part_of_scale():
    text = "Name,Up,Why? / Ada,Agree,It was far too long / Bo,Disagree,I could not say why"
    with pytest.warns(FileNote, match="Why"), pytest.raises(FileProblem) as raised:
        read_text(text)
    assert raised.value.remedy["scale"] == ["Agree", "Disagree"]


def test_parse_number_column_strips_currency():
    prices = pd.Series(["£1,200", "£3", "$ 12,000", "€4,5", "7%"])
    assert parse_number_column(prices).tolist() == [1200, 3, 12000, 4.5, 7]
    with pytest.raises(FileProblem, match="two ways"):
        parse_number_column(pd.Series(["1,659 €", "2 €"]))


@pytest.mark.parametrize(
    "text",
    [
        "Timestamp,What is your name?,Rate [Alien],Rate [Up],Any comments?"
        " / 2026/03/01 9:05:00 AM GMT,Ada,4,2, / 2026/03/01 9:07:00 AM GMT,Bo,5,,Fun",
        "ID,Start time,Completion time,Email,Name,Last modified time,Alien,Up"
        " / 1,3/1/26 9:00:01,3/1/26 9:02:11,a@example.org,Ada,,4,2"
        " / 2,3/1/26 9:05:01,3/1/26 9:06:11,b@example.org,Bo,,5,",
    ],
    ids=["Google", "Microsoft"],
)
def test_forms_exports_need_no_option(text):
    with pytest.warns(FileNote, match="left out"):
        assert to_titled_dict(read_text(text)) == TWO_USERS


def test_problem_lists_every_invalid_cell():
    cells = read_cells(open_text("Name,Alien,Up / Ada,1,1 /  / Bo,5,x / ,3,3 / Ada,4,2"), "ratings")
    assert guess_roles(cells, "ratings") == {"Name": "user", "Alien": "rating", "Up": "rating"}
    with pytest.raises(FileProblem) as actual:
        to_ratings(cells)
    listed = actual.value.cells[["row", "column", "kind"]].to_numpy().tolist()
    assert listed == [[4, "Up", "number"], [5, "Name", "blank"], [6, "Name", "repeat"]]
    cells.loc[4, "Up"] = ""
    assert to_ratings(cells.drop(5), repeats="last").to_dict() == TWO_USERS


def test_blanking_marked_cells_mends_long_table():
    cells = read_cells(open_text("user,item,rating / Ada,Up,4 / Bo,Up,x / Ada,Up,1"), "ratings")
    with pytest.raises(FileProblem) as raised:
        to_ratings(cells)
    for cell in raised.value.cells.itertuples():
        cells.loc[cell.row, cell.column] = ""
    assert to_ratings(cells).to_dict() == {"Ada": {"Up": 4}, "Bo": {}}


def test_confirming_guessed_roles_answers_question():
    cells = read_cells(open_text("Name,Height,Up / Ada,170,2 / Bo,182,1"), "ratings")
    assert len(to_ratings(cells, guess_roles(cells, "ratings"))) == 4
    assert len(to_ratings(cells, {"Height": "ignore"})) == 2
    cells = read_cells(open_text(LETTERBOXD), "ratings")
    assert to_ratings(cells, guess_roles(cells, "ratings")).get_labels("user") == ["You"]


def test_number_parser_is_shared_by_all_inputs():
    parsers = [
        lambda cell: read_text(f'Name,Up / Ada,"{cell}"').scale[0],
        lambda cell: Ratings(pd.DataFrame({"Up": [cell]}, ["Ada"])).scale[0],
        lambda cell: Ratings({"Ada": {"Up": cell}}).scale[0],
        parse_number,
    ]
    expected = {
        "4,5": 4.5,
        "−3": -3,
        " 1e1 ": 10,
        "1,234.5": 1234.5,
        "1.234,5": 1234.5,
        "1 234": 1234,
    }
    for parser in parsers:
        assert {cell: parser(cell) for cell in expected} == expected
        assert math.isnan(parser("n/a"))
        for cell in ("1,234", "inf", "1_0", "1,2,3", "3/5", "1e200"):
            with pytest.raises(ValueError):
                parser(cell)


@settings(derandomize=True, deadline=None)
@given(st.floats(-1e70, 1e70))
def test_parse_number_round_trips_floats(value):
    assert parse_number(repr(value)) == value
    assert parse_number(repr(value).replace(".", ","), ",") == value


def test_column_types_agree_for_typed_and_text_frames():
    n = np.arange(12)
    table = pd.DataFrame(
        {
            "row number": n + 1,
            "id": n * 7,
            "date": pd.date_range("2026-01-25", periods=12),
            "number": n / 4,
            "yes/no": n % 2 == 0,
            "category": ["red", "green", "blue"] * 4,
            "text": [f"this is sentence number {i}" for i in n],
            "empty": None,
        }
    )
    for frame in (table, table.astype(str).fillna("")):
        assert infer_column_types(frame) == {name: name for name in table}
        assert parse_number_column(frame["number"]).tolist() == (n / 4).tolist()
        assert parse_boolean_column(frame["yes/no"]).tolist() == [1, 0] * 6
        assert parse_date_column(frame["date"]).tolist() == table["date"].tolist()
    days = parse_date_column(pd.Series(["13/02/2024", "01/02/2024", "2024-02-03"]))
    assert days.dt.day.tolist() == [13, 1, 3]
