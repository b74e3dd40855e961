"""Reading images, their cache and what is refused. No network is trained here."""

import os

import h5py
import numpy as np
import pytest
from driving_lab import CACHE, ROWS, SIZE, TEST, TRAIN, image_sweep, prepare, read_folder, write_driving
from harness import ROOT
from report_harness import Page, report

PIXELS_START = 4096
READING, COPYING = "reading new or changed images", "copying the images"


@pytest.fixture(autouse=True)
def driving(lab):
    write_driving(lab)
    image_sweep(lab)


def ids(lab, dataset=None, **grid):
    image_sweep(lab, dataset, **grid)
    prepare(lab)
    return [row["id"] for row in lab.rows()]


def copy_of(lab, cache=CACHE):
    (path,) = (lab.folder / cache).glob("*.pixels")
    return path


def cached_images(lab):
    return np.fromfile(copy_of(lab), np.uint8, offset=PIXELS_START).reshape(-1, *SIZE, 3)


def all_rows(lab):
    train, test = read_folder(lab, TRAIN), read_folder(lab, TEST)
    return np.concatenate([train[0], test[0]]), np.concatenate([train[1], test[1]])


def refusal(lab, dataset=None, **grid):
    return lab.call("plan", image_sweep(lab, dataset, **grid), "-o", "out", expect=2).stderr


def test_the_copy_has_the_shards_in_name_order_and_then_the_test_folder(lab):
    prepare(lab)
    np.testing.assert_array_equal(cached_images(lab), all_rows(lab)[0])


def test_images_follow_their_targets_through_dropping_and_shuffling(lab):
    with h5py.File(lab.folder / TRAIN / "data_00001.h5", "r+") as file:
        file["targets"][2, 10] = np.nan
    keys = {"test_path": None, "drop_bad_rows": True, "shuffle_rows": 1, "train_rows": 8, "test_rows": 2}
    shuffled = ids(lab, keys)
    images, targets = read_folder(lab, TRAIN)
    order = [np.flatnonzero((images == image).all(axis=(1, 2, 3))).item() for image in cached_images(lab)]
    assert len(set(order)) == 10 and ROWS + 2 not in order
    assert [row // ROWS for row in order] != sorted(row // ROWS for row in order)
    np.savez(lab.folder / "same.npz", observations=images[order], actions=targets[order])
    assert ids(lab, {"path": "same.npz", "test_path": None, "targets": None, "test_rows": 2}) == shuffled


def test_ids_come_from_the_content_and_the_image_size(lab):
    original = ids(lab)
    images, targets = all_rows(lab)
    np.savez_compressed(lab.folder / "all.npz", frames=images, y=targets)
    with h5py.File(lab.folder / "all.h5", "w") as file:
        file.create_dataset("images_center", data=images, compression="gzip", chunks=(5, 8, 8, 1))
        file["y"] = targets
    single = {"test_path": None, "targets": "y", "test_rows": ROWS}
    assert ids(lab, single | {"path": "all.npz", "inputs": "frames"}) == original
    assert ids(lab, single | {"path": "all.h5", "inputs": "rgb"}) == original
    assert ids(lab, {"image_size": list(SIZE)}, input_scaling="standardize") == original
    assert ids(lab, {"image_size": [SIZE[1], SIZE[0]]}) != original
    assert copy_of(lab), "all of them share one copy"


def test_files_are_read_once_and_a_change_is_noticed(lab):
    first = prepare(lab)
    assert READING in first and COPYING in first
    before = lab.rows()[0]["id"]
    for again in (prepare(lab), prepare(lab, source="out")):
        assert READING not in again and COPYING not in again

    shard = lab.folder / TRAIN / "data_00002.h5"
    times = shard.stat()
    with h5py.File(shard, "r+") as file:
        file["rgb"][3, 21, 49, 2] ^= 1
    os.utime(shard, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert shard.stat().st_size == times.st_size
    assert f"{READING}, from {TRAIN}/data_00002.h5 on" in prepare(lab).replace("./", "")
    assert lab.rows()[0]["id"] != before


def test_plan_keeps_digests_and_nothing_else(lab):
    result = lab.call("plan", "sweep.yaml", "-o", "out")
    assert "images of 22 x 50" in result.stdout and "12 training and 4 test rows" in result.stdout
    assert not (lab.folder / "out").exists()
    assert {path.suffix for path in (lab.folder / CACHE).iterdir()} == {".memo"}
    assert READING not in prepare(lab)


def test_the_report_gives_the_size_of_the_images(lab):
    ids(lab, {"image_size": [40, 60]})
    report(lab, "out")
    assert "images of 40 × 60" in Page(lab.folder / "out/report/index.html").text


def flip_a_pixel(path):
    with open(path, "r+b") as file:
        file.seek(PIXELS_START + 777)
        byte = file.read(1)[0]
        file.seek(-1, os.SEEK_CUR)
        file.write(bytes([byte ^ 1]))


@pytest.mark.parametrize("harm", [flip_a_pixel, os.remove, lambda path: os.truncate(path, 5000)])
def test_a_damaged_copy_is_refused_or_made_again(lab, harm):
    prepare(lab)
    harm(copy_of(lab))
    assert "running the sweep file makes the copy again" in lab.call("run", "out", expect=2).stderr
    for memo in (lab.folder / CACHE).glob("*.memo"):
        memo.write_bytes(memo.read_bytes()[:-1])
    assert COPYING in prepare(lab)
    np.testing.assert_array_equal(cached_images(lab), all_rows(lab)[0])


def test_the_output_folder_remembers_its_cache_and_can_be_told_of_a_move(lab):
    prepare(lab, "--cache-dir", "fast")
    assert COPYING not in prepare(lab, source="out")
    (lab.folder / "fast").rename(lab.folder / "moved")
    assert "--cache-dir" in prepare(lab, source="out", expect=2)
    prepare(lab, "--cache-dir", "moved", source="out")
    prepare(lab, source="out")
    assert copy_of(lab, "moved") and not (lab.folder / CACHE).exists()
    assert "--cache-dir" in prepare(lab, "--cache-dir", "table.csv", expect=2)


def test_a_shard_with_damaged_pixels_is_named_or_skipped(lab):
    original = ids(lab)
    images, _ = read_folder(lab, TEST)
    shard = lab.folder / TRAIN / "data_00000b.h5"
    with h5py.File(shard, "w") as file:
        chunk = file.create_dataset("rgb", data=images, compression="gzip").id.get_chunk_info(0)
        file["targets"] = np.ones((ROWS, 28))
    with open(shard, "r+b") as file:
        file.seek(chunk.byte_offset)
        file.write(bytes(chunk.size))
    message = refusal(lab)
    assert "data_00000b.h5" in message and "skip_unreadable" in message
    assert ids(lab, {"skip_unreadable": True}) == original


def test_images_that_were_never_written_are_not_black(lab):
    images, _ = read_folder(lab, TEST)
    with h5py.File(lab.folder / TRAIN / "data_00000b.h5", "w") as file:
        file.create_dataset("rgb", images.shape, "u1", chunks=(2, *images.shape[1:]))[:2] = images[:2]
        file["targets"] = np.ones((ROWS, 28))
    assert "image 2 (from 0) of 'rgb' was never stored" in refusal(lab)


def test_the_papers_sweep_skips_the_corrupt_shard(lab):
    write_driving(lab, corrupt=True)
    assert "data_06790.h5" in refusal(lab)
    sweep, smaller = ROOT / "sweeps/paper-carla.yaml", ("--set", "datasets.carla.train_rows=10")
    message = prepare(lab, *smaller, source=sweep, UFMSWEEP_DATA=str(lab.folder))
    assert "skipped the unreadable data_06790.h5" in message
    rows = lab.rows()
    assert len({row["id"] for row in rows}) == len(rows) == 9 * (3 + 2) * 2
    assert {(row["architecture"], row["precision"], row["epochs"]) for row in rows} == {
        ("resnet18", "tf32", 100)
    }


TABLE = {"path": "table.csv", "test_path": None, "targets": "y*"}
SMALL = {"image_size": [32, 32]}


@pytest.mark.parametrize(
    "dataset, grid, words",
    [
        (TABLE, {}, "resnet18 needs images"),
        (TABLE | SMALL, {"architecture": "8x1"}, "table.csv are not images"),
        ({}, {"architecture": None}, "give it `architecture: resnet18`"),
        (SMALL, {"batch_size": 1}, "batch norm needs 2 images"),
        (SMALL, {"batch_size": 11}, "end with a batch of 1"),
        ({"image_size": 224}, {}, "expected [HEIGHT, WIDTH]"),
        ({"image_size": [0, 9]}, {}, "from 1 to 4096"),
        ({"inputs": '[rgb, "targets[1]"]'}, {}, "can only be the sole input"),
        ({"inputs": '"targets[1]"', "targets": "rgb"}, {}, "can only be the sole input"),
    ],
)
def test_what_cannot_be_trained_is_refused(lab, dataset, grid, words):
    assert words in refusal(lab, dataset, **grid)


@pytest.mark.parametrize(
    "change, words",
    [
        (lambda images: images / 255, "are not uint8"),
        (lambda images: images.transpose(0, 3, 1, 2).copy(), "move the channels last"),
        (np.asfortranarray, "Fortran order"),
        (lambda images: images[:, :20].copy(), "gives images of 20 x 50"),
        (lambda images: images[:3], "each needs one row a sample"),
    ],
)
def test_other_arrays_are_refused(lab, change, words):
    images, _ = read_folder(lab, TEST)
    np.savez(lab.folder / TRAIN / "data_00009.npz", rgb=change(images), targets=np.ones((ROWS, 28)))
    message = refusal(lab, {"skip_unreadable": True})
    assert words in message and "data_00009.npz" in message
