"""`TableFormat.read`, which gives other components the columns of a file."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogloop import InputError
from cogloop_basics import TableFormat

EXPORT = """Subject,html,RT,key,ok,keys,word
007,"<p class=""a"">one,
two</p>",512.5,1,true,"90,76",NA
007,"{""a"": [1, 2]}",,,,"90,76",
8,,1e3,2,false,"90,76",null
"""


@pytest.fixture
def read(tmp_path):
    def read(content, *columns, keys=None, **kinds):
        (tmp_path / "t.csv").write_text(content, encoding="utf-8")
        return TableFormat(**keys or {}).read(tmp_path / "t.csv", columns, **kinds)

    return read


def cells(column):
    return [None if pd.isna(cell) else cell for cell in column]


def test_only_the_named_columns_come_back_each_as_what_it_holds(read):
    frame = read(EXPORT, "subject", "key", "ok", "keys", "word", numbers=["rt"])
    assert frame.index.tolist() == [2, 4, 5]
    assert {name: cells(column) for name, column in frame.items()} == {
        "subject": ["007", "007", "8"],
        "key": [1, None, 2],
        "ok": [True, None, False],
        "keys": ["90,76"] * 3,
        "word": ["NA", None, "null"],
        "rt": [512.5, None, 1000],
    }
    assert cells(read(EXPORT, text=["key"])["key"]) == ["1", None, "2"]


def test_a_bad_or_blank_cell_is_named_by_line_and_column(read):
    with pytest.raises(InputError, match=r"t\.csv: line 5 has 'slow' under 'RT', where a number"):
        read(EXPORT.replace("1e3", "slow"), numbers=["rt"])
    with pytest.raises(InputError, match="line 4 has nothing under 'key'"):
        read(EXPORT, "key", required=["key"])


def test_a_row_that_is_blank_in_the_named_columns_is_kept_and_an_empty_one_is_not(read):
    frame = read("a,b,c\n1,2,x\n,,y\n,,\n3,4,z\n", numbers=["a", "b"])
    assert (frame.index.tolist(), cells(frame["a"])) == ([2, 3, 5], [1, None, 3])


def test_rows_are_chosen_before_their_cells_are_judged(read):
    text = "phase,use,rt\nintro,1,none\ntest,1,5\ntest,0,6\nTest 2,1,7\n"
    keys = {"rows": {"USE": 1}, "without_rows": {"phase": "intro"}}
    assert read(text, numbers=["rt"], keys=keys)["rt"].to_dict() == {3: 5, 5: 7}
    with pytest.raises(InputError, match="rows: unknown phase 'tset'; did you mean 'test'"):
        read(text, "rt", keys={"rows": {"phase": "tset"}})


def test_an_answer_that_recurs_is_not_taken_for_a_summary(read):
    assert len(read("key,rating\n" + "y,3\nn,5\n" * 10 + "n,4\n", "key", numbers=["rating"])) == 21


def test_decimal_commas_in_a_column_that_need_not_be_numbers(read):
    assert read("a;b\n0,5;x\n2;y\n", "a")["a"].tolist() == [0.5, 2]


numerals = st.floats(-1e9, 1e9).map(repr) | st.sampled_from(["", "NA", "TRUE", "no", " 7 ", "+1"])


@given(st.lists(st.tuples(st.sampled_from(["a", '"b, c"', "07"]), numerals, numerals), min_size=1))
def test_an_empty_row_changes_nothing_but_the_lines(tmp_path_factory, rows):
    """It takes the file off pandas' parser, so the two ways of reading must agree."""
    path, frames = tmp_path_factory.mktemp("t") / "t.csv", []
    for between in ("\n", "\n,,\n"):
        path.write_text("k,x,y\n" + between.join(map(",".join, rows)) + between)
        frames.append(TableFormat().read(path, ["k"], numbers=["x", "y"]).reset_index(drop=True))
    pd.testing.assert_frame_equal(*frames, check_exact=True)


@pytest.mark.parametrize(
    ("name", "columns", "numbers"),
    [
        ("jspsych_export", ["key_press", "stimulus", "category", "abresp"], ["rt"]),
        ("dome2023", ["participant", "item", "response"], ["rt_ms"]),
        ("lewandowsky2011", ["participant", "response", "dim1"], ["x1", "rt_s"]),
    ],
)
def test_peoples_trials_read_as_in_pandas(real_data, name, columns, numbers):
    path = real_data("trials") / f"{name}.csv"
    frame, expected = TableFormat().read(path, columns, numbers=numbers), pd.read_csv(path)
    for column in columns:
        assert cells(frame[column]) == cells(expected[column])
    np.testing.assert_array_equal(frame[numbers], expected[numbers])
