"""A file as people save it gives the clean file's result, or a message with the cause."""

import os
from threading import Thread

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from polyarm.errors import FileError, LimitError, PolyarmError, TableError
from polyarm.tables import limits, read_counts, read_table, read_trials, read_wide

CLEAN = "arm,views,clicks\nA,1200,30\nB,900,45\n"
ROWS = [("", "A", 1200, 30), ("", "B", 900, 45)]
COLUMNS = {"arm": ["A", "B"], "views": [1200, 900], "clicks": [30, 45]}
SHEET = [["arm", "views", "clicks"], ["A", 1200, 30], ["B", 900, 45]]


def counts(source, **options):
    return read_counts(source, arm="arm", trials="views", successes="clicks", **options)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", ", ", " ; ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",\n", "\n,,\n", "\n  \n")),
        CLEAN.rstrip(),
        "sep=:\n" + CLEAN.replace(",", ":"),
        "\ufeff" + CLEAN,
        CLEAN.replace("arm", "\x1b[1marm\x1b[0m").replace("45", "\x1b[01;31m\x1b[K45\x1b[m\x1b[K"),
        CLEAN.replace("arm,views,clicks", " ARM ,Views,CLICKS "),
        "Spring test; week 3\nExported,2024-05-01\n\n" + CLEAN,
        'The 27" test\n' + CLEAN,
        "x^2 test\n" + CLEAN,  # begins like a zlib stream
        CLEAN + "Source: the ad server\n",
        CLEAN + "\nNote: counts exclude bots, staff, tests, and so on\nBy,Ann\n",
        "arm,views,clicks\nA,1200,30\narm,views,clicks\nB,900,45\n",
        ",arm,,views,clicks\n,A,,1200,30\n,B,,900,45\n",
        "arm,views,clicks\nA,1200,30,\nB,900,45,,,,\n",
        '"arm", "views", "clicks"\n"A" , "1,200", "30"\n"B", "900", "45"\n',
        'arm,text,views,clicks\nA,"one, ""two""\nthree",1200,30\nB,,900,45\n',
        'arm,text,views,clicks\nA,27" screen,1200,30\nB,32" screen,900,45\n',
        "arm;views;clicks\nA;1.200;30\nB;900;45\n",
        "arm,views,clicks,x,x\nA,1200,30,1,2\nB,900,45,3,4\n",
        '{"arm":"A","views":1200,"clicks":30}\n\n{"clicks":"45","arm":"B","views":900.0}\n',
    ],
)
def test_saved_forms_give_the_clean_result(write, text):
    assert counts(write(text)).frame.rows() == ROWS


@pytest.mark.parametrize(
    ("encoding", "arm"),
    [
        *((name, "Größe 枫") for name in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
        ("utf-16-le", "A"),
        ("utf-8", "Sivo 👩‍🎨 ✅"),
        ("utf-8", "Muë Rôtî-Nuçväfô"),
        ("cp1252", "Größe ändern für Käufer"),
        ("cp1251", "Новый заголовок для главной страницы"),
    ],
)
def test_encodings(write, encoding, arm):
    result = counts(write(CLEAN.replace("A", arm), encoding=encoding))
    assert result.frame["arm"].to_list() == [arm, "B"]
    assert bool(result.notes) == encoding.startswith("cp")


def test_a_long_files_code_page_is_told_by_its_few_accents(write):
    arm = "Новый заголовок для главной страницы"
    path = write("arm,won\n" + f"{'A' * 1000},1\n" * 1100 + f"{arm},0\n" * 2, encoding="cp1251")
    assert read_trials(path, arm="arm", reward="won").frame["arm"][-1] == arm


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "t.csv is empty"),
        ("\n ,\n", "is empty|no column"),
        ("arm,views,clicks\n\n", "a header but no rows"),
        (CLEAN.replace("clicks", "click"), "no column 'clicks'. Did you mean 'click'"),
        ("arm,views,clicks,clicks\nA,9,1,2\n", "columns 3 and 4 are both called 'clicks'"),
        (CLEAN.replace("1200", "1,200"), "row 2: has more fields"),
        (CLEAN.replace("B", '"B'), "row 3: a cell opens with a quote"),
        ('arm,views,clicks,x\nA,9,1,"a\nB,9,2,b\nC,9,3,"c\n', "row 2: a cell opens with a quote"),
        ('arm,views,clicks,x\nA,9,1,"a\nB,9,2,b\n', "row 2: a cell opens with a quote"),
        ("Title\n\narm,views,clicks\n\nA,many,3\n", "row 5, column 'views': 'many' is not a"),
        ('{"arm":"A","views":9,"clicks":1}\n\n{"arm":"B","views":"x"}\n', "row 3, column 'views'"),
        ('{"arm":"A","views":9,"clicks":1}\n{"arm":"B",}\n', "row 2: not valid JSON"),
        ('[{"arm":"A","views":9,"clicks":1}]', "row 1: not a JSON object"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"PAR1\x15 cut short", "damaged"),
        (b"\x1f\x8b\x08\x00" + bytes(range(256)), "not text"),
    ],
)
def test_refusals_name_the_cause(write, text, message):
    with pytest.raises(TableError, match=message):
        counts(write(text))


def test_frames_and_parquet(tmp_path):
    frame = pl.DataFrame(COLUMNS).with_columns(pl.col("arm").cast(pl.Categorical))
    frame.write_parquet(tmp_path / "t[1]*.data")
    pandas = pd.DataFrame(COLUMNS)
    for source in (frame, pandas, pandas.convert_dtypes(), pandas.set_index("arm")):
        assert (counts(source).name, counts(source).frame.rows()) == ("data frame", ROWS)
    assert counts(tmp_path / "t[1]*.data").frame.rows() == ROWS


def test_pandas_missing_values_and_float_labels():
    frame = pd.DataFrame({"arm": [1.0, 2.0, 2.0, None], "y": [0.5, 0.0, None, None]})
    assert read_trials(frame, arm="arm", reward="y").frame.rows() == [("", "1", 0.5), ("", "2", 0)]


@pytest.mark.parametrize("column", ["arm", "views"])
def test_nested_columns_are_refused(column):
    with pytest.raises(TableError, match=f"column '{column}': holds List"):
        counts(pl.DataFrame(COLUMNS | {column: [[1], [2]]}))


def test_workbook_table_on_a_later_sheet(workbook):
    path = workbook(About=[["Read me", "first"]], Empty=[], Data=[[], ["Title"], [], *SHEET])
    assert counts(path).frame.rows() == ROWS
    assert read_table(path, ["arm"]).rows.to_list() == [5, 6]


def test_two_sheets_that_fit(workbook):
    path = workbook(May=SHEET[:2], June=SHEET)
    with pytest.raises(TableError, match=r"'May' and 'June'.*--sheet"):
        counts(path)
    with pytest.raises(TableError, match="Did you mean 'June'"):
        counts(path, sheet="Jun")
    assert counts(path, sheet="june").frame.rows() == ROWS


def test_workbook_cells_keep_their_values(workbook):
    rows = [["arm", "y", "z"], ["007", 1.234, 1e-12], [7, 2, 0.1234567890123]]
    table = read_table(workbook(Data=rows), ["arm", "y", "z"])
    assert table.text("arm").to_list() == ["007", "7"]
    assert table.numbers("y").to_list() == [1.234, 2]
    assert table.numbers("z").to_list() == [1e-12, 0.1234567890123]


def test_a_workbooks_error_cells_read_as_in_its_csv(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet()
        for row, cells in enumerate([["arm", "y", "z"], ["A", 0, 1], ["B", 1], ["A", None, 0]], 2):
            sheet.write_row(row, 1, cells)
        sheet.write_formula("C6", "=1/0", None, "#DIV/0!")
        sheet.write_formula("D5", "=NA()", None, "#N/A")
    with pytest.raises(TableError, match="row 6, column 'y': '#DIV/0!' is not a number"):
        read_trials(path, arm="arm", reward="y", blank="zero")
    assert read_table(path, ["z"]).numbers("z").to_list() == [1, None, 0]


def test_a_sheets_size_is_that_of_its_values(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        near, far = book.add_worksheet("Near"), book.add_worksheet("Far")
        for row, cells in enumerate(SHEET):
            near.write_row(row, 0, cells)
        near.write_blank("XFD9999", None, book.add_format({"bold": True}))
        far.write_row(9998, 16382, [1, 2])
    assert counts(path, sheet="Near").frame.rows() == ROWS
    with pytest.raises(LimitError, match="163,823,616 cells"):
        counts(path, sheet="Far")


def test_paths_that_are_not_files(tmp_path):
    with pytest.raises(FileError, match="No such file"):
        counts(tmp_path / "*.csv")
    with pytest.raises(FileError, match="a folder"):
        counts(tmp_path)
    with pytest.raises(FileError, match="an address"):
        counts("file://" + str(tmp_path))


@pytest.mark.parametrize("limit", ["FILE_BYTES", "COLUMNS", "WORKBOOK_BYTES", "SHEET_CELLS"])
def test_limits(workbook, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(LimitError, match="the limit is 2"):
        counts(workbook(Data=SHEET))


@pytest.mark.parametrize("writer", ["write_csv", "write_ndjson", "write_parquet"])
def test_too_many_cells(tmp_path, monkeypatch, writer):
    getattr(pl.DataFrame(COLUMNS), writer)(tmp_path / "t")
    monkeypatch.setattr(limits, "CELLS", 5)
    with pytest.raises(LimitError, match="cells, and the limit is 5"):
        counts(tmp_path / "t")


@pytest.mark.skipif(os.name != "posix", reason="it makes a named pipe")
def test_a_pipe_is_read_up_to_the_limit(tmp_path, monkeypatch):
    def piped():
        Thread(target=path.write_text, args=[CLEAN], daemon=True).start()
        return counts(path)

    os.mkfifo(path := tmp_path / "pipe")
    assert piped().frame.rows() == ROWS
    monkeypatch.setattr(limits, "FILE_BYTES", 5)
    with pytest.raises(LimitError, match="the limit is 5"):
        piped()


def test_a_long_column_has_its_accents_joined_and_its_total_found():
    arms = ["e\u0301", "\xe9", "B"] * 40_000
    frame = pl.DataFrame({"arm": ["Total", *arms], "y": [len(arms)] + [1] * len(arms)})
    read = read_trials(frame, arm="arm", reward="y").frame["arm"]
    assert read.to_list() == ["\xe9", "\xe9", "B"] * 40_000


def test_every_column(write):
    table = read_table(write("age,,class,\n3,x,NA,\nNA,z,b,\n"), ["Class"], every_column=True)
    assert table.columns == ["age", "unnamed 2", "class"]
    assert [table.holds_numbers(name) for name in table.columns] == [True, False, False]
    assert table.numbers("age").to_list() == [3, None]
    assert table.text("class").to_list() == ["NA", "b"]


PIECES = [*'AB,,,,;\n\n\n" 01', "1,5", "1.000", "Total", "NA", "%", "yes", "-1", "views", "1e999"]


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_is_read_or_refused_on_purpose(write, body):
    path = write("arm,views,clicks\n" + body)
    for read in (counts, read_wide, lambda path: read_trials(path, arm="arm", reward="views")):
        try:
            frame = read(path).frame
        except PolyarmError:
            continue
        assert len(frame)
        assert frame.equals(frame.drop_nulls())
