"""Rows that would give each other away stay on one side of the test split, and folds are cut between them."""

import h5py
import numpy as np
import pytest

AS_TUNE = {"shuffle_rows": "auto", "test_rows": 0.1}


def assert_whole(dataset, column=0):
    """No value of this input occurs in two of the pieces between the cuts, or in one and in the test rows."""
    train, test = dataset["train_inputs"][:, column], dataset["test_inputs"][:, column]
    pieces = [set(piece) for piece in (*np.split(train, dataset["cuts"]), test)]
    assert len(pieces) > 3
    assert all(pieces)
    assert sum(map(len, pieces)) == len(set.union(*pieces))


@pytest.mark.parametrize("keys", [{}, AS_TUNE, {"shuffle_rows": 3, "train_rows": 101, "test_rows": 95}])
def test_a_column_of_groups(load, save, rng, keys):
    sites = rng.integers(12, size=200)
    path = save(site=[f"s{i}" for i in sites], a=sites, b=rng.normal(size=200), y=rng.normal(size=200))
    dataset = load(path, targets="y", group="site", **keys)
    assert dataset["input_names"] == ["a", "b"]
    assert_whole(dataset)


def test_groups_in_a_test_file(load, refusal, save):
    train = save(g=[1, 1, 2, 2], x=[1, 2, 3, 4], y=[1, 2, 3, 5])
    dataset = load(train, test_path=save("u.csv", y=[6, 7], x=[5, 6], g=[2, 3]), targets="y", group="g")
    assert dataset["test_inputs"].tolist() == [[6]]
    assert dataset["remarks"] == ["left out 1 test row for sharing a group with a training row"]
    assert "every group of u.csv" in refusal(
        train, test_path=save("u.csv", g=[1], x=[5], y=[6]), targets="y", group="g"
    )
    assert "all rows of t.csv are in one group" in refusal(
        save(g=[1] * 9, x=range(9), y=range(9)), targets="y", group="g"
    )


def test_episodes_of_d4rl_and_minari(load, refusal, rng):
    lengths = rng.integers(5, 15, 12)
    episodes, ends = np.repeat(np.arange(12), lengths), np.cumsum(lengths) - 1
    observations, actions = (
        np.column_stack([episodes, rng.normal(size=len(episodes))]),
        rng.normal(size=len(episodes)),
    )
    rows = np.arange(len(episodes))
    flags = {"terminals": np.isin(rows, ends[::2]), "timeouts": np.isin(rows, ends[1::2])}
    np.savez("d4rl.npz", observations=observations, actions=actions, **flags)
    with h5py.File("minari.h5", "w") as file:
        for i in range(12):
            file[f"episode_{i}/observations"] = np.vstack([observations[episodes == i], [0, 0]])
            file[f"episode_{i}/actions"] = actions[episodes == i]
    for path in ("d4rl.npz", "minari.h5"):
        assert load(path, group="episode", test_rows=0)["cuts"] == list(ends[:-1] + 1)
        assert_whole(load(path, **AS_TUNE))
        assert load(path, shuffle_rows=0)["cuts"] == []
    np.savez("flat.npz", observations=observations, actions=actions)
    assert "no array `terminals` or `timeouts`" in refusal("flat.npz", group="episode")


@pytest.mark.parametrize("keys", [{}, AS_TUNE])
@pytest.mark.parametrize("noise", [0, 0.01])
def test_copies_stay_together(load, save, rng, keys, noise):
    a, b, y = np.tile(rng.normal(size=(3, 50)), 4)
    dataset = load(save(id=range(200), a=a, b=b, y=y + noise * rng.normal(size=200)), targets="y", **keys)
    assert_whole(dataset)
    assert sum(dataset["rows"]) == 200


def test_replicates_of_a_grid_are_no_copies_but_its_copies_are(load, save, rng):
    a, b = np.tile(np.indices((6, 6)).reshape(2, -1), 4)
    assert load(save(a=a, b=b, y=rng.normal(size=144)), targets="y", **AS_TUNE)["cuts"] == []
    assert len(load(save(a=a, b=b, y=np.tile(rng.normal(size=36), 4)), targets="y", **AS_TUNE)["cuts"]) == 32


def test_a_few_copies_leave_the_order_alone(load, save, rng):
    x = rng.normal(size=300).astype("f4")
    x[200] = x[0]
    np.testing.assert_array_equal(load(save(x=x, y=-x), targets="y", test_rows=0)["train_inputs"].ravel(), x)


def walks(rng, columns):
    return rng.normal(size=(columns, 1000)).cumsum(1)


@pytest.mark.parametrize(
    "inputs",
    [
        lambda rng: walks(rng, 3),
        lambda rng: [*walks(rng, 1), *rng.normal(size=(4, 1000))],
        lambda rng: [np.arange(1000) / 2, *rng.normal(size=(2, 1000))],
    ],
)
@pytest.mark.parametrize("trend", [0, 0.4])
def test_a_walk_keeps_its_order(load, save, rng, inputs, trend):
    y = (walks(rng, 1)[0] + trend * np.arange(1000)).astype("f4")
    path = save(**{f"x{i}": x for i, x in enumerate(inputs(rng))}, y=y)
    dataset = load(path, targets="y", **AS_TUNE)
    np.testing.assert_array_equal(dataset["train_targets"].ravel(), y[:900])
    assert "whole stretches; --shuffle-rows 0 asks for" in dataset["remarks"][0]
    assert load(path, targets="y", shuffle_rows=0)["remarks"] == []


def test_few_groups_need_a_larger_test(load, save, rng):
    x, y = walks(rng, 2)
    path = save(few=np.arange(1000) // 50, many=np.arange(1000) // 5, x=x, y=y)
    for keys, rows in (
        ({}, 100),
        ({"shuffle_rows": "auto"}, 200),
        ({"group": "few"}, 200),
        ({"group": "many"}, 100),
    ):
        assert load(path, targets="y", test_rows="auto", **keys)["rows"][1] == rows


def test_rows_that_soon_forget_are_shuffled_in_stretches(load, save, rng):
    a, b, y = (np.convolve(rng.normal(size=5007), np.ones(8), "valid") for _ in range(3))
    dataset = load(save(row=np.arange(5000) // 100, a=a, b=b, y=y), targets="y", **AS_TUNE)
    assert_whole(dataset)
    assert np.ptp(dataset["test_inputs"][:, 0]) > 5
    other = load("t.csv", targets="y", shuffle_rows="auto:7", test_rows=0.1)
    assert_whole(other)
    assert set(other["test_inputs"][:, 0]) != set(dataset["test_inputs"][:, 0])


@pytest.mark.parametrize("noise", [0.003, 0.01, 0.03])
def test_a_target_that_follows_a_sorted_input_is_no_walk(load, save, rng, noise):
    x = np.sort(rng.normal(size=200))
    assert load(save(x=x, y=x + noise * rng.normal(size=200)), targets="y", **AS_TUNE)["remarks"] == []


def sorted_by(row, columns):
    return columns[:, np.argsort(columns[row])]


@pytest.mark.parametrize(
    "make",
    [
        lambda rng, y: np.indices((10, 10, 10)).reshape(3, -1) / 3,
        lambda rng, y: np.indices((4, 4, 60)).reshape(3, -1) / 20,
        lambda rng, y: sorted_by(0, rng.normal(size=(3, 1000))),
        lambda rng, y: sorted_by(0, rng.normal(size=1000) + 0.1 * rng.normal(size=(3, 1000))),
        lambda rng, y: (x := rng.normal(size=(3, 1000)))[:, np.argsort(y(*x))],
    ],
)
@pytest.mark.parametrize("noise", [0, 0.05])
def test_a_table_that_is_only_sorted_is_shuffled(load, save, rng, make, noise):
    def target(a, b, c):
        return 3 * a + 0.1 * b + np.sin(c)

    a, b, c = make(rng, target)
    path = save(a=a, b=b, c=c, y=target(a, b, c) + noise * rng.normal(size=len(a)))
    dataset, shuffled = (
        load(path, targets="y", **AS_TUNE),
        load(path, targets="y", shuffle_rows=0, test_rows=0.1),
    )
    np.testing.assert_array_equal(dataset["train_inputs"], shuffled["train_inputs"])
    assert dataset["remarks"] == []
