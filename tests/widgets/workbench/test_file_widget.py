"""Opening a file in a workbench: options, roles, questions, corrections, uploads and Reset."""

import io
import re

import pandas as pd
import pytest

from simlab.widgets import BasketsWorkbench, DocumentsWorkbench, TableWorkbench
from simlab.widgets.parts import iter_descendants
from simlab.widgets.workbench import cell_grid


def is_visible(widget):
    return widget.layout.display is None


def are_cells_visible(bench):
    return is_visible(bench.file_panel.children[1])


def list_marked_cells(grid):
    window = grid.grid.window
    return [
        (number, column)
        for number, cells in zip(window["rows"], window["cells"], strict=True)
        for column, (_, error, _) in zip(window["columns"], cells, strict=True)
        if error
    ]


def get_candidates(bench):
    """Return each candidate's button and preview, by its description."""
    return {card.children[0].description: card.children for card in bench.candidate_box.children}


def click_candidate(bench, description):
    get_candidates(bench)[description][0].click()


def create_workbook(**ratings):
    with pd.ExcelWriter(content := io.BytesIO()) as writer:
        for name, rating in ratings.items():
            pd.DataFrame({"name": ["Ada"], "Up": [rating]}).to_excel(
                writer, sheet_name=name, index=False
            )
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "name", "value", "expected"),
    [
        ("Name,a,b\nAda,-7.5,99\nBo,99,4", "unrated", "99", {"Ada": {"a": -7.5}, "Bo": {"b": 4}}),
        ("Name,a\nAda,1\nBo,99", "unrated", "None", {"Ada": {"a": 1}, "Bo": {"a": 99}}),
        ("Name,a\nAda,Good\nBo,Poor", "scale", "poor, good", {"Ada": {"a": 2}, "Bo": {"a": 1}}),
        ('Name,a\nAda,"1,234"', "decimal", ",", {"Ada": {"a": 1.234}}),
        ("Name,a\nAda,1\nAda,2", "repeats", "last", {"Ada": {"a": 2}}),
        ("Name,a\nAda,1\nBo,four\n,3\nAda,2", "leave_out", True, {"Ada": {"a": 1}, "Bo": {}}),
        ("Name,a\nAda,1\nBo,2,3\nCy,4", "leave_out", True, {"Ada": {"a": 1}, "Cy": {"a": 4}}),
        ("Ada,1,2\nBo,3,", "columns", "name, a, b", {"Ada": {"a": 1, "b": 2}, "Bo": {"a": 3}}),
        ("Имя,а\nВера,1".encode("cp1251"), "encoding", "cp1251", {"Вера": {"а": 1}}),
    ],
)
def test_problem_shows_option_that_solves_it(bench, upload, content, name, value, expected):
    upload(bench, content)
    assert is_visible(bench.options[name])
    assert not re.search(r"\w=|Errno", bench.problem)
    with pytest.raises(ValueError, match="no data"):
        _ = bench.ratings
    bench.options[name].value = value
    assert bench.ratings.to_dict() == expected


@pytest.mark.parametrize(
    ("content", "description", "expected"),
    [
        ("Name,a\nPaweł,1".encode("cp1250"), "Central European", {"Paweł": {"a": 1}}),
        ("Name,a\nSøren,1".encode("cp1252"), "Western European", {"Søren": {"a": 1}}),
        ("Name,a\nAda,1\nBo,99", 'It is a code for "not rated"', {"Ada": {"a": 1}, "Bo": {}}),
        ("Name,a\nAda,1\nBo,99", "It is a rating", {"Ada": {"a": 1}, "Bo": {"a": 99}}),
        ('Name,a\nAda,"1,234"', "Decimal mark '.'", {"Ada": {"a": 1234}}),
        ("Al,Up,4\nAl,Ran,2", "There is no header", {"Al": {"Up": 4, "Ran": 2}}),
        (
            "Name,a,b,Shoe\nAl,4,2,38\nBo,5,1,44\nCy,1,3,41",
            "Keep 'Shoe'",
            {
                "Al": {"a": 4, "b": 2, "Shoe": 38},
                "Bo": {"a": 5, "b": 1, "Shoe": 44},
                "Cy": {"a": 1, "b": 3, "Shoe": 41},
            },
        ),
        ("Name,Rating\nUp,3", "One user gave every rating", {"You": {"Up": 3}}),
        ("Name,Rating\nUp,3", "Each column is an item", {"Up": {"Rating": 3}}),
        (
            "a,b,c\nAl,Ran,4\nBo,Ran,2\nAl,Up,3",
            "'a' is the user, 'b' is the item, 'c' is the rating",
            {"Al": {"Ran": 4, "Up": 3}, "Bo": {"Ran": 2}},
        ),
    ],
)
def test_one_click_on_candidate_answers_question(bench, upload, content, description, expected):
    upload(bench, content)
    click_candidate(bench, description)
    assert bench.ratings.to_dict() == expected
    assert not get_candidates(bench)
    bench.history.undo()
    assert description in get_candidates(bench)


def test_candidate_preview_keeps_accent_in_view_and_escapes_markup(bench, upload):
    upload(bench, f"Name,a\n{'x' * 300}<b>Paweł,1".encode("cp1250"))
    assert "&lt;b&gt;Paweł" in get_candidates(bench)["Central European"][1].value


@pytest.mark.parametrize(
    ("bench_type", "content", "expected"),
    [
        (BasketsWorkbench, "txn,thing\n1,tea\n1,jam\n2,tea", "3 purchases in 2 baskets"),
        (BasketsWorkbench, "a,b\nc,d\ne,f", "2 purchases in 2 baskets"),
        (TableWorkbench, "name,,\nAda,3,4\nBo,5,7", "2 rows"),
        (DocumentsWorkbench, 'id,text\n1,"Great\n2,bad cell\n3,it is 6"\n4,slow', "4 documents"),
    ],
)
def test_every_candidate_changes_reading(upload, monkeypatch, bench_type, content, expected):
    monkeypatch.setattr(bench_type, "after_render", lambda self: None)
    bench = upload(bench_type("absent.csv"), content)
    question = bench.problem
    summaries = []
    for description in get_candidates(bench):
        click_candidate(bench, description)
        summaries.append(bench.summary)
        bench.history.undo()
    assert len(summaries) > 1 and question not in summaries
    assert sum(expected in summary for summary in summaries) == 1


def test_cells_fold_away_once_they_read_cleanly(bench, upload):
    upload(bench, "Name,Up\nAda,four\nBo,2")
    assert are_cells_visible(bench) and list_marked_cells(bench.cell_grid) == [(2, "Up")]
    bench.edit_cell(2, "Up", "4")
    assert not are_cells_visible(bench) and not any(map(is_visible, bench.options.values()))
    bench.file_toggle.value = True
    assert are_cells_visible(bench) and all(map(is_visible, bench.options.values()))
    bench.file_toggle.value = False


def test_workbench_has_one_toolbar(bench, upload):
    upload(bench, "Name,Up\nAda,4\nBo,2")
    labels = [getattr(widget, "description", "") for widget in iter_descendants(bench)]
    assert [labels.count(label) for label in ("Undo", "Reset", "Blank sheet")] == [1, 1, 1]


def test_unparsable_lines_are_edited_or_left_out(bench, upload):
    upload(bench, 'user,item,rating\n1,Tea,2\n2,Crisps, salted,1\n3,"Jam,4\n4,Nuts, mixed,2')
    grid = bench.line_grid.grid
    assert grid.window["cells"][0][0][0] == '3,"Jam,4'
    grid.actions["edit"](4, grid.columns[0], "3,Jam,4,oops")
    assert grid.rows == [3, 4, 5] and grid.window["cells"][1][0][0] == "3,Jam,4,oops"
    grid.actions["edit"](4, grid.columns[0], "3,Jam,4")
    grid.actions["edit"](3, grid.columns[0], '2,"Crisps, salted",1')
    assert grid.rows == [5] and is_visible(bench.line_grid)
    grid.actions["remove_row"](5)
    expected = {"1": {"Tea": 2}, "2": {"Crisps, salted": 1}, "3": {"Jam": 4}}
    assert bench.ratings.to_dict() == expected
    assert "Left out row(s) 5" in bench.details.value
    bench.put_back.label = "line “4,Nuts, mixed,2”"
    assert grid.rows == [5] and bench.problem


def test_line_edit_follows_its_text_in_changed_file(bench, working_directory):
    path = working_directory / "club.csv"
    path.write_text("name,Up\nAda,1,2\nBo,2\nCy,3")
    bench.set(path="club.csv")
    bench.edit_line(2, "Ada,1")
    path.write_text("name,Up\nDi,5\nAda,1,2\nBo,2")
    bench.read_again()
    assert bench.ratings.to_dict() == {"Di": {"Up": 5}, "Ada": {"Up": 1}, "Bo": {"Up": 2}}


def test_cell_edit_never_lands_on_another_row(bench, working_directory):
    path = working_directory / "club.csv"
    path.write_text("name,Up\nAda,four\nBo,2\nCy,3")
    bench.set(path="club.csv")
    bench.edit_cell(2, "Up", "4")
    bench.drop_row(4)
    assert bench.ratings.to_dict() == {"Ada": {"Up": 4}, "Bo": {"Up": 2}}
    path.write_text("name,Up\nDi,1\nBo,2\nCy,3")
    bench.read_again()
    assert bench.ratings.to_dict() == {"Di": {"Up": 1}, "Bo": {"Up": 2}}
    assert "now differs in 1 row" in bench.details.value


def test_left_out_row_can_be_put_back(bench, upload):
    upload(bench, "name,Up\nAda,1\nBo,2\nCy,3")
    for number in (2, 3, 4):
        bench.drop_row(number)
    assert "Put back" in bench.problem and is_visible(bench.put_back)
    bench.put_back.label = "row 3, left out"
    assert bench.ratings.to_dict() == {"Bo": {"Up": 2}}


def test_reset_clears_only_open_file(bench, upload):
    first_path = upload(bench, "name,Up\nAda,1\nBo,2").path
    bench.drop_row(2)
    second_path = upload(bench, "name,Up\nCy,1\nDi,2").path
    bench.drop_row(2)
    bench.tool.sheet.rate("Di", "Up", 5)
    bench.history.reset()
    assert bench.path == second_path and bench.values["tool"] == "Edit"
    assert bench.tool.sheet.ratings.to_dict() == {"Cy": {"Up": 1}, "Di": {"Up": 2}}
    bench.set(path=first_path)
    assert bench.ratings.to_dict() == {"Bo": {"Up": 2}}


def test_roles_stay_with_their_file(bench, upload):
    first_path = upload(bench, "a,b,c\nAda,Ran,4\nBo,Ran,2").path
    for column, role in {"b": "item", "a": "user", "c": "rating"}.items():
        bench.cell_grid.grid.actions["select"](column, role)
    assert bench.ratings.to_dict() == {"Ada": {"Ran": 4}, "Bo": {"Ran": 2}}
    upload(bench, "name,b,Age\nCy,3,41")
    assert bench.ratings.to_dict() == {"Cy": {"b": 3}} and "left out" in bench.details.value
    selected = bench.cell_grid.grid.window["selected"]
    assert selected == {"name": "user", "b": "rating", "Age": "ignore"}
    bench.set(path=first_path)
    assert bench.ratings.to_dict()["Bo"] == {"Ran": 2}


def test_doubtful_roles_can_be_confirmed(bench, upload):
    upload(bench, "user,item,rating,rating\nAda,Up,4,1\nBo,Up,5,2")
    assert is_visible(bench.confirm_button)
    bench.confirm_button.click()
    assert bench.ratings.to_dict() == {"Ada": {"Up": 4}, "Bo": {"Up": 5}}


def test_candidate_may_choose_value_that_dropdown_lacks(bench, upload):
    upload(bench, "\n" * 60 + "name,,\nAda,3,4\nBo,5,2")
    click_candidate(bench, "Row 61 is the header")
    assert bench.options["header_row"].value == 61 and bench.cells.index.tolist() == [62, 63]


def test_confirmation_is_not_offered_for_missing_column(bench, upload):
    upload(bench, "user,item\nAda,Up\nBo,Up")
    assert bench.problem and not is_visible(bench.confirm_button)


def test_german_export_is_read_or_answered_by_first_candidate(bench, upload):
    upload(bench, "Nutzer;Film;Bewertung\nAda;Up;4,5\nBo;Up;3")
    for description in list(get_candidates(bench))[:1]:
        click_candidate(bench, description)
    assert bench.ratings.to_dict() == {"Ada": {"Up": 4.5}, "Bo": {"Up": 3}}


def test_each_workbook_lists_its_own_sheets(bench, upload):
    first_path = upload(bench, create_workbook(March=1, April=2), "club.xlsx").path
    click_candidate(bench, "April")
    assert bench.ratings.to_dict() == {"Ada": {"Up": 2}}
    upload(bench, create_workbook(North=3, South=4), "other.xlsx")
    click_candidate(bench, "North")
    bench.set(path=first_path)
    assert [value for _, value in bench.options["sheet"].options] == ["", "March", "April"]
    bench.options["sheet"].value = "March"
    assert bench.ratings.to_dict() == {"Ada": {"Up": 1}}


def test_documents_in_ratings_bench_get_pointer(bench, upload):
    texts = [f"post,My parcel number {n} is {n} days late and nobody answers" for n in range(40)]
    upload(bench, "\n".join(["Category,Message", *texts]))
    assert bench.problem.startswith("This looks like documents") and len(bench.problem) < 400


def test_marked_cell_past_row_limit_is_brought_into_view(bench, upload, monkeypatch):
    monkeypatch.setattr(cell_grid, "MAX_ROW_COUNT", 100)
    rows = [f"p{n},Up,{'x' if n in (70, 400) else 3}" for n in range(500)]
    upload(bench, "\n".join(["user,item,rating", *rows]))
    assert list_marked_cells(bench.cell_grid) == [(72, "rating")]
    bench.cell_grid.next_button.click()
    assert list_marked_cells(bench.cell_grid)[-1] == (402, "rating")


def test_upload_never_replaces_another_or_leaves_its_directory(bench, upload):
    first_path = upload(bench, "name,Up\nAda,1", "../same.csv").path
    second_path = upload(bench, "name,Up\nAda,2", "../same.csv").path
    assert first_path != second_path and ".." not in first_path
    assert upload(bench, "name,Up\nAda,1", "../same.csv").path == first_path


def test_absent_path_names_control(bench):
    bench.set(path="nowhere.csv")
    assert "“nowhere.csv” cannot be opened" in bench.problem and "Check Path" in bench.problem
    assert bench.tool is None
