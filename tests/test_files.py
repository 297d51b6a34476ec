"""Files of rates, as people save them."""

import numpy as np
import pytest

from hmpipe.config.base import ConfigError
from hmpipe.config.data import Source
from hmpipe.datasets.files import read_recording

RATES = np.random.default_rng(0).uniform(1, 59, (20, 2)).round(2)
CLEAN = "t,v1,v2\n" + "".join(f"{k},{a},{b}\n" for k, (a, b) in enumerate(RATES))


def read(tmp_path, content, name="rates.csv", columns=("v1", "v2"), **options):
    path = tmp_path / name
    np.save(path, content) if name.endswith(".npy") else path.write_bytes(content.encode())
    return read_recording(path, Source(file=name, columns=columns, **options), splits=True)


def same_rows(recording, expected):
    found = np.vstack([recording.training, recording.held_out])
    return sorted(found.tolist()) == sorted(np.float32(expected).tolist())


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", "\n,,\n\n"),
        "Recording 7, left hemisphere\n\n" + CLEAN,
        CLEAN.replace("v1,v2", '"V1", V2 '),
    ],
)
def test_spreadsheet_forms_give_the_same_numbers(tmp_path, content):
    recording = read(tmp_path, content)
    assert same_rows(recording, RATES)
    assert recording.digest == read(tmp_path, RATES, "rates.npy", None).digest
    assert (len(recording.training), len(recording.held_out)) == (16, 4)


@pytest.mark.parametrize("header", ["", "a,b\n"])
def test_two_columns_need_no_names(tmp_path, header):
    assert same_rows(
        read(tmp_path, header + "".join(f"{a},{b}\n" for a, b in RATES), columns=None), RATES
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN.replace("v2", "v3"), "no header with the columns"),
        (CLEAN.replace("t,", "v1,"), "two columns called 'v1'"),
        (CLEAN + "20,,3\n", "line 22: '' is not a number"),
        (CLEAN + "20,nan,3\n", "line 22: nan is not a number"),
        (CLEAN + "20,61,3\n", "line 22: 61 is outside 0–60 Hz; set 'rescale"),
        (CLEAN + "20,1,5,3,5\n", "line 22 has 5 cells"),
        (CLEAN + '20,"1,234",3\n', "decimals or thousands"),
        (CLEAN + "Average,30,30\n", "summary"),
        (CLEAN[:40], "at least 10|cells"),
        ("", "no header"),
    ],
)
def test_doubtful_files_are_refused_with_the_place(tmp_path, content, words):
    with pytest.raises(ConfigError, match=words):
        read(tmp_path, content)


def test_rescaling_maps_a_stated_range_and_never_clips(tmp_path):
    assert same_rows(read(tmp_path, RATES * 2 - 20, "a.npy", None, rescale=(-20, 100)), RATES)
    automatic = read(tmp_path, RATES * 1000, "b.npy", None, rescale="auto")
    both = np.vstack([automatic.training, automatic.held_out])
    assert (both.min(), both.max()) == (0, 60)
    with pytest.raises(ConfigError, match="outside rescale"):
        read(tmp_path, RATES, "c.npy", None, rescale=(0, 30))
