"""Input that invites a wrong guess is read correctly, or asked about with advice that works."""

import io
import json
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from simlab import Ratings
from simlab.files import (
    FileNote,
    FileProblem,
    read_baskets,
    read_cells,
    read_corpus,
    read_ratings,
    read_table,
)

pytestmark = pytest.mark.filterwarnings("ignore::simlab.files.FileNote")


def open_text(text):
    return io.StringIO(text.replace(" / ", "\n"))


def summarise(result):
    """Return each user's items, or a table's columns, as lists."""
    if isinstance(result, Ratings):
        return {user: list(items) for user, items in result.to_dict().items()}
    return result.to_dict("list")


TWO_BASKETS = {"1": ["tea", "jam"], "2": ["tea"]}
FORM = "Timestamp,Bought / 2026-03-01 10:00,Tea;Jam; / 2026-03-01 10:05,Tea;"
SURVEYMONKEY = (
    "Respondent ID,Collector ID,Rate these,,Why? / ,,Alien,Up,Open-Ended Response"
    " / 101,7,4,2,It was far too long / 102,7,5,,I could not say why"
)


@pytest.mark.parametrize(
    ("reader", "text", "options", "expected"),
    [
        (read_baskets, "txn,item / 1,tea / 1,jam / 2,tea", {}, TWO_BASKETS),
        (read_baskets, "txn,items / 1,tea|jam / 2,tea", {}, TWO_BASKETS),
        (read_baskets, "slip,items / 1,tea|jam / 2,tea", {}, TWO_BASKETS),
        (read_baskets, FORM, {"item": "Bought"}, {"2": ["Tea", "Jam"], "3": ["Tea"]}),
        (
            read_baskets,
            "order_details_id,order_id,cake_id,quantity / 1,1,tea,1 / 2,1,jam,2 / 3,2,tea,1",
            {},
            TWO_BASKETS,
        ),
        (
            read_ratings,
            "Timestamp,Email Address,Score,Up / 2026-03-01,a@b,7/10,4 / 2026-03-02,c@d,9/10,2",
            {},
            {"a@b": ["Up"], "c@d": ["Up"]},
        ),
        (read_ratings, SURVEYMONKEY, {}, {"101": ["Alien", "Up"], "102": ["Alien"]}),
        (
            read_corpus,
            "Respondent ID,Comment,Topic / ,Open-Ended Response,Response / 1,Too long,a / 2,Fun,b",
            {},
            {"text": ["Too long", "Fun"], "label": ["a", "b"]},
        ),
        (
            read_table,
            "remark / Kind staff / Tasty; a bit dear / Noisy",
            {},
            {"remark": ["Kind staff", "Tasty; a bit dear", "Noisy"]},
        ),
        (
            read_table,
            "element,mass,area / Na,23,NA / K,39,EU / Nan,1,EU",
            {},
            {"element": ["Na", "K", "Nan"], "mass": [23, 39, 1], "area": ["NA", "EU", "EU"]},
        ),
        (
            read_table,
            "section,code,phone / 1.10,1E5,+4412345 / 1.1,2E3,+4412346",
            {},
            {"section": ["1.10", "1.1"], "code": ["1E5", "2E3"], "phone": ["+4412345", "+4412346"]},
        ),
        (read_table, "a,b / x,1.234 / y,2", {}, {"a": ["x", "y"], "b": [1.234, 2]}),
        (
            read_baskets,
            "user,product / a,Mug | blue / a,Cup | blue",
            {},
            {"a": ["Mug | blue", "Cup | blue"]},
        ),
        (
            read_baskets,
            'user,product / a,"Salt, fine" / b,"Salt, raw"',
            {},
            {"a": ["Salt, fine"], "b": ["Salt, raw"]},
        ),
        (read_baskets, 'user,product / 1,"tea, jam" / 2,tea', {}, TWO_BASKETS),
        (
            read_table,
            '"Account:";"DE12"; /  / "Text";"Amount"; / "Rent";"-1.200,00"; / "Pay";"2.450,10";',
            {},
            {"Text": ["Rent", "Pay"], "Amount": [-1200, 2450.1]},
        ),
        (
            read_table,
            "Rainfall / Station,Jan / ,(mm) / Ely,50 / Rye,70 / Ayr,9 / Total,129 /  / By gauge",
            {},
            {"Station": ["Ely", "Rye", "Ayr"], "Jan": [50, 70, 9]},
        ),
        (
            read_baskets,
            "Details,Values, / Customer,tea,jam / 1,x,x / 2,x,",
            {},
            TWO_BASKETS,
        ),
        (
            read_baskets,
            "Customer,Store ID,tea,jam / 1,7,1,0 / 2,7,1,0 / 1,8,0,1",
            {},
            TWO_BASKETS,
        ),
        (read_table, "price / 2.5 / 2.50", {}, {"price": [2.5, 2.5]}),
        (read_table, "mass / 3,5 / 4,25", {}, {"mass": [3.5, 4.25]}),
        (read_table, "Ort;Masse, kg / Ely;4,5", {}, {"Ort": ["Ely"], "Masse, kg": [4.5]}),
        (read_baskets, "TID,Items / 1,tea,jam / 2,tea", {}, TWO_BASKETS),
        (read_corpus, "What did you think? / Too long", {"label": False}, {"text": ["Too long"]}),
        (
            read_table,
            "remark / Tasty; dear / Kind; slow",
            {},
            {"remark": ["Tasty; dear", "Kind; slow"]},
        ),
    ],
)
def test_unambiguous_input_needs_no_answer(reader, text, options, expected):
    assert summarise(reader(open_text(text), **options)) == expected


@pytest.mark.parametrize(
    ("reader", "text", "options", "expected"),
    [
        (
            read_baskets,
            "student,course / 1,101 / 1,102 / 2,101",
            {"user": "student", "item": "course"},
            {"1": ["101", "102"], "2": ["101"]},
        ),
        (
            read_baskets,
            "playlist,track / 1,7 / 1,8 / 2,7",
            {"user": "playlist", "item": "track"},
            {"1": ["7", "8"], "2": ["7"]},
        ),
        (
            read_baskets,
            "ticket,tea,jam / 1,1,1 / 2,0,1 / 3,1,0",
            {"ignore": ["ticket"]},
            {"2": ["tea", "jam"], "3": ["jam"], "4": ["tea"]},
        ),
        (
            read_ratings,
            "Name,Year,Letterboxd URI,Rating / Mother,2009,x/a,4 / Mother,2009,x/b,2",
            {"item": "Letterboxd URI"},
            {"You": ["x/a", "x/b"]},
        ),
        (
            read_ratings,
            "lfd,Spieler,Spiel,Punkte / 1,50,Go,6 / 2,50,Uno,9 / 3,51,Go,9",
            {"user": "Spieler", "item": "Spiel", "rating": "Punkte"},
            {"50": ["Go", "Uno"], "51": ["Go"]},
        ),
        (
            read_baskets,
            "recipe,ingredient / 1,102 / 1,103 / 2,102",
            {"user": "recipe", "item": "ingredient"},
            {"1": ["102", "103"], "2": ["102"]},
        ),
        (
            read_corpus,
            "0,17,It broke in a week / 4,18,It is a joy to use / 0,19,It came late again"
            " / 4,20,It does the job well",
            {"columns": ["column 1", "column 2", "text"]},
            {
                "text": [
                    "It broke in a week",
                    "It is a joy to use",
                    "It came late again",
                    "It does the job well",
                ],
                "label": ["0", "4", "0", "4"],
            },
        ),
        (read_ratings, "name,Sex,Ran / Ann,1,4", {"ignore": ["Sex"]}, {"Ann": ["Ran"]}),
        (read_ratings, "name,Seat,Ran / Ann,2,4", {"ignore": ["Seat"]}, {"Ann": ["Ran"]}),
        (
            read_ratings,
            "name,Ran,Up,Average / Ann,2,4,1",
            {"keep": ["Average"]},
            {"Ann": ["Ran", "Up", "Average"]},
        ),
        (
            read_baskets,
            "person,tea,spend / Ada,1,3.50 / Bo,0,2.10",
            {"ignore": ["spend"]},
            {"Ada": ["tea"], "Bo": []},
        ),
        (
            read_baskets,
            "slip,tea,jam / 3,1,1 / 9,0,1 / 5,1,0",
            {"ignore": ["slip"]},
            {"2": ["tea", "jam"], "3": ["jam"], "4": ["tea"]},
        ),
        (
            read_ratings,
            "taster,wine,points / A,201,88 / B,202,91",
            {"user": "taster", "item": "wine", "rating": "points"},
            {"A": ["201"], "B": ["202"]},
        ),
        (
            read_table,
            "Guest remark / Tasty;dear / Kind;slow",
            {"delimiter": ""},
            {"Guest remark": ["Tasty;dear", "Kind;slow"]},
        ),
        (
            read_ratings,
            "Who,Show,Mark / a,1,5 / a,2,3 / b,1,4",
            {"user": "Who", "item": "Show", "rating": "Mark"},
            {"a": ["1", "2"], "b": ["1"]},
        ),
        (
            read_table,
            "name,, / Ada,3,4 / Bo,5,6",
            {"header_row": 1},
            {"name": ["Ada", "Bo"], "(column 2)": [3, 5], "(column 3)": [4, 6]},
        ),
        (
            read_table,
            "verdict / Tasty; dear / Kind; slow",
            {"delimiter": ""},
            {"verdict": ["Tasty; dear", "Kind; slow"]},
        ),
        (
            read_corpus,
            "It broke in a week,0 / It was torn,0",
            {"columns": ["text", "label"]},
            {"text": ["It broke in a week", "It was torn"], "label": ["0", "0"]},
        ),
        (
            read_table,
            "Report,2026,, / a,b,c,d / x,y,z,w",
            {"header_row": 2},
            {"a": ["x"], "b": ["y"], "c": ["z"], "d": ["w"]},
        ),
        (
            read_ratings,
            "code,Ran,Up / 7,4,1 / 8,5,1",
            {"user": "code"},
            {"7": ["Ran", "Up"], "8": ["Ran", "Up"]},
        ),
        (
            read_ratings,
            "user_id,cheese_id,funk / 1,7,4 / 1,8,5 / 2,7,3",
            {"user": "user_id", "item": "cheese_id", "rating": "funk"},
            {"1": ["7", "8"], "2": ["7"]},
        ),
        (
            read_table,
            'id,text / 1,"Fine, thanks" / 2,"Great phone / 3,screen is 6" / 4,slow',
            {"quoted": "inline"},
            {"id": [1, 2, 3, 4], "text": ["Fine, thanks", '"Great phone', 'screen is 6"', "slow"]},
        ),
        (
            read_table,
            'id,text / 1,"Great phone / 2,"Fine, thanks" / 3,screen is 6"',
            {"quoted": "inline"},
            {"id": [1, 2, 3], "text": ['"Great phone', "Fine, thanks", 'screen is 6"']},
        ),
        (
            read_table,
            'id,text / 1,"Great phone / 2,bad battery / 3,screen is 6" / 4,slow',
            {"quoted": False},
            {"id": [1, 2, 3, 4], "text": ['"Great phone', "bad battery", 'screen is 6"', "slow"]},
        ),
        (
            read_corpus,
            'label\ttext / a\t"x\t1 / y\t2" / b\tslow',
            {"quoted": True},
            {"text": ["x\t1\ny\t2", "slow"], "label": ["a", "b"]},
        ),
        (
            read_table,
            "city;people / Bonn;327.913 / Arnis;284",
            {"decimal": ","},
            {"city": ["Bonn", "Arnis"], "people": [327913, 284]},
        ),
    ],
)
def test_question_offers_option_that_gives_right_result(reader, text, options, expected):
    with pytest.raises(FileProblem) as raised:
        reader(open_text(text))
    assert options in [candidate.options for candidate in raised.value.candidates]
    assert all(candidate.preview for candidate in raised.value.candidates)
    assert summarise(reader(open_text(text), **options)) == expected


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("name,town / Ada,Ely / Bo,Rye,UK / Cy,Ayr,UK", {3: "Bo,Rye,UK", 4: "Cy,Ayr,UK"}),
        ('name,town / Ada,"Ely, / Cambs" / Bo,Rye,UK', {4: "Bo,Rye,UK"}),
        ('name,town / Ada,Ely / Bo,"Rye', {3: 'Bo,"Rye'}),
    ],
)
def test_unparsable_lines_can_be_replaced_or_dropped(text, lines):
    with pytest.raises(FileProblem) as raised:
        read_cells(open_text(text))
    assert raised.value.lines == lines
    dropped = read_cells(open_text(text), replace_lines=dict.fromkeys(lines, ""))
    assert dropped["name"].to_dict() == {2: "Ada"}
    replaced = read_cells(open_text(text), replace_lines=dict.fromkeys(lines, "Di,Ayr"))
    assert replaced.loc[3].tolist() == ["Di", "Ayr"]


def test_qualtrics_import_ids_decide_which_columns_are_questions():
    columns = {
        "ResponseId": ("Response ID", "_recordId", "R_1"),
        "Q_RelevantIDFraudScore": ("Fraud", "Q_RelevantIDFraudScore", "0"),
        "Location_rating": ("Location", "QID1", "4"),
        "Block1_DO_Q1": ("Display order", "BL_1_DO", "1"),
    }
    table = pd.DataFrame(columns)
    table.loc[1] = [json.dumps({"ImportId": name}) for name in table.loc[1]]
    with pytest.warns(FileNote) as notes:
        ratings = read_ratings(io.StringIO(table.to_csv(index=False)))
    assert ratings.to_dict() == {"R_1": {"Location_rating": 4}}
    assert notes[-1].message.column_names == ["Q_RelevantIDFraudScore", "Block1_DO_Q1"]


def test_strict_workbook_is_refused_by_name():
    pd.DataFrame({"a": [1]}).to_excel(original := io.BytesIO())
    with zipfile.ZipFile(original) as source, zipfile.ZipFile(strict := io.BytesIO(), "w") as copy:
        for name in source.namelist():
            namespace = b"http://schemas.openxmlformats.org/spreadsheetml/2006/main"
            content = source.read(name).replace(
                namespace, b"http://purl.oclc.org/ooxml/spreadsheetml/main"
            )
            copy.writestr(name, content)
    with pytest.raises(FileProblem, match="Strict"):
        read_table(io.BytesIO(strict.getvalue()))


def test_read_baskets_counts_quantities_and_repeats():
    text = "customer,product,quantity / p,tea,2 / p,tea,3 / p,jam, / q,tea,-1 / q,jam,1"
    counted = read_baskets(open_text(text), counts=True)
    assert counted.implicit
    assert counted.to_dict() == {"p": {"tea": 5, "jam": 1}, "q": {"jam": 1}}
    assert read_baskets(open_text(text)).to_dict()["p"] == {"tea": 1, "jam": 1}


def test_read_baskets_reads_padded_frame():
    padded = pd.DataFrame([["tea", "jam"], ["tea", np.nan]])
    assert summarise(read_baskets(padded)) == TWO_BASKETS
    assert (
        summarise(read_baskets(padded.set_axis(["a", "b"], axis=1), layout="lines")) == TWO_BASKETS
    )


def to_parquet(columns):
    return io.BytesIO(pd.DataFrame(columns).to_parquet())


@pytest.mark.parametrize("convert", [pl.DataFrame, pl.LazyFrame, pa.table, to_parquet])
def test_other_frames_give_what_pandas_gives(convert):
    columns = {
        "user": [1, 1, 2],
        "item": ["007", "b", "b"],
        "rating": [4.0, 2.5, 1.0],
        "text": ["x", "y", "z"],
        "label": ["p", "q", "p"],
    }
    for reader in (read_ratings, read_baskets, read_corpus, read_table, read_cells):
        assert reader(convert(columns)).to_dict() == reader(pd.DataFrame(columns)).to_dict()


def test_parquet_without_pyarrow_names_it(monkeypatch):
    source = to_parquet({"a": [1]})
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(FileProblem, match="pyarrow"):
        read_table(source)
