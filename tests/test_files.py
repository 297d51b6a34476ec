"""Files of counts, rates and spike times, as people save them."""

import datetime
import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from hmpipe.config.base import ConfigError
from hmpipe.config.data import FileSettings
from hmpipe.datasets import arrays, files, text
from hmpipe.datasets.files import read_recording
from hmpipe.datasets.recording import held_out_blocks

RNG = np.random.default_rng(0)
RATES = RNG.uniform(1, 59, (40, 2)).round(2)
COUNTS = RNG.poisson(4, (200, 5))
FRAME = pd.DataFrame(RATES, columns=["a", "b"])
BARE = FRAME.to_csv(index=False)
TIMED = FRAME.to_csv(index_label="t")
AB = {"columns": ("a", "b")}
SPIKES = {"spike_times": {"unit": "unit", "time_s": "time_s"}, "window_ms": 100}


def saved(values, **options):
    content = io.StringIO()
    np.savetxt(content, values, **options)
    return content.getvalue()


@pytest.fixture
def read(tmp_path_factory):
    def read_one(content, name="rates.csv", is_prior=False, **settings):
        path = tmp_path_factory.mktemp("file") / name
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        elif name.endswith(".mat"):
            scipy.io.savemat(path, content, do_compression=True)
        elif name.endswith(".npz"):
            np.savez_compressed(path, **content)
        else:
            np.save(path, content)
        return read_recording(path, FileSettings(**settings), is_prior)

    return read_one


def assert_holds(recording, expected):
    held = np.r_[*held_out_blocks(len(expected), 0.2)]
    np.testing.assert_array_equal(recording.held_out, np.float32(expected)[held])
    np.testing.assert_array_equal(recording.training, np.delete(np.float32(expected), held, 0))


FORMS = {
    "clean": lambda table: table,
    "Windows": lambda table: "\ufeff" + table.replace("\n", "\r\n"),
    "decimal commas": lambda table: table.replace(",", ";").replace(".", ","),
    "tabs": lambda table: table.replace(",", "\t"),
    "bars": lambda table: table.replace(",", " | "),
    "spaces": lambda table: table.replace(",", "   "),
    "blank rows": lambda table: table.replace("\n", "\n,,\n\n"),
    "title": lambda table: "Recording 7, left hemisphere\n\n" + table,
    "letter case": lambda table: table.replace("a,b", '"A", B '),
    "trailing commas": lambda table: table.replace("\n", ",\n"),
    "no last newline": str.strip,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("table", "settings"), [(BARE, {}), (TIMED, AB), (TIMED, {"exclude": ["t"]})]
)
def test_spreadsheet_forms_give_the_same_recording(read, form, table, settings):
    recording = read(FORMS[form](table), **settings)
    assert_holds(recording, RATES)
    assert recording.digest == read(RATES, "rates.npy").digest


R_TABLE = FRAME.set_axis(range(1, 41))
TWO_HEADERS = " , a, b\nTime(s)/Cell Status, accepted, accepted\n" + FRAME.to_csv(header=False)


@pytest.mark.parametrize(
    ("content", "settings", "names"),
    [
        (pd.DataFrame(RATES).to_csv(), {}, "01"),
        (pd.DataFrame(RATES).to_csv(index=False), {}, "01"),
        (FRAME.to_csv(), {}, "ab"),
        (FRAME.to_csv(), {"columns": [0, 1]}, "ab"),
        (FRAME.to_csv(index_label="Unnamed: 0"), {}, "ab"),
        (R_TABLE.rename(str).to_csv(sep="\t", index_label=False, quoting=2), {}, "ab"),
        (R_TABLE.assign(note=None).to_csv(sep="\t", index_label=False), {}, "ab"),
        (R_TABLE.assign(note=None).to_csv(sep="\t", index_label=False), AB, "ab"),
        (R_TABLE.assign(note=None).to_csv(index_label=False), {"index": True}, "ab"),
        ("t,a,b\n" + R_TABLE.to_csv(header=False).replace("\n", ",\n"), AB, "ab"),
        (FRAME.to_csv(header=False), {"index": True}, "01"),
        (saved(RATES), {}, "01"),
        (saved(RATES, header="a b"), {}, "ab"),
        (saved(RATES, header="a,b", delimiter=","), {}, "ab"),
        (TWO_HEADERS, {"skip_lines": [2]}, "ab"),
        (TWO_HEADERS, {"skip_lines": 2, "exclude": [0]}, "12"),
        (BARE.replace("a,b", "7,9"), {"header": True}, "79"),
        (TIMED + "Total,1,2\n", {"skip_lines": [42], **AB}, "ab"),
        (BARE + "3,\n,NaN\nNA,NA\n", {"missing": "drop"}, "ab"),
    ],
)
def test_tables_of_pandas_r_and_numpy(read, content, settings, names):
    recording = read(content, **settings)
    assert_holds(recording, RATES)
    assert recording.names == tuple(names)


def test_numbers_choose_columns_and_never_a_header(read):
    counts = np.vstack([COUNTS[:7], [1, 2, 3, 0, 4], COUNTS[7:]])
    assert_holds(read(saved(counts, fmt="%d", delimiter=","), columns=[2, 3]), counts[:, [2, 3]])


LATE = FRAME.assign(b=FRAME.b.mask(FRAME.index < 5))
LABELLED = FRAME.assign(note="ok").to_csv(index=False)
WHOLE = saved(COUNTS[:, :2], fmt="%d", delimiter=",")


@pytest.mark.parametrize(
    ("content", "settings", "words"),
    [
        (LATE.to_csv(index=False), {}, "line 2: the value in 'b' is missing.*'missing: drop'"),
        (BARE + "nan,nan\n", {}, "line 42: the value in 'a' is missing"),
        (BARE + "\n\n3,inf\n", {}, "line 44: inf"),
        (BARE + "3,x\n", {}, "line 42: 'x' in column 'b' is not a number"),
        (BARE + "1,5,3,5\n", {}, "line 42 has 4 cells"),
        (BARE + '"1,234",3\n', {}, "line 42.*'decimal'"),
        (BARE + '"1,3\n4,5\n', {}, "line 42 has a quote"),
        (BARE.replace(".", ","), {}, "has 2 names.*4 cells"),
        ("a\tb\n" + "1,234\t5\n2,345\t7\n" * 9, {}, "decimals or thousands.*'decimal"),
        (BARE.replace("a,b", "a,b\n3,oops"), {}, "line 2.*'header"),
        (BARE.replace("a,b", "7,9"), {}, "line 1.*'header: true'"),
        ("0,1\n" + WHOLE, {}, "'header: true' or 'header: false'"),
        ("101,205\n" + WHOLE, {}, "'header: true' or 'header: false'"),
        (TIMED.replace("b\n", "b\ns,Hz,1/s\n"), AB, "lines 1 and 2 may each be the names"),
        (BARE.replace("b\n", "b\nHz,Hz\n"), {}, "two columns called 'hz'"),
        (TWO_HEADERS, {}, r"'skip_lines: \[2\]'"),
        (R_TABLE.assign(note=None).to_csv(index_label=False), {}, "'index: true'"),
        (FRAME.a.to_csv(), {}, "one column, 'a'"),
        (TIMED + "Average,30,30\n", AB, "line 42 is a summary"),
        (LABELLED + "30,30,Mean\n", AB, "line 42 is a summary"),
        (BARE + "30,30,Mean\n", {}, "line 42 has 3 cells"),
        (BARE + "{},{}\n".format(*RATES.sum(0)), {}, "line 42 is the sum or the mean"),
        (BARE + "{},{}\n".format(*RATES.mean(0)), {}, "line 42 is the sum or the mean"),
        (LABELLED, {}, "column 'note' is not a number.*'exclude'"),
        (TIMED, {}, "a time or a label in 't'.*'exclude"),
        (BARE.replace("a,b", "a,Trial no."), {}, "a time or a label in 'Trial no.'"),
        (FRAME.assign(c=np.arange(40) // 20).to_csv(), {}, "a time or a label in 'c'"),
        (FRAME.assign(c=np.arange(40) % 10 * 0.1).to_csv(), {}, "a time or a label in 'c'"),
        (TIMED, {"columns": ["a", "c"]}, "no 'c', only 't', 'a', 'b'; correct 'columns'"),
        (TIMED, {"columns": ["a", "A"]}, "twice"),
        (FRAME.T.to_csv(), {}, "'transpose: true'"),
        (saved(COUNTS.T), {}, "200 neurons.*'transpose'"),
        (saved(COUNTS.T), {"columns": [0, 1]}, "'transpose: true'"),
        (BARE + "61,3\n", {"rescale": "none"}, r"line 42: 61 in 'a' is outside \[0, 60\]"),
        (BARE, {"rescale": (0, 30)}, r"outside \[0, 30\]"),
        (BARE, {"variable": "x"}, "'variable' applies"),
        (BARE, {"window_ms": 5}, "needs 'spike_times"),
        ("a,b\n" + "30,31\n" * 20, {}, "two neurons that vary"),
        (FRAME[:9].to_csv(), {}, "has 9 rows"),
        (BARE.encode("utf-16"), {}, "UTF-8"),
        ("", {}, "no rows"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)
def test_doubtful_tables_are_refused_with_the_remedy(read, content, settings, words):
    with pytest.raises(ConfigError, match=words):
        read(content, **settings)


def test_a_column_that_is_listed_is_a_neuron_whatever_it_looks_like(read):
    assert_holds(read(TIMED, columns=["t", "b"]), np.column_stack([np.arange(40), RATES[:, 1]]))


def test_blocks_of_a_long_file_join_up(read, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 50)
    assert_holds(read("Title\n" + BARE.replace("\n", "\n\n")), RATES)
    with pytest.raises(ConfigError, match="line 83: the value"):
        read(BARE.replace("\n", "\n\n") + "3,\n")


@pytest.mark.parametrize(
    ("content", "name", "settings"),
    [
        (COUNTS.astype(np.uint8), "a.npy", {}),
        (COUNTS.T, "a.npy", {"transpose": True}),
        ({"counts": COUNTS, "times": np.arange(200)}, "a.npz", {}),
        ({"counts": COUNTS, "other": RATES}, "a.npz", {"variable": "counts"}),
        ({"counts": COUNTS.T, "rate": 30.0, "about": "V1"}, "a.mat", {"transpose": True}),
        ({"counts": scipy.sparse.csc_array(COUNTS * 1.0)}, "a.mat", {}),
        (pd.DataFrame(COUNTS.T, list("vwxyz")).to_csv(), "a.csv", {"transpose": True}),
        (pd.DataFrame(COUNTS.T).to_csv(index_label="unit"), "a.csv", {"transpose": True}),
        (pd.DataFrame(COUNTS.T).to_csv(index=False), "a.csv", {"transpose": True}),
        (saved(COUNTS.T), "a.txt", {"transpose": True}),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 9 else "",
)
def test_matrices(read, content, name, settings):
    assert_holds(read(content, name, **settings), COUNTS)


@pytest.mark.parametrize(
    ("content", "name", "settings", "words"),
    [
        (COUNTS.T, "a.npy", {}, "'transpose: true'"),
        (COUNTS.T, "a.npy", {"columns": [0, 1]}, "'transpose: true'"),
        (np.ones((200, 129)), "a.npy", {}, "129 neurons.*'columns'"),
        (np.ones((4, 5, 6)), "a.npy", {}, r"shape \(4, 5, 6\)"),
        (np.array([{}], object), "a.npy", {}, "object"),
        (np.where(COUNTS == 0, np.nan, COUNTS), "a.npy", {}, r"sample \d+ .*missing"),
        ({"x": COUNTS, "y": RATES}, "a.npz", {}, r"'x \(200, 5\)', 'y \(40, 2\)'; set 'variable'"),
        ({"x": COUNTS}, "a.mat", {"variable": "y"}, "set 'variable'"),
        (b"MATLAB 7.3".ljust(124) + b"\0\2IM", "a.mat", {}, "'-v7'"),
        (BARE, "a.npy", {}, "magic"),
        (BARE, "a.npz", {}, "not a zip"),
        (BARE, "a.mat", {}, "mat"),
        (BARE, "a.nwb", {}, "'window_ms'"),
        (BARE, "a.nwb", {"window_ms": 5}, "no NWB file"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_doubtful_matrices_are_refused(read, content, name, settings, words):
    with pytest.raises(ConfigError, match=words):
        read(content, name, **settings)


def test_what_is_too_large_is_refused_unread(read, tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(250_000_001)
    with pytest.raises(ConfigError, match="limit of 250 MB"):
        read_recording(tmp_path / "huge.csv", FileSettings())
    monkeypatch.setattr(arrays, "MAX_NUMBERS", COUNTS.size - 1)
    for name in ("a.npz", "a.mat"):
        with pytest.raises(ConfigError, match="over 999 numbers"):
            read({"counts": COUNTS}, name)
    with pytest.raises(ConfigError, match="Raise 'window_ms'"):
        read("unit,time_s\na,0.5\nb,1e9\n", **SPIKES)


def test_memory_is_about_the_size_of_the_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 100_000)
    block = RNG.uniform(0, 50, (1000, 32))
    (tmp_path / "long.csv").write_text(saved(block, fmt="%.4f", delimiter=",") * 30)
    tracemalloc.start()
    recording = read_recording(tmp_path / "long.csv", FileSettings())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(recording.training) == 24_000
    assert peak < 4 * 30 * block.astype(np.float32).nbytes


def test_of_a_very_long_file_rows_from_all_over_are_used(read, monkeypatch):
    monkeypatch.setattr(files, "MOST_ROWS", 100)
    recording = read(
        np.column_stack([np.arange(1000), np.arange(1000) % 7]), "a.npy", columns=[0, 1]
    )
    used = len(recording.training) + len(recording.held_out)
    assert 70 < used < 130
    assert f"{used} of 1,000 rows used, drawn from the whole file" in recording.notes
    rows = recording.training[:, 0]
    assert (np.diff(rows) > 0).all() and rows[0] < 100 and rows[-1] > 900


def spike_times(counts):
    """For each unit. The first of a window's spikes is on its edge."""
    return [
        np.array([round(50 + row / 10 + k / 200, 3) for row, n in enumerate(own) for k in range(n)])
        for own in counts.T
    ]


def spike_table(units):
    rows = [(unit, t) for unit, own in zip(units, spike_times(COUNTS), strict=True) for t in own]
    return pd.DataFrame(rows, columns=["unit", "time_s"]).sample(frac=1, random_state=0)


@pytest.mark.parametrize("units", [[1, 2, 3, 10, 20], ["ch1", "ch2", "ch3", "ch10", "ch20"]])
def test_spike_times_are_counted_in_windows(read, units):
    table = spike_table(units).to_csv(index=False)
    recording = read(table, **SPIKES)
    assert_holds(recording, COUNTS)
    assert recording.names == tuple(map(str, units))
    assert_holds(read(table, columns=[units[3], units[0]], **SPIKES), COUNTS[:, [3, 0]])
    with pytest.raises(ConfigError, match=f"line {COUNTS.sum() + 2} lacks a unit or a time"):
        read(table + ",60\n", **SPIKES)
    assert_holds(read(table + ",60\n", missing="drop", **SPIKES), COUNTS)


def test_spike_times_in_a_matrix_and_mistaken_for_rates(read):
    table, columns = spike_table(range(5)), {"unit": 0, "time_s": 1}
    assert_holds(read(table.to_numpy(), "a.npy", spike_times=columns, window_ms=100), COUNTS)
    with pytest.raises(ConfigError, match="set 'spike_times' and 'window_ms'"):
        read(table.to_csv(index=False))


@pytest.mark.parametrize("observed_s", [None, [[50.0, 55.05], [60.0, 70.0]]])
def test_an_nwb_units_table(tmp_path, observed_s):
    from pynwb import NWBHDF5IO, NWBFile

    session = NWBFile("made up", "1", datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC))
    for k, times_s in enumerate([*spike_times(COUNTS), []]):
        session.add_unit(id=10 + k, spike_times=times_s, obs_intervals=observed_s)
    with NWBHDF5IO(tmp_path / "a.nwb", "w") as file:
        file.write(session)
    recording = read_recording(tmp_path / "a.nwb", FileSettings(window_ms=100))
    counts = np.column_stack([COUNTS, np.zeros(200)])
    assert_holds(recording, np.delete(counts, slice(50, 100), 0) if observed_s else counts)
    assert recording.names == ("10", "11", "12", "13", "14", "15")


@given(st.integers(10, 5000), st.floats(0.001, 0.999))
def test_rows_are_held_out_in_few_blocks(rows, share):
    blocks = held_out_blocks(rows, share)
    held = np.r_[*blocks]
    assert (
        len(blocks) <= 10 and len(set(held)) == len(held) and 0 <= held.min() <= held.max() < rows
    )
    assert abs(len(held) - share * rows) <= 2 <= min(len(held), rows - len(held))


def test_each_neuron_is_mapped_into_the_working_range_and_back(read):
    values = RNG.normal([-5, 3, 2000], [0.01, 1, 400], (2000, 3))
    recording = read(values, "a.npy")
    rates_hz = recording.training_hz
    np.testing.assert_allclose(rates_hz.mean(0), 30, atol=0.05)
    np.testing.assert_allclose(rates_hz.std(0), 8, atol=0.1)
    inside = (rates_hz > 0) & (rates_hz < 60)
    back = recording.scale.to_values(rates_hz)
    np.testing.assert_allclose(back[inside], recording.training[inside], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("rescale", ["each", "auto"])
def test_held_out_rows_shape_nothing_that_a_network_sees(read, rescale):
    changed = COUNTS.copy()
    changed[np.r_[*held_out_blocks(200, 0.2)]] *= 9
    first, second = (read(counts, "a.npy", rescale=rescale) for counts in (COUNTS, changed))
    np.testing.assert_array_equal(first.training_hz, second.training_hz)
    assert first.digest != second.digest


def test_outliers_rare_spikes_and_silence(read):
    values = np.column_stack([RNG.normal(20, 5, 3000), RNG.random(3000) < 0.01, np.full(3000, 7)])
    values[3, 0] = 1e6
    recording = read(values, "a.npy")
    wild, rare, silent = recording.training_hz.T
    assert wild[3] == 60 and wild.std() == pytest.approx(8, abs=0.1)
    assert recording.scale.to_values(recording.training_hz)[:, 1].max() == pytest.approx(1)
    assert rare.max() == pytest.approx(60) and set(silent) == {30}
    assert recording.notes[-1] == "silent, and left out of the scores: '2'"
    assert "clipped" in recording.notes[-2]


def test_stated_scales(read):
    rates_hz = read(RATES, "a.npy", rescale="none").training_hz
    np.testing.assert_array_equal(rates_hz, np.delete(np.float32(RATES), slice(16, 24), 0))
    stretched = read(RATES * 2 - 20, "a.npy", rescale=(-20, 100))
    np.testing.assert_allclose(stretched.training_hz, rates_hz, atol=1e-4)
    automatic_hz = read(RATES * 1000, "a.npy", rescale="auto").training_hz
    np.testing.assert_allclose(
        automatic_hz, 60 * (rates_hz - rates_hz.min()) / np.ptp(rates_hz), atol=1e-4
    )
    np.testing.assert_array_equal(read(BARE, is_prior=True).training_hz, np.float32(RATES))
