"""Text and sheets become records."""

import datetime

import numpy as np
import pytest

from popsim import ScenarioError
from popsim.files.sheets import TableKeys
from popsim.files.tables import read_records
from tests.files.test_game_files import workbook


@pytest.mark.parametrize(
    ("text", "passed_over"),
    [
        ("well,hours,size\nB2,0,1.5\nB2,4,", "nothing"),
        (
            "Assay 3;;\n\nwell;hours;size\nB2;0;1,5\n;;\nB2;4;NA\nSource: us",
            "row 1 ('Assay 3'), row 7 ('Source: us')",
        ),
        ("well,hours,size\n-,(h),[mm]\nB2,0,1.5\nB2,4,", "row 2 ('- (h) [mm]')"),
        ("Assay, May, 2026\nwell,hours,size\nB2,0,1.5\nB2,4,", "row 1 ('Assay May 2026')"),
        ("Version\t3\nwell\thours\tsize\nB2\t0\t1.5\nB2\t4", "row 1 ('Version 3')"),
        ("well,hours,size\nB2,0,1.5\nwell,hours,size\nB2,4,", "row 3 ('well hours size')"),
        ("well,hours,size\nB2,0,1.5\nB2,4,\nNotes,,", "row 4 ('Notes')"),
        (",well,hours,size\n0,B2,0,1.5\n1,B2,4,", "column 1"),
        ("well hours size\n1 B2 0 1.5\n2 B2 4 NA", "column 1"),
    ],
)
def test_records(tmp_path, text, passed_over):
    (tmp_path / "a.csv").write_text(text)
    frame, source = read_records(tmp_path / "a.csv")
    expected = {"well": ["B2", "B2"], "hours": [0, 4], "size": [1.5, np.nan]}
    np.testing.assert_equal(frame.to_dict("list"), expected)
    assert source.endswith(f"passed over {passed_over}")


@pytest.mark.parametrize("date", ["2024-01-26", "26.01.2024", "1/26/2024", "2024-01-26 12:30"])
@pytest.mark.parametrize("separator", ",;\t")
def test_dates_stay_text_in_a_table_without_numbers(tmp_path, date, separator):
    text = f"Session 3\n\nday,choice\n{date},rock\n{date},paper\n"
    (tmp_path / "a.xls").write_text(text.replace(",", separator))
    frame = read_records(tmp_path / "a.xls").frame
    assert frame.to_dict("list") == {"day": [date, date], "choice": ["rock", "paper"]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "who,period\nAnn,NA\nBo,2\nCy,NA",
            {"who": ["Ann", "Bo", "Cy"], "period": [np.nan, 2, np.nan]},
        ),
        ("Survey, 2026\nwho,choice\nAnn,r\n\nBo,p", {"who": ["Ann", "Bo"], "choice": ["r", "p"]}),
        ("Version;3\nday;n\n0;5\n1;7", {"day": [0, 1], "n": [5, 7]}),
        ("day,1,2\n0,5,6\n1, 7, 8", {"day": [0, 1], "1": [5, 7], "2": [6, 8]}),
    ],
)
def test_no_record_is_taken_for_a_title_or_a_note(tmp_path, text, expected):
    (tmp_path / "a.csv").write_text(text)
    np.testing.assert_equal(read_records(tmp_path / "a.csv").frame.to_dict("list"), expected)


def test_the_dates_of_a_workbook_are_iso_text(tmp_path):
    rows = [["day", "n"], [datetime.date(2024, 1, 26), 1], [datetime.datetime(2024, 1, 27, 6), 2]]
    frame = read_records(workbook(tmp_path / "a.xlsx", Counts=rows)).frame
    assert frame.to_dict("list") == {"day": ["2024-01-26", "2024-01-27T06:00:00"], "n": [1, 2]}


def test_records_in_a_workbook(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Old=[["t", "x"], [0, 1]], New=[["t", "x"], [0, 2]])
    assert read_records(path, TableKeys(sheet="New")).frame["x"].tolist() == [2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t,x\n0,1\n1,2\n2,3x", "row 4, column 2 .* is no value"),
        ("t;x\n0;1,250", "could be 1250 .* Set decimal"),
        ("0,1\n1,2", "row 1 should name the columns"),
        ("B2,0,1\nB2,1,2", "row 1 should name the columns"),
        ("", "it is empty"),
        ("t,t\n0,1", "two columns"),
        ("t,x\n0,1\n1,2\n2,3,4", "row 4, column 3 .* has no heading"),
    ],
)
def test_unclear_records_are_refused(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(ScenarioError, match=message):
        read_records(tmp_path / "a.csv")
