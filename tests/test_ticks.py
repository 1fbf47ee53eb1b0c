import pytest

import examlens as el

KEY = {"P1": "yes", "P2": "no", "P3": "yes"}
WRITTEN_OUT = ["yes,no,yes", "no,no,yes", "yes,yes,no"] * 3


def read(rows):
    lines = ["student,P1,P2,P3", *(f"s{i},{row}" for i, row in enumerate(rows))]
    return el.read(el.Source("sheet.csv", "\n".join(lines).encode()), key=KEY)


@pytest.mark.parametrize("rows", [["x,,x"], ["1,0,1"], ["TRUE,false,✓"]])
def test_ticks_among_written_answers(rows):
    assert read(WRITTEN_OUT + rows).answers.iloc[-1].tolist() == ["yes", "no", "yes"]


@pytest.mark.parametrize("tick", ["x", "yes", "1"])
def test_a_sheet_of_ticks_and_gaps_equals_the_written_one(tick):
    ticked = [row.replace("yes", tick).replace("no", "") for row in WRITTEN_OUT]
    assert read([*ticked, ",,"]).scores.equals(read(WRITTEN_OUT).scores)


def test_a_student_who_gave_up_is_no_sheet_of_ticks():
    exam = read([*WRITTEN_OUT, "yes,,", "no,,yes"])
    assert exam.totals.tolist()[-2:] == [1, 1]


def test_a_cross_beside_ticks_is_not_guessed():
    with pytest.raises(el.InputError, match="row 11: x stands beside other ticks"):
        read([*WRITTEN_OUT, "✓,x,✓"])
