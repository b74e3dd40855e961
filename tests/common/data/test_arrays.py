"""Array files as NumPy and h5py write them."""

import fcntl
from pathlib import Path

import h5py
import numpy as np
import pytest

X = np.random.default_rng(0).normal(size=(12, 4))
Y = np.random.default_rng(1).normal(size=(12, 3))


def write_hdf5(path, compression=None, **arrays):
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            file.create_dataset(name, data=array, compression=compression)
    return path


def write_npz(path, **arrays):
    np.savez_compressed(path, **arrays)
    return path


@pytest.fixture(params=["hdf5", "npz"])
def write(request):
    writer = {"hdf5": write_hdf5, "npz": write_npz}[request.param]
    return lambda **arrays: writer(f"a.{request.param}", **arrays)


def assert_holds(dataset, inputs, targets):
    for kind, expected in (("inputs", inputs), ("targets", targets)):
        values = dataset[f"train_{kind}"].tobytes() + dataset[f"test_{kind}"].tobytes()
        assert values == (expected.astype(np.float64).astype(np.float32) + np.float32(0)).tobytes()


def test_every_format_gives_the_same_bits(load):
    x = X.copy()
    x[0] = [-0.0, 1e-42, -1e-60, 1 + 2.0**-24 + 2.0**-50]
    np.savetxt("a.txt", np.hstack([x, Y]))
    np.save("a.npy", np.asfortranarray(np.hstack([x, Y])))
    np.savez("stored.npz", observations=x, actions=Y)
    assert_holds(load("a.txt", targets="4:"), x, Y)
    assert_holds(load("a.npy", targets=[4, 5, 6]), x, Y)
    assert_holds(load("stored.npz"), x, Y)
    assert_holds(load(write_hdf5("a.h5", "gzip", observations=x, actions=Y)), x, Y)


def test_every_numeric_type_in_both_orders(load, write):
    arrays = {"bool": X > 0, "extended": X.astype(np.longdouble), "tiny": (X * 1e-6).astype("f2")}
    for order, name in (("<", "little"), (">", "big")):
        for size in (1, 2, 4, 8):
            for kind in "iu":
                limits = np.iinfo(f"{kind}{size}")
                column = [limits.min, limits.max, 1] * 4
                arrays[f"{name}_{kind}{size}"] = np.array(column, f"{order}{kind}{size}")
        for size in (2, 4, 8):
            arrays[f"{name}_f{size}"] = np.asfortranarray(X.astype(f"{order}f{size}"))
    expected = np.column_stack([array.astype(np.float64) for array in arrays.values()])
    assert_holds(load(write(actions=Y, **arrays), inputs=list(arrays)), expected, Y)


def test_columns_are_picked_joined_and_named(load, write):
    path = write(observations=X, actions=Y, **{"infos/speed": Y[:, 0], "text": np.array([b"a"])})
    dataset = load(
        path, inputs=["Observations[3, 0]", "infos/*"], targets=["actions[1:]", "/observations[-2]"]
    )
    assert dataset["input_names"] == ["observations[3]", "observations[0]", "infos/speed"]
    assert dataset["target_names"] == ["actions[1]", "actions[2]", "observations[2]"]
    assert_holds(dataset, np.column_stack([X[:, [3, 0]], Y[:, 0]]), np.column_stack([Y[:, 1:], X[:, 2]]))


def test_arrays_longer_than_a_block(load):
    x = np.arange(1500 * 200).reshape(1500, 200)
    keys = {"inputs": "x[199,1]", "targets": "x[7]"}
    assert_holds(load(write_hdf5("a.h5", "gzip", x=x), **keys), x[:, [199, 1]], x[:, 7])
    assert_holds(load(write_npz("a.npz", x=np.asfortranarray(x)), **keys), x[:, [199, 1]], x[:, 7])


def test_mistakes_are_named(refusal, write):
    path = write(observations=X, actions=Y, short=Y[1:], cube=np.ones((12, 2, 2)), waves=X * 1j)
    assert "'observations' has 12 rows but 'short' has 11 rows" in refusal(path, targets="short")
    assert refusal(path, targets="action").startswith(f"targets: {path}: no array is named 'action'; did you")
    assert "array 'actions': there is no column 3" in refusal(path, targets="actions[0,3]")
    assert "'cube' has 3 dimensions" in refusal(path, inputs="cube")
    assert "'waves' does not hold real numbers" in refusal(path, inputs="waves")


def test_bad_values(load, refusal, write):
    x = X.copy()
    x[3, 1], x[5, 2] = np.nan, 1e39
    path = write(observations=x, actions=Y)
    assert "row 3 (from 0), column 'observations[1]': the value is NaN" in refusal(path, show="inputs")
    assert "too large for float32" in refusal(path)
    dataset = load(path, drop_bad_rows=1)
    assert_holds(dataset, np.delete(X, [3, 5], 0), np.delete(Y, [3, 5], 0))
    assert dataset["left_out"][0].startswith(f"dropped 2 bad rows of {path}")


def test_pickles_are_never_read(load, refusal):
    path = write_npz("a.npz", observations=X, actions=Y, infos=np.array([{}], dtype=object))
    assert_holds(load(path), X, Y)
    assert "pickled Python objects" in refusal(path, inputs="infos")


def test_damaged_numpy_files(refusal):
    np.save("a.npy", X)
    Path("a.npy").write_bytes(Path("a.npy").read_bytes()[:-1])
    assert "cut short" in refusal("a.npy", targets=0)
    np.savez("a.npz", observations=X, actions=Y)
    Path("a.npz").write_bytes(Path("a.npz").read_bytes().replace(X[5].tobytes(), X[6].tobytes()))
    assert "'observations' cannot be unpacked" in refusal("a.npz")


def test_sizes_past_the_limits_are_refused_unread(refusal):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("actions", (10**12, 3), "f4", chunks=(10, 3))
    assert "1,000,000,000,000 rows and 3 columns; the limits are" in refusal("a.h5")
    with open("a.npy", "wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (10**9, 10**6)}
        np.lib.format.write_array_header_2_0(file, header)
    assert "the limits are" in refusal("a.npy", targets=0)


def test_a_missing_filter_is_named(refusal, monkeypatch):
    monkeypatch.setenv("HDF5_PLUGIN_PRELOAD", "::")
    with h5py.File(write_hdf5("a.h5", observations=X), "a") as file:
        file.create_dataset("actions", data=Y, compression=32015, allow_unknown_filter=True)
    assert "needs the HDF5 filter 32015" in refusal("a.h5")


@pytest.mark.parametrize("filters", [{}, {"shuffle": True, "fletcher32": True}, {"scaleoffset": 0}])
def test_h5pys_lzf(load, refusal, monkeypatch, filters):
    monkeypatch.setenv("HDF5_PLUGIN_PRELOAD", "::")
    x = np.arange(3000).reshape(1000, 3) // 70
    with h5py.File("a.h5", "w") as file:
        array = file.create_dataset("x", data=x, chunks=(300, 3), compression="lzf", **filters)
        mask, chunk = array.id.read_direct_chunk((0, 0))
        assert mask == 0, "lzf is left out where it gains nothing"
    assert_holds(load("a.h5", inputs="x[:2]", targets="x[2]"), x[:, :2], x[:, 2])
    Path("a.h5").write_bytes(Path("a.h5").read_bytes().replace(chunk, b"\xff" * len(chunk)))
    assert "'x' cannot be read" in refusal("a.h5", inputs="x[:2]", targets="x[2]")


def test_a_locked_file_with_a_user_block_opens(load):
    with h5py.File("a.mat", "w", userblock_size=512) as file:
        file.update(observations=X, actions=Y)
    with open("a.mat", "rb+") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert_holds(load("a.mat"), X, Y)


def test_minari_episodes_in_numeric_order(load, refusal):
    Path("set/data").mkdir(parents=True)
    with h5py.File("set/data/main_data.hdf5", "w") as file:
        for number, rows in ((10, slice(9, 12)), (2, slice(4, 9)), (0, slice(0, 4))):
            file[f"episode_{number}/observations"] = np.vstack([X[rows], np.full(4, 99)])
            file[f"episode_{number}/actions"] = Y[rows]
    assert_holds(load("set"), X, Y)
    assert_holds(load("set/data/main_data.hdf5"), X, Y)
    with h5py.File("set/data/main_data.hdf5", "a") as file:
        file.update({"episode_11/observations": X, "episode_11/actions": Y[:3]})
    assert "'episode_11/observations' has 12 rows but 'episode_11/actions' has 3" in refusal("set")


@pytest.fixture
def shards():
    folder = Path("shards")
    folder.mkdir()
    for number in (4, 0, 8):
        rows = slice(number, number + 4)
        write_hdf5(folder / f"data_{number}.h5", observations=X[rows], actions=Y[rows])
    (folder / "README.txt").write_text("not data")
    (folder / "._data_0.h5").write_text("not data")
    return folder


def test_shards_in_name_order(load, refusal, shards):
    assert_holds(load(shards), X, Y)
    write_hdf5(shards / "data_9.h5", observations=X[:, :2], actions=Y)
    assert "data_9.h5: it gives 2 inputs and 3 targets" in refusal(shards, skip_unreadable=1)
    assert "folder without" in refusal(".")


def test_unreadable_shards_are_skipped_only_by_choice(load, refusal, shards):
    (shards / "data_5.h5").write_bytes((shards / "data_0.h5").read_bytes()[:1500])
    path = write_hdf5(shards / "data_6.h5", "gzip", observations=X, actions=Y)
    with h5py.File(path, "a") as file:
        file["actions"].id.write_direct_chunk((0, 0), b"not deflated")
    message = refusal(shards)
    assert "shards/data_5.h5" in message
    assert "skip_unreadable" in message
    dataset = load(shards, skip_unreadable=1)
    assert_holds(dataset, X, Y)
    assert dataset["left_out"] == ["skipped the unreadable data_5.h5; skipped the unreadable data_6.h5"]


@pytest.mark.parametrize("attribute", ["scale_factor", "add_offset"])
def test_values_that_netcdf_has_packed_are_not_taken_as_they_are(refusal, attribute):
    with h5py.File(write_hdf5("a.nc", observations=X, actions=(100 * Y).astype("i2")), "r+") as file:
        file["actions"].attrs[attribute] = 0.01
    assert "'actions' is packed" in refusal("a.nc")
