import pytest

import examlens as el
from examlens.ticks import refuse_ticks

KEY = {"P1": "yes", "P2": "no", "P3": "yes"}
WRITTEN_OUT = ["yes,no,yes", "no,no,yes", "yes,yes,no"] * 3


def read(rows):
    lines = ["student,P1,P2,P3", *(f"s{i},{row}" for i, row in enumerate(rows))]
    return el.read(el.Source("sheet.csv", "\n".join(lines).encode()), key=KEY)


@pytest.mark.parametrize("rows", [["x,,x"], ["1,0,1"], ["yes,,yes"] * 4])
def test_ticks_are_refused_at_their_first_row(rows):
    with pytest.raises(el.InputError, match="student s9: the key has yes and no"):
        refuse_ticks(read(WRITTEN_OUT + rows))


def test_a_student_who_gave_up_is_no_sheet_of_ticks():
    exam = read([*WRITTEN_OUT, "yes,,", "no,,yes"])
    refuse_ticks(exam)
    assert exam.totals.tolist()[-2:] == [1, 1]
