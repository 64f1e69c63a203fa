"""Ratings files as people save them give the clean file's result, or a clear error."""

import bz2
import gzip
import io
import json
import lzma
import unicodedata
import zipfile
from compression import zstd

import openpyxl
import pytest

from simlab.files import FileNote, FileProblem, read_ratings
from simlab.files.source import LIMITS

# Any note is an error, except those on titles and unused columns, which test_properties.py checks.
pytestmark = pytest.mark.filterwarnings(
    "error::simlab.files.FileNote",
    "ignore:These columns were left out|.*(above the header|code fence|import ids)",
)

EXPECTED = {"Søren": {"Amélie": 4.5, "1984": 0}, "007": {"Amélie": 2}, "NA": {"None": 3}}
LONG = "user,item,rating\nSøren,Amélie,4.5\nSøren,1984,0\n007,Amélie,2\nNA,None,3\n"
WIDE = "name,Amélie,1984,None\nSøren,4.5,0,\n007,2,,\nNA,,,3\n"


def read_as_dict(content, **options):
    content = content.encode("utf-8") if isinstance(content, str) else content
    return read_ratings(io.BytesIO(content), **options).to_dict()


def build_workbook(*sheets, edit=None):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for rows in sheets:
        worksheet = workbook.create_sheet(f"page{len(workbook.sheetnames) + 1}")
        for row in rows:
            worksheet.append(row)
    if edit:
        edit(worksheet)
    workbook.save(file := io.BytesIO())
    return file.getvalue()


def split_cells(text):
    return [line.split(",") for line in text.splitlines()]


def build_zip(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def format_markdown(rows):
    rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def quote_cells(text, separator):
    return "\n".join(separator.join(f'"{cell}"' for cell in row) for row in split_cells(text))


VARIATIONS = {
    "clean": lambda text: text,
    "tabs": lambda text: text.replace(",", "\t"),
    "pipes": lambda text: text.replace(",", "|"),
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "a quoted decimal comma": lambda text: text.replace("4.5", '"4,5"'),
    "Excel's sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "zstd": lambda text: zstd.compress(text.encode()),
    "zip": lambda text: build_zip(
        {"export/a.csv": text, "__MACOSX/._a.csv": "x", "README.txt": "Hello"}
    ),
    "a code fence": lambda text: f"```\n{text}```\n",
    "a chat's answer": lambda text: f"Here it is:\n\n```csv\n{text}```\nAnything else?",
    "Markdown": lambda text: format_markdown(split_cells(text)),
    "accents as macOS stores them": lambda text: unicodedata.normalize("NFD", text),
    "no-break spaces": lambda text: text.replace(",", "\u00a0,"),
    "columns in reverse": lambda text: "\n".join(",".join(row[::-1]) for row in split_cells(text)),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16, big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n,,\n  \n"),
    "a title": lambda text: "Film club survey\n\n" + text,
    "a padded title": lambda text: "Film club survey,,,\n" + text,
    "spaces": lambda text: text.replace(",", " ,\u00a0 "),
    "quotes": lambda text: quote_cells(text, ","),
    "spaces round quotes": lambda text: quote_cells(text, " , "),
    "empty columns": lambda text: "".join(f",{line},,\n" for line in text.splitlines()),
    "short rows": lambda text: text.replace(",,\n", "\n").replace(",\n", "\n"),
    "a repeated row": lambda text: text + text.splitlines()[1],
    "workbook": lambda text: build_workbook(split_cells(text)),
    "workbook with a title": lambda text: build_workbook([["Survey"], [], *split_cells(text)]),
}


@pytest.mark.parametrize("clean", [LONG, WIDE], ids=["long", "wide"])
@pytest.mark.parametrize("variation", VARIATIONS)
def test_read_ratings_reads_resaved_file(clean, variation):
    assert read_as_dict(VARIATIONS[variation](clean)) == EXPECTED


def test_read_ratings_accepts_paths_and_open_files(tmp_path):
    path = tmp_path / "ratings.csv"
    path.write_text(LONG)
    with path.open(encoding="utf-8") as text, path.open("rb") as binary:
        for source in (path, str(path), text, binary):
            assert read_ratings(source).to_dict() == EXPECTED
    with pytest.raises(ValueError, match="Download the file"):
        read_ratings("file://" + str(path))


@pytest.mark.parametrize("header", ["userId,movie,stars", "USER_ID,Film Title,Score"])
def test_read_ratings_matches_known_names(header):
    assert read_as_dict(LONG.replace("user,item,rating", header)) == EXPECTED


def test_read_ratings_asks_about_unknown_names():
    text = LONG.replace("user,item,rating", "who,what,mark")
    with pytest.raises(ValueError, match='user="who", item="what", rating="mark"'):
        read_as_dict(text)
    assert read_as_dict(text, user="who", item="what", rating="mark") == EXPECTED
    assert read_as_dict(LONG.split("\n", 1)[1], columns=["user", "item", "rating"]) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "userId,movieId,rating,timestamp\n1,31,2.5,1260759144\n2,31,4,1260759179\n",
        "1\t31\t2.5\t881250949\n2\t31\t4\t891717742\n",
        "1::31::2.5::978300760\n2::31::4::978302109\n",
        '{"user": 1, "item": 31, "rating": 2.5}\n{"user": 2, "item": 31, "rating": 4}\n',
        '{"user": {"0": 1, "1": 2}, "item": {"0": 31, "1": 31}, "rating": {"0": 2.5, "1": 4}}',
        '{"user": [1, 2], "item": [31, 31], "rating": [2.5, 4]}',
        '{"columns": ["user", "item", "rating"], "data": [[1, 31, 2.5], [2, 31, 4]]}',
        '{"rows": [{"uid": 1, "iid": 31, "stars": 2.5}, {"uid": 2, "iid": 31, "stars": 4}]}',
        "userId,movieId,rating\n1.0,31.0,2.5\n2.0,31.0,4.0\n",
        "1 31 2.5 881250949\n2 31 4 891717742\n",
        '[{"user": 1, "item": 31, "rating": 2.5}, {"user": 2, "item": 31, "rating": 4}]',
    ],
)
def test_read_ratings_reads_movielens_and_json_records(text):
    assert read_as_dict(text) == {"1": {"31": 2.5}, "2": {"31": 4}}


def test_items_are_keyed_by_id_and_titled():
    text = "userId,title,movieId,rating\n1,Hamlet,10,4\n1,Hamlet,11,2\n"
    ratings = read_ratings(io.StringIO(text))
    assert ratings.to_dict() == {"1": {"10": 4, "11": 2}}
    assert ratings.titles["11"] == "Hamlet [11]"


def test_grid_question_gives_item_titles():
    for second, titles in {"Up": ["Ran", "Up"], "Ran": ["Fun? [Ran]", "Sad? [Ran]"]}.items():
        ratings = read_ratings(io.StringIO(f"name,Fun? [Ran],Sad? [{second}]\nAnn,1,2"))
        assert ratings.get_labels("item") == titles


def test_read_ratings_reads_nested_json():
    assert read_as_dict(json.dumps(EXPECTED, indent=1).encode("utf-16")) == EXPECTED


def test_read_ratings_keeps_multiline_cell():
    text = 'user,item,rating\r\nAnn,"Me, ""You""\r\nand I",4\r\n'
    assert read_as_dict(text) == {"Ann": {'Me, "You"\nand I': 4}}


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp1252", "Søren"), ("cp1250", "Małgorzata"), ("cp1250", "Jiří")]
)
def test_legacy_code_page_is_question_with_line_previews(encoding, name):
    content = f"name,Ran\n{name},4".encode(encoding)
    with pytest.raises(FileProblem, match="(?s)Line 2.*encoding=") as raised:
        read_as_dict(content)
    previews = {option.options["encoding"]: option.preview for option in raised.value.candidates}
    assert previews[encoding] == [[f"{name},4"]]
    assert read_as_dict(content, encoding=encoding) == {name: {"Ran": 4}}


def test_code_page_previews_include_line_that_tells_them_apart():
    with pytest.raises(FileProblem) as raised:
        read_as_dict("name,Ran\nTomáš,4\nAda,2\nJiří,3".encode("cp1250"))
    previews = {option.options["encoding"]: option.preview for option in raised.value.candidates}
    assert previews["cp1250"] == [["Tomáš,4"], ["Jiří,3"]]
    assert previews["cp1252"] == [["Tomáš,4"], ["Jiøí,3"]]


def test_mixed_encodings_name_both_lines():
    content = "name,Ran\nSøren,1\n".encode("cp1252") + "Zoë,4".encode()
    with pytest.raises(FileProblem, match="(?s)Line 2 is not UTF-8.*Line 3 is UTF-8.*encoding="):
        read_as_dict(content)
    with pytest.warns(FileNote, match="Line 3 is UTF-8"):
        read_as_dict(content, encoding="cp1252")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("delimiter", '"'),
        ("delimiter", 3),
        ("columns", "a,b"),
        ("header_row", "1"),
        ("header_row", 0),
        ("layout", "lines"),
        ("quoted", "yes"),
        ("scale", 5),
        ("repeats", "mean"),
        ("decimal", ";"),
    ],
)
def test_invalid_option_is_named_with_its_value(name, value):
    with pytest.raises(ValueError, match=f"^{name}") as raised:
        read_as_dict(LONG, **{name: value})
    assert repr(value) in str(raised.value)


def test_read_ratings_accepts_encoding():
    assert read_as_dict("name,Ran\nŁucja,4".encode("cp1250"), encoding="cp1250") == {
        "Łucja": {"Ran": 4}
    }


def test_read_ratings_reads_wide_tables():
    assert read_as_dict("film,Ann,Bo\nRan,4,N/A\nUp,−1,2") == {
        "Ann": {"Ran": 4, "Up": -1},
        "Bo": {"Up": 2},
    }
    assert read_as_dict("film,Ann\nRan,4", layout="wide") == {"Ann": {"Ran": 4}}
    assert read_as_dict(",Ran,Song\nAnn,4,5") == {"Ann": {"Ran": 4, "Song": 5}}
    assert read_as_dict(",10,20\n1,4,5") == {"1": {"10": 4, "20": 5}}
    assert read_as_dict("name,age,Ran\nAnn,41,4", ignore=["age"]) == {"Ann": {"Ran": 4}}
    assert read_as_dict("Ran,who\n4,Ann", user="who") == {"Ann": {"Ran": 4}}
    assert read_as_dict("name,Stars,Ran\nAnn,1,4", layout="wide") == {"Ann": {"Stars": 1, "Ran": 4}}


def test_decimal_option_resolves_grouped_number():
    assert read_as_dict('name,Ran\nAnn,"1,234"', decimal=".") == {"Ann": {"Ran": 1234}}
    assert read_as_dict('name,Ran\nAnn,"1,234"', decimal=",") == {"Ann": {"Ran": 1.234}}
    assert read_as_dict("name;Ran;Up\nAnn;1,234;2,5") == {"Ann": {"Ran": 1.234, "Up": 2.5}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Survey,March\n" + LONG, "1: above the header"),
        ("Survey,March\n" + WIDE, "1: above the header"),
        (WIDE + "Total,6.5,0,3", "5: each sums up"),
        (WIDE + "Total,6.5,0,3\nMean,3.25,0,3", "5 and 6: each sums up"),
        (LONG + "TOTAL,,9.5", "6: each sums up"),
        (build_zip({"films.csv": "a,b", "ratings.csv": LONG}), "Read 'ratings.csv' of"),
        (WIDE + "\nExported on 5 March", "6: a footnote"),
        (WIDE + "Average rating,3.3,0,3", "5: each sums up"),
        (WIDE.replace("\n", "\nYear,2001,1984,2019\n", 1), "2: it describes the columns"),
        (WIDE.replace("\n", "\n,(stars),(stars),-\n", 1), "2: it describes the columns"),
        ("Who,Films,,\n" + WIDE, "1: above the header"),
        (LONG + LONG, "6: each repeats the header"),
        ("ID," + WIDE.rstrip().replace("\n", "\n7,"), "left out: 'ID'"),
        (WIDE.replace("\n", ",Remarks\n"), "left out: 'Remarks'"),
        ("," + WIDE.rstrip().replace("\n", "\n7,"), "left out"),
        (build_workbook([["Read me"]], split_cells(LONG)), "Read 'page2'"),
        ("Zeitstempel," + WIDE.rstrip().replace("\n", "\n04.01.2027 9:05,"), "Zeitstempel"),
    ],
    ids=range(17),
)
def test_dropped_rows_and_columns_give_notes(content, message):
    with pytest.warns(FileNote, match=message):
        assert read_as_dict(content) == EXPECTED


def test_user_named_sum_is_kept():
    with pytest.warns(FileNote, match="Row 5, 'Sum', was read like the rest"):
        assert read_as_dict(WIDE + "Sum,1,2,3")["Sum"]["Amélie"] == 1


@pytest.mark.parametrize(
    ("header", "first", "second", "names"),
    [
        ("ID,", "7,", "8,", ["7", "8"]),
        ("Timestamp,Email Address,", "x,a@b,", "y,c@d,", ["a@b", "c@d"]),
        ("ID,Start time,Email,Name,", "7,x,anonymous,,", "8,y,anonymous,,", ["7", "8"]),
        ("Timestamp,", "2027/01/04 9:05,", "2027/01/04 9:06,", ["2", "3"]),
    ],
)
def test_anonymous_survey_keeps_first_question(header, first, second, names):
    with pytest.warns(FileNote) as notes:
        actual = read_as_dict(f"{header}Ran,Up\n{first}4,1\n{second}5,1")
    assert actual == {names[0]: {"Ran": 4, "Up": 1}, names[1]: {"Ran": 5, "Up": 1}}
    assert "People are named by" in str(notes[0].message)


def test_identical_unnamed_rows_are_distinct_users():
    with pytest.raises(ValueError, match='(?s)No column is known to name.*layout="wide"'):
        read_as_dict("Ran,Up\n4,1\n4,1")
    with pytest.warns(FileNote, match="row number"):
        assert list(read_as_dict("Ran,Up\n4,1\n4,1", layout="wide")) == ["2", "3"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LONG + "søren,Up,1", "names look alike.*'Søren' and 'søren'"),
        (LONG + "O'Neil,Up,1\nO’Neil,Ran,2", "2 people's names look alike"),
        (LONG + "Bo,AMÉLIE,1", "2 items' names look alike"),
        ("user,productId,title,stars\na,1,Great!,5\nb,1,Broke,1", "several titles"),
    ],
)
def test_suspect_values_give_notes(content, message):
    with pytest.warns(FileNote, match=message):
        read_as_dict(content)


def test_workbook_cells_read_as_shown():
    def pad_with_zeros(worksheet):
        worksheet["A2"].number_format = "000"

    content = build_workbook(
        [["x"]], [["user", "item", "rating"], [7, 1984, 4.5]], edit=pad_with_zeros
    )
    assert read_as_dict(content, sheet="page2") == {"007": {"1984": 4.5}}
    with pytest.raises(ValueError, match="(?s)page1.*page2"):
        read_as_dict(content, sheet="other")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        *[
            (f"Title\n\n{LONG}Bo,Up,{cell}", f"Row 8, column 'rating': '{cell}'")
            for cell in ("four", "3/5", "inf", "1e999", "1_0", "80%")
        ],
        (WIDE + "Bo,1,four,2", "Row 5, column '1984': 'four'"),
        (build_workbook([[], ["name", "Up"], ["Bo", "#DIV/0!"]]), "Row 3, column 'Up': '#DIV/0!'"),
        (build_workbook([["name", "Up"], ["Bo", "=1+1"]]), "Row 2, column 'Up': '=1"),
        (LONG + 'Bo,Up,"1,234"', "Row 6.*decimal="),
        ("name;Ran;Up\nAnn;1.234;2,5", "Row 2, column 'Ran'.*decimal="),
        (LONG + "Bo,Up,4,5", "Row 6 has 4 cells"),
        (LONG + ",Up,4", "Row 6, column 'user': the cell is blank"),
        ("user,item,rating\n,Up,4\n,Ran,2", "Row 2, column 'user': the cell is blank"),
        ("name,item,rating\n,Up,4\n,Ran,2", "Row 2, column 'name': the cell is blank"),
        ("user,Up,Ran\n,4,1\n,2,2", "Row 2, column 'user': the cell is blank"),
        (LONG + 'Bo,"Up,4\nCy,Up,3\n', "Line 6 .*quotation mark"),
        (
            LONG + "007,Amélie,5",
            r"Row 6, column 'rating': '5' is this user's second.*repeats=.*Amélie . 2.*Amélie . 5",
        ),
        (WIDE + "007,1,1,1", "Row 5.*'007' has another row"),
        ("name,Up,Up\nAnn,1,2", "a heading of its own.*'Up'"),
        ("user,item,rating,rating\nAnn,Up,1,2", "a heading of its own: 'rating'"),
        ("Ran,Up,Schüler\n4,1,Ann\n5,2,Bo", 'known to name the rows.*pass user="Schüler"\n'),
        ("user,thing,rating\n1,2,3", 'item="thing"'),
        ("name,Taste,Value\nAnn,4,5", 'layout="wide"'),
        (LONG + "Bo,Up,x\nCy,Up,y", "Row 6.* 2 cells need mending"),
        ("имя;Чужой\nАнна;4".encode("cp1251"), "encoding="),
        (LONG.encode() + "Zoë,Up,1".encode("cp1252"), "Line 6 is not UTF-8"),
        ("1,10,4\n2,20,5", "looks like data"),
        ("Ann,4,5\nBo,3,2", "looks like data"),
        ('{"Ann": {"Up": 1, "Up": 2}}', "'Up' twice"),
        ('{"Ann": {"Up": true}}', "'Ann' gave 'Up'.*'True' is not a number"),
        ('{"Ann": {"Up": 1},\n"Bo": }', "Line 2, column 7"),
        ("Ran 4\nUp 5", "only one column"),
        ("", "empty"),
        ("user,item,rating\n", "no rows"),
        (b"\x1f\x8b\x08\x00\x00", "damaged"),
        (b"\x00\x01\x02\x03", "not text"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", r"\.xls"),
        ("% Films\n@relation films\n@attribute a numeric\n@data\n1", "ARFF"),
        ("<!DOCTYPE html><html>Sign in, please</html>", "web page"),
        (build_zip({"a.csv": LONG, "b.csv": WIDE}), "sheet='a.csv'.*sheet='b.csv'"),
        ('{"version": 4, "ratings": {}}', "later simlab"),
        (build_workbook(split_cells(LONG))[:900], "not a readable workbook"),
    ],
    ids=lambda value: "",
)
def test_read_ratings_errors_name_location(content, message):
    with pytest.raises(ValueError, match=f"(?s){message}"):
        read_as_dict(content)


@pytest.mark.parametrize("unit", ["bytes", "ratings", "cells"])
@pytest.mark.parametrize(
    "content", [LONG, WIDE, build_workbook(split_cells(LONG))], ids=["long", "wide", "xlsx"]
)
def test_read_ratings_enforces_limits(monkeypatch, unit, content):
    monkeypatch.setitem(LIMITS, unit, 3)
    with pytest.raises(ValueError, match=f"limit of 3 {unit}. Use a sample"):
        read_as_dict(content)


def test_byte_limit_applies_to_unpacked_workbook(monkeypatch):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 100_000)
    monkeypatch.setitem(LIMITS, "bytes", 10_000)
    assert len(file.getvalue()) < 10_000
    with pytest.raises(ValueError, match="limit of 10,000 bytes"):
        read_as_dict(file.getvalue())
