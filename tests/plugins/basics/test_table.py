import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from cogloop import InputError, Scenario
from cogloop_basics import SquaredError, Table

CLEAN = "name,class,fur,size\nyak,mammal,1,0.75\nNA,bird,0,0.5\n007,mammal,1,0.125\némeu,bird,0,1\n"
VALUES = [[1, 0.75], [0, 0.5], [1, 0.125], [0, 1]]
NAMES, CLASSES = ["yak", "NA", "007", "émeu"], ["mammal", "bird"] * 2
ROLES = {"item": "name", "labels": ["class"]}


def read(folder, content, name="t.csv", **keys):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Table(path=folder / name, **keys).items()


def assert_clean(items):
    assert items.values.tolist() == VALUES
    assert items.names.tolist() == NAMES
    assert items.labels["class"].tolist() == CLASSES
    assert [name.lower() for name in items.features] == ["fur", "size"]


SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("0.75", '"0,75"')
    .replace("0.5", '"0,5"')
    .replace("0.125", '"0,125"'),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "title": "Animals, rated in 2020, by us\nname\n\n" + CLEAN,
    "spaces round values": CLEAN.replace(",", " , "),
    "header case": CLEAN.replace("name,class,fur", "Name,CLASS,Fur"),
    "truth words": CLEAN.replace(",1,", ",TRUE,").replace(",0,", ",no,"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "row numbers from R": "".join(
        f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())
    ),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, how):
    assert_clean(read(tmp_path, SAVED[how], **ROLES))


@pytest.mark.parametrize("header", [",class", "class"])
def test_an_unnamed_first_column_names_the_items(tmp_path, header):
    assert_clean(read(tmp_path, CLEAN.replace("name,class", header), labels=["class"]))


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    rows = [
        [name, label, bool(fur), size]
        for name, label, (fur, size) in zip(NAMES, CLASSES, VALUES, strict=True)
    ]
    for row in [["Animals"], [], ["name", "class", "fur", "size"], *rows]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert_clean(Table(path=tmp_path / "t.xlsx", **ROLES).items())
    book.create_sheet("Notes").append(["by us"])
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="has the sheets Sheet, Notes"):
        Table(path=tmp_path / "t.xlsx", **ROLES).items()
    assert_clean(Table(path=tmp_path / "t.xlsx", sheet="sheet", **ROLES).items())


def test_netcdf_and_npy(tmp_path):
    coordinates = {"name": NAMES, "class": ("name", CLASSES), "trait": ["fur", "size"]}
    xr.DataArray(np.transpose(VALUES), coordinates, ("trait", "name")).to_netcdf(tmp_path / "t.nc")
    assert_clean(Table(path=tmp_path / "t.nc", **ROLES).items())
    np.save(tmp_path / "t.npy", VALUES)
    assert Table(path=tmp_path / "t.npy", ignore=["0"]).items().values.tolist() == [
        [v] for _, v in VALUES
    ]
    np.save(tmp_path / "t.npy", np.array([[{}]]))
    with pytest.raises(InputError, match="not an array of numbers"):
        Table(path=tmp_path / "t.npy").items()


def test_labels_are_numbers_only_if_no_spelling_is_lost(tmp_path):
    text = "a,b,c,d,x\n3,007,1.5,1.1,0\n10,7,2,1.10,1\n"
    labels = read(tmp_path, text, labels=list("abcd")).labels
    expected = [[3, 10], ["007", "7"], [1.5, 2.0], ["1.1", "1.10"]]
    assert [labels[name].tolist() for name in "abcd"] == expected


@pytest.mark.parametrize(
    ("text", "keys", "message", "remedy", "values"),
    [
        ("a;b\n1,250;2\n", {}, "1,250 may be a fraction", {"decimal": ","}, [[1.25, 2]]),
        ("a;b\n1.250;2\n", {}, "1.250 may be a fraction", {"decimal": ","}, [[1250, 2]]),
        ("4,5\n0,1\n", {}, "first row is all numbers", {"header": False}, [[4, 5], [0, 1]]),
        ("4,5\n0,1\n", {}, "first row is all numbers", {"header": True}, [[0, 1]]),
        ("é,b\n0,1\n".encode("cp1252"), {}, "is not utf-8", {"encoding": "cp1252"}, [[0, 1]]),
        (
            "k,b\nA,0\na,1\n",
            {"labels": ["k"]},
            "both 'A' and 'a'",
            {"label_case": "keep"},
            [[0], [1]],
        ),
        ("k,b\nA,0\n", {}, "line 2 has 'A' under 'k'.* labels or ignore", {"ignore": ["k"]}, [[0]]),
    ],
)
def test_what_is_ambiguous_is_asked_about(tmp_path, text, keys, message, remedy, values):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, **keys)
    assert read(tmp_path, text, **keys, **remedy).values.tolist() == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.5", ""), r"line 3 \(item 'NA'\) has nothing under 'size'"),
        (CLEAN.replace("0.5", "NaN"), "line 3 .* has 'NaN' under 'size'.* missing = "),
        (CLEAN.replace("0.5", "inf"), "line 3 .* has 'inf' under 'size'"),
        (CLEAN.replace("0.5", "0,5"), "line 3 has 5 cells, for 4 columns"),
        (CLEAN.replace("NA,bird", ",bird"), "line 3 has nothing under 'name'"),
        (CLEAN.replace("NA", "yak"), "more than one item is named 'yak'"),
        (CLEAN.replace("size", "fur"), "more than one feature is named 'fur'"),
        (CLEAN.replace("fur", ""), "column 3 has values but no name"),
        (CLEAN.replace(",size", ""), "line 2 has 4 cells, for 3 columns"),
        (CLEAN.replace("name", "names"), "unknown column 'name'; did you mean 'names'"),
        (CLEAN.splitlines()[0], "a header but no rows"),
        ("\n", "is empty"),
    ],
)
def test_what_is_wrong_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"t.csv: .*{message}"):
        read(tmp_path, text, **ROLES)


names = st.text("aB ,;\"'\té0=", min_size=1, max_size=6).filter(lambda text: text == text.strip())
numbers = st.floats(allow_nan=False, allow_infinity=False)


@given(st.dictionaries(names, st.tuples(numbers, numbers), min_size=1), st.sampled_from(",;\t"))
def test_whatever_pandas_writes_comes_back_exactly(tmp_path_factory, rows, separator):
    frame = pd.DataFrame.from_dict(rows, orient="index", columns=["x", "y"]).rename_axis("name")
    text = io.StringIO()
    frame.to_csv(text, sep=separator, quoting=csv.QUOTE_MINIMAL)
    items = read(tmp_path_factory.mktemp("t"), text.getvalue(), item="name", decimal=".")
    assert items.names.tolist() == list(rows)
    assert np.array_equal(items.values, frame)


LONG = """name,class,trait,share
yak,mammal,fur,1
NA,bird,size,0.5
yak,mammal,size,0.75
007,mammal,size,0.125
007,mammal,fur,1
émeu,bird,size,1
"""
LONG_ROLES = ROLES | {"features_from": "trait", "values_from": "share"}


def test_a_long_table_reads_as_the_wide_one(tmp_path):
    assert_clean(read(tmp_path, LONG, **LONG_ROLES))
    dutch = "Norms\n" + LONG.replace(",", ";").replace(".", ",").replace("trait", "Trait")
    assert_clean(read(tmp_path, dutch, **LONG_ROLES))
    pasted = LONG.replace("fur", "has fur").replace(" ", "\N{NO-BREAK SPACE}", 1)
    assert read(tmp_path, pasted, **LONG_ROLES).features.tolist() == ["has fur", "size"]
    listed = read(tmp_path, LONG, **ROLES, features_from="trait", ignore=["share", "size"])
    assert listed.values.tolist() == [[1], [0], [1], [0]]


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (LONG, ROLES, "name its columns in features_from and values_from"),
        (LONG, ROLES | {"features_from": "trait"}, "say what share is for"),
        (LONG, {"features_from": "trait"}, "item: is missing"),
        (LONG + "yak,mammal,fur,0", LONG_ROLES, "lines 2 and 8 both give 'fur' for 'yak'"),
        (LONG + "NA,fish,fur,0", LONG_ROLES, "lines 3 and 8 differ in the class of 'NA'"),
        (LONG + "NA,bird,Fur,0", LONG_ROLES, "trait has both 'fur' and 'Fur'"),
        (LONG + "NA,bird,fur,", LONG_ROLES, "line 8 .* has nothing under 'share'"),
    ],
)
def test_what_is_wrong_with_a_long_table_is_named(tmp_path, text, keys, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, **keys)


@given(
    st.lists(st.tuples(*map(st.sampled_from, ("zya", "qpr")), st.integers(-9, 9)), min_size=1),
    st.sampled_from(["sum", "mean"]),
)
def test_a_long_table_is_widened_as_pandas_would(tmp_path_factory, rows, combine):
    frame = pd.DataFrame(rows, columns=["i", "f", "v"])
    keys = {"item": "i", "features_from": "f", "values_from": "v", "combine": combine}
    items = read(tmp_path_factory.mktemp("t"), frame.to_csv(index=False), **keys)
    wide = frame.pivot_table("v", "i", "f", combine, fill_value=0)
    assert items.names.tolist() == frame["i"].unique().tolist()
    np.testing.assert_allclose(items.values, wide.loc[items.names, items.features])


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        (",c,a,b\nc,0,,\na,1,0,\nb,2,3,0\n", {}),
        (",a,b\nc,1,2\na,,3\n", {}),
        ("x,y,d\nc,a,1\nc,b,2\na,b,3\n", {"item": "x", "features_from": "y", "values_from": "d"}),
    ],
)
def test_half_a_distance_matrix_is_mirrored(tmp_path, text, keys):
    if not keys:
        with pytest.raises(InputError, match="say symmetric = true"):
            read(tmp_path, text)
    items = read(tmp_path, text, symmetric=True, **keys)
    assert items.names.tolist() == items.features.tolist() == list("cab")
    assert items.values.tolist() == [[0, 1, 2], [1, 0, 3], [2, 3, 0]]


@pytest.mark.parametrize(
    ("text", "place"),
    [
        (CLEAN + "Total,,2,2.375\n", "line 6"),
        (CLEAN + "Mean:,all,0.5,0.59\nSD,all,0.58,0.37\n", "line 6"),
        (
            "".join(
                f"{line},{total}\n"
                for line, total in zip(CLEAN.split(), ["Sum", 1.75, 0.5, 1.125, 1], strict=True)
            ),
            "the column 'Sum'",
        ),
    ],
)
def test_totals_are_asked_about(tmp_path, text, place):
    with pytest.raises(InputError, match=f'{place} sums up .* totals = "drop"'):
        read(tmp_path, text, **ROLES)
    assert_clean(read(tmp_path, text, **ROLES, totals="drop"))


def test_a_word_that_only_looks_like_a_total_is_an_item(tmp_path):
    assert read(tmp_path, CLEAN + "mean,word,0,1\n", **ROLES).names[-1] == "mean"
    assert len(read(tmp_path, CLEAN + "Total,all,2,2.375\n", **ROLES, totals="keep")) == 5


def test_accents_stored_apart_are_put_together(tmp_path):
    assert_clean(read(tmp_path, CLEAN.replace("é", "e\u0301"), **ROLES))


def test_peoples_data_takes_the_keys_that_its_messages_ask_for(tmp_path):
    (tmp_path / "t.csv").write_text("block;error\n1;1,250\n2;0,500\nTotal;1,750\n")
    keys = {"value": "e", "path": tmp_path / "t.csv", "column": "error", "match": {"block": "b"}}
    with pytest.raises(InputError, match="line 4 sums up"):
        SquaredError(**keys).data.check()
    assert SquaredError(**keys, totals="drop").data.values.tolist() == [[1.25], [0.5]]


def test_a_run_shows_the_names_that_it_took(cli, tmp_path):
    read(tmp_path, CLEAN, **ROLES)
    table = {"kind": "table", "path": "t.csv", **ROLES}
    (tmp_path / "s.toml").write_text(Scenario({"stimulus": table, "learner": "dpan"}).to_toml())
    printed = cli("check", "s.toml")[1]
    for line in ("labels class", "names: yak, NA, 007, émeu", "features: fur, size"):
        assert line in printed
