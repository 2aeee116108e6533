"""Whatever happens to a file, its reader gives a result or an InputError."""

import io
from contextlib import suppress
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from cogloop import InputError, Scenario
from cogloop.scenario.parsing import parse_setting
from cogloop.scenario.plan import Plan
from cogloop_basics import Table
from cogloop_som.sompak import SomPak, read_codebook

STUDY = Path(__file__).parent / "stored" / "format-1" / "study.toml"
WIDE = b'Animals\nname,class,fur,size\nyak,mammal,1,0.75\n"NA",bird,no,1e3\nTotal,all,1,7\n'
LONG = b"name;trait;share\nyak;fur;1\nemu;size;0,5\nyak;size;0,75\n"
CODEBOOK = b"2 hexa 2 1 gaussian\n#n fur size\n0.5 1 yak\n1e-3 0 emu bird\n"
PIECES = [
    *(bytes([byte]) for byte in b"\0\xff\n\r\t \"',;.#=[]{}-x0"),
    *(word.encode() for word in ("nan", "inf", "1e999", "9" * 30, "Total", "²", "٣", "\ufeff")),
]


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["a", "b"], [1, 2]):
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def npy():
    np.save(file := io.BytesIO(), np.eye(2))
    return file.getvalue()


def matlab():
    savemat(file := io.BytesIO(), {"x": np.eye(2), "name": ["a", "b"]})
    return file.getvalue()


def table(**keys):
    return lambda path: Table(path=path, **keys).items()


READERS = {
    "wide.csv": (WIDE, table(item="name", labels=["class"])),
    "unnamed.csv": (b",a,b\na,0,1\nb,1,0\n", table()),
    "headless.txt": (b"1 2\n3 4\n5 6\n", table(header=False)),
    "half.csv": (b",a,b\na,,\nb,1,\n", table(symmetric=True)),
    "long.csv": (LONG, table(item="name", features_from="trait", values_from="share")),
    "book.xlsx": (workbook(), table()),
    "array.npy": (npy(), table()),
    "array.mat": (matlab(), table(item="name")),
    "gaps.tsv": (b'k\ta\tb\n"x\ny"\t1\tNA\nz\t2\t3\n', table(labels="k", missing="drop")),
    "data.dat": (CODEBOOK, lambda path: SomPak(path=path).items()),
    "map.cod": (CODEBOOK, lambda path: read_codebook(path).state),
    "study.toml": (STUDY.read_bytes(), lambda path: Plan(Scenario.read(path))),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    (folder / "animals.csv").write_bytes(STUDY.with_name("animals.csv").read_bytes())
    return folder


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
@pytest.mark.parametrize("name", READERS)
def test_a_file_that_is_cut_or_mangled(folder, name):
    (whole, read), rng = READERS[name], np.random.default_rng(0)
    (folder / name).write_bytes(whole)
    assert read(folder / name)
    for _ in range(150):
        content = bytearray(whole)
        for start in rng.integers(len(whole), size=rng.integers(1, 4)):
            length = rng.choice([0, 1, 1, 3, 10, len(whole)])
            content[start : start + length] = PIECES[rng.integers(len(PIECES))] * rng.integers(2)
        (folder / name).write_bytes(content)
        with suppress(InputError):
            read(folder / name)


KEYS = [
    *("seeds", "title", "stimulus", "learner", "training", "phases", "probes", "analyses"),
    *("figures", "claims", "fit", "sweep", "sweep.model", "sweep.model.som", "sweep.learner"),
    *("sweep.training.epochs", "claims.0", "claims.0.where", "claims.0.where.model"),
    *("claims.0.increasing", "stimulus.path", "stimulus.hold_out", "stimulus.transforms"),
    *("stimulus.encoding", "training.where.category", "training.until", "probes.looks.kind"),
    *(
        "probes.looks.at",
        "analyses.mean.value",
        "learner.kind",
        "learner.rate",
        "sweep.learner.kind",
    ),
]
SCALARS = ["0", "-1", "1.5", "nan", "9" * 400, "true", '""', '"som"', '"\\u0000"', "2020-01-01"]
values = st.recursive(
    st.sampled_from(SCALARS),
    lambda inner: (
        st.lists(inner, max_size=2).map(lambda each: f"[{', '.join(each)}]")
        | st.builds("{{{} = {}}}".format, st.sampled_from(["kind", "a", '""']), inner)
    ),
    max_leaves=3,
)


@settings(max_examples=300)
@given(st.sampled_from(KEYS), values)
def test_any_value_under_any_key_of_a_scenario(key, value):
    with suppress(InputError):
        assert Plan(Scenario.read(STUDY).override(dict([parse_setting(f"{key}={value}")]))).resolved
