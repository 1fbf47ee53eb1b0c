import io
import re
import zipfile
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

import examlens as el
from examlens.report.workbook import workbook
from examlens.results import Result


@dataclass(frozen=True, eq=False, repr=False)
class Given(Result):
    named: dict
    title: str = "Midterm"

    def summary(self):
        return {
            "title": self.title,
            "students": 3,
            "converged": True,
            "notes": ["One.", "Two."],
            "fit": {"rmse": 0.5},
        }

    def tables(self):
        return self.named


def sheets(data):
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    return {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in book.sheet_names
    }


def part(data, name):
    return zipfile.ZipFile(io.BytesIO(data)).read(name).decode()


def test_contents_summary_and_tables():
    table = pd.DataFrame(
        {"base_rate": [1 / 3, np.nan, np.inf], "supported": [True, False, None]},
        pd.Index(["007", "1e3", "1/2"], name="student"),
    )
    found = sheets(workbook(Given({"who_holds": table, "empty": table[:0]})))
    assert list(found) == ["Contents", "Summary", "Who holds"]
    assert found["Contents"][0][0] == "Midterm"
    assert found["Contents"][-1] == ["Who holds", 3, "Student, Base rate and Supported"]
    assert found["Summary"][1:] == [
        ["Title", "Midterm"],
        ["Students", 3],
        ["Converged", "yes"],
        ["Notes", "One."],
        ["Notes", "Two."],
        ["Fit: rmse", 0.5],
    ]
    assert found["Who holds"][1:] == [
        ["007", pytest.approx(1 / 3, abs=1e-15), "yes"],
        ["1e3", "", "no"],
        ["1/2", "inf", ""],
    ]


def test_sheets_are_formatted():
    table = pd.DataFrame({"name": ["x" * 30] * 2, "half": [1.5, 2], "fine": [0.12345, 1]})
    data = workbook(Given({"t": table}))
    sheet = part(data, "xl/worksheets/sheet3.xml")
    assert 'ySplit="1"' in sheet and 'state="frozen"' in sheet
    assert '<autoFilter ref="A1:C3"' in sheet
    assert float(re.search(r'<col min="1" max="1" width="([\d.]+)"', sheet)[1]) > 30
    assert {"0.0", "0.000"} <= set(re.findall('formatCode="(.*?)"', part(data, "xl/styles.xml")))


@pytest.mark.parametrize(
    "text", ["=1+1", "{=1+1}", "@SUM(A1)", "mailto:a@b.example", "<r><t>x</t></r>", "<r>&</r>"]
)
def test_text_stays_text(text):
    table = pd.DataFrame([[text]], pd.Index([text], name="student"), pd.Index([text], name="q"))
    data = workbook(Given({"t": table}, text))
    assert sheets(data)["T"] == [["Student", text], [text, text]]
    assert sheets(data)["Contents"][0][0] == text
    assert not re.search("<f[ >]|<hyperlink", part(data, "xl/worksheets/sheet3.xml"))


@given(st.lists(st.text(max_size=40), unique=True, max_size=5))
def test_any_table_names_give_one_sheet_each(names):
    names = [*names, "summary", "History", "x" * 40, "X" * 41, "a/b", "a:b"]
    tables = {name: pd.DataFrame({"a": [1]}) for name in names}
    assert len(sheets(workbook(Given(tables)))) == len(tables) + 2


def test_equal_input_gives_equal_bytes():
    result = el.analyse_questions(el.example())
    assert workbook(result) == workbook(result)
    assert "2000-01-01" in part(workbook(result), "docProps/core.xml")


def test_a_table_too_wide_for_excel_is_refused():
    with pytest.raises(el.LimitError, match="more than a sheet"):
        workbook(Given({"wide": pd.DataFrame(np.zeros((1, 17_000)))}))
