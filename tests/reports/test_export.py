import subprocess
import sys
from html.parser import HTMLParser

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from polyarm.errors import FileError, InputError
from polyarm.reports.comparison.export import TABLES, check_target, save
from polyarm.reports.comparison.summary import verdict
from polyarm.reports.saving import without_formulas


class Page(HTMLParser):
    def __init__(self, findings, folder):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        save(findings, path := folder / "report.html")
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.addresses += [value for name, value in attrs if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_whole_and_offline(testbed, tmp_path):
    page = Page(testbed, tmp_path)
    assert page.tags.count("svg") == page.tags.count("figcaption") == 6
    assert verdict(testbed) in page.text
    assert testbed.notes[0] in page.text
    assert page.addresses == ["data:,"]
    assert "url(" not in page.text


def test_names_stay_text_in_the_report(awkward, tmp_path):
    page = Page(awkward, tmp_path)
    assert not {"script", "img", "b", "i"} & set(page.tags)
    assert "</script><script>alert(1)</script>" in page.text
    assert "<i>note</i>" in page.text


@pytest.mark.parametrize(
    ("name", "start"), [("a.PNG", b"\x89PNG"), ("a.svg", b"<svg"), ("a.Pdf", b"%PDF")]
)
def test_the_suffix_picks_the_picture(awkward, tmp_path, name, start):
    save(awkward, tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(("name", "read"), [("a.csv", pl.read_csv), ("a.parquet", pl.read_parquet)])
def test_tables_read_back(testbed, tmp_path, table, name, read):
    save(testbed, tmp_path / name, table)
    assert_frame_equal(read(tmp_path / name), getattr(testbed, table), check_dtypes=False)


def test_csv_holds_no_formula(awkward, tmp_path):
    save(awkward, tmp_path / "a.csv", "pulls")
    assert {"'=1+1", "'@at", "'+1"} < set(pl.read_csv(tmp_path / "a.csv")["arm"])


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical, pl.Enum(["-a", " =b", "c=d"])])
def test_only_text_that_starts_a_formula_is_marked(kind):
    table = pl.DataFrame({"name": pl.Series(["-a", " =b", "c=d", None], dtype=kind), "value": -1.5})
    marked = without_formulas(table)
    assert marked["name"].to_list() == ["'-a", "' =b", "c=d", None]
    assert marked["value"].equals(table["value"])


@pytest.mark.parametrize(
    ("name", "table", "error", "message"),
    [
        ("a.htm", "summary", InputError, "Did you mean '.html'"),
        ("a", "summary", InputError, "Choose from '.html'"),
        ("a.csv", "curve", InputError, "Did you mean 'curves'"),
        ("missing/a.csv", "summary", FileError, "there is no folder"),
        ("folder.csv", "summary", FileError, "it is a folder"),
    ],
)
def test_a_bad_target_is_refused(tmp_path, name, table, error, message):
    (tmp_path / "folder.csv").mkdir()
    with pytest.raises(error, match=message):
        check_target(tmp_path / name, table)


def test_tables_do_not_import_altair(tmp_path, pytestconfig):
    script = """
import sys
from polyarm.reports.comparison import export, summary
from tests.reports.examples import compare
export.save(findings := compare(steps=2), sys.argv[1])
str(summary.view(findings)), summary.view(findings).html()
assert "altair" not in sys.modules
"""
    command = [sys.executable, "-c", script, tmp_path / "a.csv"]
    subprocess.run(command, cwd=pytestconfig.rootpath, check=True)
