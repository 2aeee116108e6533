import csv
import io
import re
from collections import Counter
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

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
        _ = SquaredError(**keys).table
    assert SquaredError(**keys, totals="drop").table["error"].tolist() == [1.25, 0.5]


def test_a_run_shows_the_names_that_it_took(cli, tmp_path):
    read(tmp_path, CLEAN, **ROLES)
    table = {"kind": "table", "path": "t.csv", **ROLES}
    (tmp_path / "s.toml").write_text(Scenario({"stimulus": table, "learner": "dpan"}).to_toml())
    printed = cli("check", "s.toml")[1]
    for line in ("labels class", "names: yak, NA, 007, émeu", "features: fur, size"):
        assert line in printed


@pytest.mark.parametrize("dittos", [(1, 2, 4), (1, 2), (5,)])
@pytest.mark.parametrize("place", [1, 3])
def test_stray_quotes_do_not_swallow_rows(tmp_path, dittos, place):
    rows = [["name", "a", "b"], *([f"i{n}", str(n), "1"] for n in range(8))]
    for row, note in zip(
        rows, ["note", *('"' if n in dittos else "x" for n in range(8))], strict=True
    ):
        row.insert(place, note)
    text, keys = "".join("\t".join(row) + "\n" for row in rows), {"item": "name", "ignore": "note"}
    with pytest.raises(InputError, match=f'a " on line {dittos[0] + 2} .* quotes = false'):
        read(tmp_path, text, **keys)
    assert read(tmp_path, text, quotes=False, **keys).values[:, 0].tolist() == list(range(8))


def test_a_cell_may_hold_several_lines(tmp_path):
    text = 'name,note,x\na,"one\ntwo",1\nb,,slow\n'
    with pytest.raises(InputError, match=r"line 4 .* 'slow'"):
        read(tmp_path, text, item="name", ignore="note")
    text = text.replace("two", "two, three").replace("slow", "2")
    assert len(read(tmp_path, text, item="name", ignore="note", quotes=True)) == 2


def workbook(folder, *rows, stored=None):
    """With `stored` as the value of each formula."""
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(saved)
    with ZipFile(saved) as source, ZipFile(folder / "t.xlsx", "w") as copy:
        for name in source.namelist():
            value = b"<v>%d</v>" % stored if stored is not None else b"<v/>"
            copy.writestr(name, re.sub(rb"<v ?/>|<v></v>", value, source.read(name)))
    return folder / "t.xlsx"


@pytest.mark.parametrize(("cell", "keys"), [("0,5", {}), (0.5, {"decimal": ","})])
def test_a_number_in_a_workbook_stays_the_number_that_it_is(tmp_path, cell, keys):
    path = workbook(tmp_path, ["k", "a", "b"], [1.5, 1.234, cell], [2, 2.125, 1])
    items = Table(path=path, labels="k", **keys).items()
    assert items.values.tolist() == [[1.234, 0.5], [2.125, 1]]
    assert items.labels["k"].tolist() == [1.5, 2]


@pytest.mark.parametrize("stored", [None, 0])
def test_formulas_need_their_values(tmp_path, stored):
    rows = ["a", "b"], [1, 2], ["=A2+2", "=B2+1"], [5, 6]
    with pytest.raises(InputError, match="formula in cell A3 has no stored value"):
        Table(path=workbook(tmp_path, *rows, stored=stored)).items()
    assert Table(path=workbook(tmp_path, *rows, stored=3)).items().values[1].tolist() == [3, 3]


def test_digits_with_an_underscore_are_text(tmp_path):
    with pytest.raises(InputError, match="line 2 has '1_2' under 'pair'"):
        read(tmp_path, "pair,x\n1_2,0\n3_4,1\n")


RATINGS = "name,a,b\nw,1,10\nx,2,11\ny,2,30\nz,4,32\n"


@pytest.mark.parametrize(
    "last",
    ["Mean,2.3,20.8", "Mean,2,21", "Median,2,20.5", "N,4,4\nSD,1.3,11.9\nMax,4,32", "Total,,83"],
)
def test_rounded_means_and_other_statistics_are_no_items(tmp_path, last):
    with pytest.raises(InputError, match="line 6 sums up"):
        read(tmp_path, RATINGS + last, item="name")
    assert len(read(tmp_path, RATINGS + last, item="name", totals="drop")) == 4


@pytest.mark.parametrize("order", ["a b Total Mean", "Mean a b Total"])
def test_several_columns_of_totals_are_no_features(tmp_path, order):
    frame = pd.DataFrame(
        {"a": [1, 2, 4], "b": [0, 5, 1], "Total": [1, 7, 5], "Mean": [0.5, 3.5, 2.5]}
    )
    text = frame[order.split()].to_csv(index=False)
    with pytest.raises(InputError, match="sums up the features"):
        read(tmp_path, text)
    assert read(tmp_path, text, totals="drop").features.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "numbers"),
    [("ID", range(1, 151)), ("flower", range(149, -1, -1)), ("subject_id", range(7, 457, 3))],
)
def test_a_column_that_numbers_the_items_is_asked_about(tmp_path, name, numbers):
    frame = pd.DataFrame(np.random.default_rng(0).random((150, 4)), columns=list("abcd"))
    text = frame.assign(**{name: numbers}).to_csv(index=False)
    with pytest.raises(InputError, match=f"the column '{name}' numbers the items"):
        read(tmp_path, text)
    for keys in ({"numbering": "drop"}, {"item": name}, {"features": list("abcd")}):
        assert np.array_equal(read(tmp_path, text, **keys).values, frame)
    assert read(tmp_path, text, numbering="keep").features[-1] == name


def test_a_mean_of_only_the_columns_to_its_left_is_asked_about(tmp_path):
    with pytest.raises(InputError, match="the column 'mean' sums up"):
        read(tmp_path, "a,b,mean,age\n1,2,1.5,30\n3,6,4.5,41\n")


def test_a_matlab_file(tmp_path):
    path, names = tmp_path / "t.mat", np.array(NAMES, dtype=object)
    savemat(path, {"X": VALUES, "name": names, "class": CLASSES, "y": [1.0, 2, 1, 2], "w": [1, 2]})
    items = Table(path=path, item="name", labels=["class", "y"]).items()
    assert (items.values.tolist(), items.names.tolist()) == (VALUES, NAMES)
    assert items.labels["class"].tolist() == CLASSES
    assert items.labels["y"].astype(str).tolist() == list("1212")
    with pytest.raises(InputError, match="w does not have one value for each row of X"):
        Table(path=path, labels="w").items()
    path.write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    with pytest.raises(InputError, match="save it with '-v7'"):
        Table(path=path).items()


def test_a_blank_label_is_empty_text(tmp_path):
    labels = read(tmp_path, "a,b,c,x\n1,u,TRUE,0\n2,,,0\n,v,FALSE,1\n", labels=list("abc")).labels
    expected = [["1", "2", ""], ["u", "", "v"], ["true", "", "false"]]
    assert [labels[name].tolist() for name in "abc"] == expected


@pytest.mark.parametrize("gap", ["", "NA", "NaN", "#N/A"])
@pytest.mark.parametrize(("text", "roles"), [(CLEAN, ROLES), (LONG, LONG_ROLES)])
def test_incomplete_items_are_dropped_or_kept_if_asked(tmp_path, gap, text, roles):
    dropped = read(tmp_path, text.replace("0.5", gap), missing="drop", **roles)
    assert dropped.names.tolist() == ["yak", "007", "émeu"]
    assert dropped.labels["class"].tolist() == ["mammal", "mammal", "bird"]
    kept = Table(path=tmp_path / "t.csv", missing="keep", **roles).generate(None)
    np.testing.assert_array_equal(kept.values, np.where(np.equal(VALUES, 0.5), np.nan, VALUES))
    with pytest.raises(InputError, match=r"line 3 .* has 'half'"):
        read(tmp_path, text.replace("0.5", "half"), missing="drop", **roles)


def test_a_repeated_name_can_be_kept(tmp_path):
    items = read(tmp_path, CLEAN.replace("007", "yak"), repeated_names="keep", **ROLES)
    assert (items.names.tolist(), items.values.tolist()) == (
        ["yak", "NA", "yak (2)", "émeu"],
        VALUES,
    )


def test_labels_are_joined_from_another_file_by_name(tmp_path):
    (tmp_path / "k.csv").write_text("Name;legs\némeu;2\nfly;6\n007;2\nyak;4\n", encoding="utf-8")
    source = {"path": tmp_path / "k.csv"}
    with pytest.raises(InputError, match=r"joined_labels\.legs: k\.csv: unknown item 'NA'"):
        read(tmp_path, CLEAN, joined_labels={"legs": source}, **ROLES)
    items = read(tmp_path, CLEAN, joined_labels={"legs": source | {"unlisted": "blank"}}, **ROLES)
    assert items.labels["legs"].tolist() == ["4", "", "2", "2"]
    assert [file.name for file in items.files] == ["t.csv", "k.csv"]


def test_labels_are_taken_from_rows_of_a_long_table(tmp_path):
    text = "c;f;kind\nbat;flies;part\nbat;mammal;is\nbat;pest;is\nrock;hard;part\n"
    keys = {"item": "c", "features_from": "f", "without_rows": {"kind": "is"}}
    source = {"column": "f", "rows": {"kind": "is"}}
    with pytest.raises(InputError, match="lines 3 and 4 differ in the f of 'bat'; say several"):
        read(tmp_path, text, joined_labels={"group": source}, **keys)
    items = read(tmp_path, text, joined_labels={"group": source | {"several": "first"}}, **keys)
    assert items.features.tolist() == ["flies", "hard"]
    assert items.labels["group"].tolist() == ["mammal", ""]


def test_the_penguins_load_untouched(real_data):
    path, labels = real_data("tables") / "penguins.csv", ["species", "island", "sex"]
    items, frame = Table(path=path, labels=labels, missing="drop").items(), pd.read_csv(path)
    assert np.array_equal(items.values, frame.drop(columns=labels).dropna())
    assert Counter(items.labels["species"]) == {"Adelie": 151, "Gentoo": 123, "Chinstrap": 68}


def test_mcraes_norms_load_untouched(real_data):
    path, naming = real_data("norms") / "mcrae.txt", {"WB_Label": "superordinate"}
    items = Table(
        path=path,
        item="Concept",
        features_from="Feature",
        values_from="Prod_Freq",
        combine="mean",
        without_rows=naming,
        joined_labels={"category": {"column": "Feature", "rows": naming, "several": "first"}},
    ).items()
    frame = pd.read_csv(path, sep="\t").query("WB_Label != 'superordinate'")
    wide = frame.pivot_table("Prod_Freq", "Concept", "Feature", fill_value=0)
    assert items.values.shape == wide.shape == (541, len(items.features))
    assert np.array_equal(items.values, wide.loc[items.names, items.features])
    category = dict(zip(items.names, items.labels["category"], strict=True))
    assert [category[name] for name in ("apple", "axe", "ball")] == ["a_fruit", "a_tool", ""]
