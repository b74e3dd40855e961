"""Compressed tables."""

import bz2
import gzip
import io
import lzma
import struct
import tarfile
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa
import pytest

VALUES = np.random.default_rng(0).normal(size=(4000, 3)).astype(np.float32)  # several blocks of text
TEXT = ("a,b,y\n" + "".join(f"{a},{b},{y}\n" for a, b, y in VALUES)).encode()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


STREAMS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lambda content: lzma.compress(content, preset=0),
    "zstd": lambda content: pa.compress(content, "zstd", asbytes=True),
}
PACKERS = STREAMS | {
    "lzma": lambda content: lzma.compress(content, lzma.FORMAT_ALONE, preset=0),
    "zip": lambda content: zipped({"set/": "", "__MACOSX/set/._t.csv": "junk", "set/t.csv": content}),
}


def write(content, name="packed"):
    Path(name).write_bytes(content)
    return name


def assert_is_the_table(dataset):
    values = np.hstack([dataset["train_inputs"], dataset["train_targets"]])
    assert values.tobytes() == VALUES.tobytes()


@pytest.mark.parametrize("kind", PACKERS)
def test_a_compressed_table_gives_the_same_bits(load, kind):
    assert_is_the_table(load(write(PACKERS[kind](TEXT)), targets="y", test_rows=0))


@pytest.mark.parametrize("kind", ["gzip", "bzip2", "xz"])
def test_zeros_may_pad_a_file(load, kind):
    assert_is_the_table(load(write(STREAMS[kind](TEXT) + bytes(512)), targets="y", test_rows=0))


def test_a_zstd_stream_that_declares_a_window_of_2_gb(load):
    sink = pa.BufferOutputStream()
    with pa.CompressedOutputStream(sink, "zstd") as stream:
        stream.write(TEXT)
    packed = bytearray(sink.getvalue().to_pybytes())
    assert packed[4] & 0x20 == 0  # so the next byte is the window
    packed[5] = (31 - 10) << 3
    assert_is_the_table(load(write(packed), targets="y", test_rows=0))


@pytest.mark.parametrize("kind", STREAMS)
def test_streams_that_follow_each_other_are_all_read(load, refusal, kind):
    first, second = STREAMS[kind](TEXT[:50_000]), STREAMS[kind](TEXT[50_000:])
    assert_is_the_table(load(write(first + second), targets="y", test_rows=0))
    assert "damaged" in refusal(write(first + b"?" + second[1:]), targets="y", drop_bad_rows=1)


@pytest.mark.parametrize("kind", PACKERS)
def test_a_file_that_is_cut_short_is_refused(refusal, kind):
    packed = PACKERS[kind](TEXT)
    for size in (12, len(packed) // 2, len(packed) - 1):
        assert "cut short or damaged" in refusal(write(packed[:size]), targets="y", drop_bad_rows=1)


def test_checksums_are_compared(refusal):
    stored = io.BytesIO()
    with zipfile.ZipFile(stored, "w") as archive:
        archive.writestr("t.csv", TEXT)
    row = TEXT[6:30]
    for packed in (gzip.compress(TEXT, 0), stored.getvalue()):
        assert "damaged" in refusal(write(packed.replace(row, row.replace(b"1", b"2"))), targets="y")


@pytest.mark.parametrize("kind", ["gzip", "zstd"])
def test_a_bomb_is_refused(refusal, kind):
    twenty_gigabytes = STREAMS[kind](b"1,2\n" * 5_000_000) * 1000
    assert "more than 100 MB, and 200 times its size" in refusal(write(twenty_gigabytes), targets=0)


@pytest.mark.parametrize(("size", "message"), [(4_000_000_000, "200 times its size"), (100, "damaged")])
def test_a_zip_archive_is_held_to_the_size_that_it_states(refusal, size, message):
    packed = zipped({"t.csv": TEXT}).replace(struct.pack("<I", len(TEXT)), struct.pack("<I", size))
    assert message in refusal(write(packed), targets="y")


def test_what_is_not_one_table_is_named(refusal):
    assert "holds 2 files; unpack it" in refusal(write(zipped({"a.csv": TEXT, "b.csv": TEXT})))
    assert "the file is empty" in refusal(write(gzip.compress(b"")))
    with tarfile.open("a.tgz", "w:gz") as archive:
        archive.add(write(TEXT))
    assert "a tar archive" in refusal("a.tgz")
    h5py.File("a.h5", "w").close()
    assert "name the plain file" in refusal(write(gzip.compress(Path("a.h5").read_bytes())))
