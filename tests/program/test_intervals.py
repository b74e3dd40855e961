"""`predict --interval` on fresh rows from the source that it learnt from."""

import numpy as np
import pandas as pd
import pytest
from harness import ROOT
from learning import ask, learn


def noisy(rows, seed):
    """The noise of y grows tenfold with `loud`, on which its mean does not depend."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.uniform(-1, 1, (rows, 3)), columns=["a", "b", "loud"])
    noise = 0.1 * 10 ** (frame.loud / 2) * random.normal(size=rows)
    return frame.assign(y=np.sin(2 * frame.a) + frame.b + noise)


def holds(answer, fresh, name="y"):
    return (answer[f"{name}_low"] <= fresh[name]) & (fresh[name] <= answer[f"{name}_high"])


@pytest.mark.parametrize(
    "sweep",
    [{"ensemble": True, "learning_rate": [0.01, 0.03]}, {}, {"folds": None, "validation": 0.5}],
    ids=["ensemble", "folds", "validation"],
)
def test_intervals_hold_their_share_and_widen_with_the_noise(lab, sweep):
    learn(lab, noisy(2000, 0), **sweep)
    fresh = noisy(4000, 1)
    for level in (0.5, 0.975, 0.9):
        answer = ask(lab, fresh, "--interval", level)
        assert holds(answer, fresh).mean() == pytest.approx(level, abs=0.1 * np.sqrt(level * (1 - level)))
    assert list(answer) == ["y", "y_low", "y_high"] and answer.y.equals(ask(lab, fresh).y)
    width, quiet, loud = answer.y_high - answer.y_low, fresh.loud < -0.6, fresh.loud > 0.6
    assert width[loud].mean() > 3 * width[quiet].mean()
    assert holds(answer, fresh)[loud].mean() > 0.83


def test_intervals_widen_where_the_members_disagree(lab):
    learn(lab, noisy(100, 0).drop(columns="loud"), seed=[0, 1], input_scaling="standardize")
    answer = ask(lab, pd.DataFrame({"a": [0, 30], "b": [0, 30]}), "--interval", 0.9)
    width = answer.y_high - answer.y_low
    assert width[1] > 1.2 * width[0]


def test_intervals_follow_logarithms_floors_offsets_gaps_and_constants(lab):
    def make(rows, seed):
        random = np.random.default_rng(seed)
        a = random.uniform(-1, 1, rows)
        noise = random.normal(size=(3, rows))
        return pd.DataFrame(
            {
                "a": a,
                "y_decades": np.exp(5 * a + 0.2 * noise[0]),
                "y_floor": np.maximum(a + 0.3 * noise[1], 0),
                "y_gaps": 1e9 + a + 0.1 * noise[2],
                "y_same": 0.5,
            }
        )

    seen, fresh = make(1200, 0), make(3000, 1)
    seen.loc[::2, "y_gaps"] = np.nan
    learn(lab, seen, "test_rows: 0, log_targets: [y_decades]", task="single")
    answer = ask(lab, fresh, "--interval", 0.9)
    for name in ("y_decades", "y_floor", "y_gaps"):
        assert 0.86 < holds(answer, fresh, name).mean() < 0.94, name
    assert answer.y_floor_low.min() == 0 and holds(answer, fresh, "y_same").all()
    ratio = answer.y_decades_high / answer.y_decades_low
    assert ratio.quantile(0.05) > 1.5 and ratio.quantile(0.95) < 3


def test_intervals_hold_for_new_groups(lab):
    def make(groups, seed):
        random = np.random.default_rng(seed)
        site = np.repeat(np.arange(groups), 20)
        mark, shift = random.normal(size=(groups, 4))[site], random.normal(size=groups)[site]
        frame = pd.DataFrame(mark + 0.01 * random.normal(size=mark.shape), columns=list("abcd"))
        return frame.assign(site=site, y=shift + 0.05 * random.normal(size=len(site)))

    learn(lab, make(60, 0), "test_rows: 0, group: site")
    fresh = make(300, 1)
    assert holds(ask(lab, fresh, "--interval", 0.9), fresh).mean() > 0.85
    # Its 1,200 rows would allow this level, were they independent.
    assert "too few rows" in lab.call("predict", "out", "new.csv", "--interval", 0.998, expect=2).stderr


def test_the_test_rows_take_no_part_and_best_gives_their_coverage(lab):
    seen, answers = noisy(500, 0), []
    for test_rows in (noisy(300, 1) * 3, noisy(300, 2)):
        learn(lab, pd.concat([seen, test_rows]), "test_rows: 300")
        answers.append(ask(lab, noisy(50, 3) * 1.2, "--interval", 0.9, "--outside"))
    pd.testing.assert_frame_equal(*answers)
    held = holds(ask(lab, test_rows, "--interval", 0.9), test_rows).mean()
    assert lab.json("best", "out", "--json")[0]["coverage"] == pytest.approx(held)


def test_the_exported_file_gives_the_same_intervals(lab):
    learn(lab, noisy(400, 0), ensemble=True, learning_rate=[0.01, 0.03])
    lab.call("export", "out", "--model", "best", "-o", "model.safetensors")
    fresh, options = noisy(50, 1) * 1.2, ("--interval", 0.8, "--outside")
    pd.testing.assert_frame_equal(
        ask(lab, fresh, *options, source="model.safetensors"), ask(lab, fresh, *options)
    )


def test_a_level_that_cannot_be_had_is_refused_with_the_reason(lab):
    def complaint(level, source="out"):
        done = lab.call("predict", source, "seen.csv", "--interval", level, expect=2)
        assert not done.stdout
        return done.stderr

    learn(lab, noisy(30, 0), epochs=2)
    assert len(ask(lab, noisy(3, 1), "--interval", 0.96)) == 3
    assert "30 held-out rows, which allows levels up to 0.96" in complaint(0.99)
    for level in ("0", "1", "90", "nan", "90%"):
        assert "between 0 and 1" in complaint(level)
    old_model = next((ROOT / "tests/fixtures/format-2").rglob("*.safetensors"))
    assert "validation rows" in complaint(0.9, old_model)
    learn(lab, noisy(30, 0), epochs=2, folds=None)
    assert "validation rows" in complaint(0.9)
