"""Ordinary tables that once gave a wrong model or a flattering error, with `tune` at its defaults."""

import io

import numpy as np
import pandas as pd
import pytest

ROWS = 300


def make_table(seed, rows=ROWS):
    random = np.random.RandomState(seed)
    table = pd.DataFrame(random.uniform(-1, 1, (rows, 3)), columns=["a", "b", "c"])
    table["y1"] = np.sin(2 * table.a) + table.b**2 + 0.02 * random.normal(size=rows)
    table["y2"] = table.a * table.b + table.c + 0.02 * random.normal(size=rows)
    return table


def tune(lab, table, *words, out="out"):
    table.to_csv(lab.folder / "seen.csv", index=False)
    lab.call("tune", "seen.csv", "--targets", "y*", "--effort", "0.1", "--workers", "1", "-o", out, *words)
    return lab.json("best", out, "--json")[0]


def predict(lab, new, out="out"):
    new.to_csv(lab.folder / "new.csv", index=False)
    return pd.read_csv(io.StringIO(lab.call("predict", out, "new.csv").stdout))


def r2(lab, new, out="out"):
    predicted = predict(lab, new, out)
    return 1 - ((predicted - new[predicted.columns]) ** 2).mean() / new[predicted.columns].var(ddof=0)


CHANGES = {
    "a target's unit": lambda t: t.assign(y1=t.y1 * 3e5, y2=t.y2 * 1e-4),
    "an input's unit": lambda t: t.assign(a=t.a * 1e7, b=t.b * 1e-19),
    "a target's offset": lambda t: t.assign(y1=t.y1 + 1e8),
    "an input's offset": lambda t: t.assign(a=t.a + 1.7e9),
    "the order of columns": lambda t: t[t.columns[::-1]],
    "a constant input": lambda t: t.assign(pressure=101325),
    "a constant target": lambda t: t.assign(y3=7.5),
    "a sum of targets": lambda t: t.assign(y3=t.y1 + t.y2),
}


def test_the_quality_depends_on_no_unit_offset_order_or_constant(lab):
    seen, new = make_table(0), make_table(100)
    tune(lab, seen, out="plain")
    plain = r2(lab, new, "plain")
    for number, (name, change) in enumerate(CHANGES.items()):
        tune(lab, change(seen), out=f"out{number}")
        changed = r2(lab, change(new), f"out{number}")[["y1", "y2"]]
        assert (changed > 0.98).all() and (1 - changed < 2 * (1 - plain)).all(), name


def test_a_constant_target_is_predicted_as_it_is(lab):
    answer = tune(lab, make_table(0).assign(y3=7.5))
    assert predict(lab, make_table(1)).y3.to_numpy() == pytest.approx(7.5)
    assert answer["mean_r2"] > 0.98


def test_a_noisy_price_does_not_spoil_a_clean_rate(lab):
    def priced(table):
        return table.assign(
            y1=3e5 + 5e4 * (table.y1 + np.random.RandomState(0).normal(size=ROWS)), y2=table.y2 / 100
        )

    tune(lab, priced(make_table(0)), "--effort", "1.2", "--compare")
    assert r2(lab, priced(make_table(1))).y2 > 0.98


@pytest.mark.parametrize("seen, new", [(101325, 100300), ([0, 5.55e-17, -1.11e-16], 0.001)])
def test_predictions_do_not_depend_on_an_input_that_never_varied(lab, seen, new):
    tune(lab, make_table(0).assign(idle=np.resize(seen, ROWS)))
    usual, changed = (predict(lab, make_table(1).assign(idle=value)) for value in (np.max(seen), new))
    np.testing.assert_allclose(changed, usual, atol=1e-6)


def test_a_far_input_has_a_bounded_effect_and_a_near_one_follows_the_trend(lab):
    tune(lab, make_table(0))
    y2 = predict(lab, pd.DataFrame({"a": 0, "b": 0, "c": [0.95, 1.15, 1e3, 1e30]})).y2
    assert y2[1] - y2[0] == pytest.approx(0.2, rel=0.4)
    assert 1 < y2[2] < 3 and y2[3] == pytest.approx(y2[2], rel=1e-3)


def test_one_wild_cell_does_not_flatten_its_column(lab):
    seen = make_table(0)
    seen.loc[5, "a"] = 1e9
    tune(lab, seen)
    assert (r2(lab, make_table(1)) > 0.95).all()


def test_the_long_tail_of_an_input_counts_where_it_is_real(lab):
    def with_tail(table):
        size = np.random.RandomState(0).lognormal(0, 1.5, len(table))
        return table.assign(b=size, y1=3 * size + table.a - 5, y2=table.c * table.a + size / 10)

    tune(lab, with_tail(make_table(0, 1000)), "--effort", "0.5", "--test-rows", "0")
    assert (r2(lab, with_tail(make_table(1, 1000))) > 0.95).all()


def test_steps_of_30_nanometres_are_no_rounding_residue(lab):
    def in_metres(table):
        steps = np.round(5 * (table.c + 1))
        return table.assign(c=steps * 3e-8, y2=steps)

    tune(lab, in_metres(make_table(0)))
    assert r2(lab, in_metres(make_table(1))).y2 > 0.98


def test_a_zero_among_the_test_rows_changes_no_choice(lab):
    seen = make_table(0)
    seen["y1"] = 10 ** (2 * seen.a + seen.b * seen.c)
    predictions = []
    for last in (1, 0):
        seen.loc[ROWS - 1, "y1"] = last
        answer = tune(lab, seen, "--shuffle-rows", "false", "--effort", "0.6", out=f"out{last}")
        assert answer["warnings"] == ["learnt the logarithm of 'y1'"] and answer["mean_r2"] > 0.9
        predictions.append(predict(lab, make_table(1), f"out{last}"))
    assert predictions[0].equals(predictions[1])


def test_a_target_that_only_one_group_has_is_refused(lab):
    seen = make_table(0).assign(site=np.arange(ROWS) // 30)
    seen.assign(y2=seen.y2.where(seen.site == 3)).to_csv(lab.folder / "seen.csv", index=False)
    refusal = lab.call("tune", "seen.csv", "--targets", "y*", "--group", "site", "--test-rows", "0", expect=2)
    assert "the 30 training rows that have 'y2' are all held out together" in refusal.stderr


def test_a_target_with_a_few_values_spoils_neither_the_others_nor_the_comparisons(lab):
    seen = make_table(0).assign(y3=lambda table: table.y2.where(table.index == 7))
    seen["y2"] = seen.y2.where(seen.index % 40 == 0)
    answer = tune(lab, seen, "--effort", "0.9", "--compare", "--test-rows", "0")
    assert "task" in [comparison["key"] for comparison in answer["comparisons"]]
    assert r2(lab, make_table(1).assign(y3=np.arange(ROWS))).y1 > 0.98


def test_a_target_that_few_rows_of_a_long_table_have_gets_intervals(lab):
    seen = make_table(0, 30000)
    tune(lab, seen.assign(y2=seen.y2.where(seen.index % 600 == 0)))
    make_table(1).to_csv(lab.folder / "new.csv", index=False)
    answer = pd.read_csv(io.StringIO(lab.call("predict", "out", "new.csv", "--interval", "0.9").stdout))
    assert make_table(1).y2.between(answer.y2_low, answer.y2_high).mean() > 0.75


def test_a_target_that_was_never_negative_is_not_predicted_so(lab):
    seen = make_table(0)
    tune(lab, seen.assign(y2=seen.y2.clip(lower=0)))
    predicted = predict(lab, make_table(1) * 3)
    assert predicted.y2.min() == 0 and predicted.y1.min() < 0


def test_targets_that_span_decades_are_learnt_as_logarithms(lab):
    def spanning(table):
        return table.assign(y1=10 ** (2 * table.a + table.b * table.c))

    answer = tune(lab, spanning(make_table(0)), "--effort", "0.6")
    new = spanning(make_table(1))
    assert (predict(lab, new).y1 / new.y1 - 1).abs().median() < 0.05
    assert answer["warnings"] == ["learnt the logarithm of 'y1'"]
    assert tune(lab, spanning(make_table(0)), "--log-targets", "none", out="plain")["warnings"] == []


def walk(random):
    return random.normal(size=(4 * ROWS, 5)).cumsum(0)


def copies(random):
    return random.normal(size=(ROWS, 5)).repeat(4, 0)[random.permutation(4 * ROWS)]


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("draw", [lambda random: random.normal(size=(4 * ROWS, 5)), copies, walk])
def test_with_nothing_to_learn_the_stated_r2_is_not_far_above_zero(lab, draw, seed):
    answer = tune(lab, pd.DataFrame(draw(np.random.RandomState(seed)), columns=make_table(0).columns))
    assert answer["mean_r2"] < 0.25


def test_a_row_teaches_the_targets_that_it_has_even_if_none_has_all(lab):
    seen = make_table(0, 2 * ROWS)
    seen.loc[::2, "y1"] = seen.loc[1::2, "y2"] = np.nan
    answer = tune(lab, seen)
    assert (r2(lab, make_table(1)) > 0.97).all() and answer["mean_r2"] > 0.97
    assert answer["ridge_test_mse"] < answer["constant_test_mse"]


def test_weights_weigh_the_loss_and_the_score(lab):
    seen = make_table(0, 2 * ROWS).assign(w=np.resize([1, 1e-4], 2 * ROWS))
    seen.loc[1::2, ["y1", "y2"]] += 3
    assert tune(lab, seen, "--weight", "w")["mean_r2"] > 0.95
    assert (r2(lab, make_table(1)) > 0.95).all()


def test_the_answer_is_no_worse_than_ridge_where_that_is_the_right_model(lab):
    random = np.random.RandomState(0)
    x = random.normal(size=(100, 5)) @ random.normal(size=(5, 150)) + 0.01 * random.normal(size=(100, 150))
    y = x @ random.normal(size=(150, 40))
    answer = tune(lab, pd.DataFrame(x).add_prefix("x").join(pd.DataFrame(y).add_prefix("y")))
    assert answer["members"][0]["kind"] == "ridge"
    assert answer["ensemble_test_mse"] < 1.05 * answer["ridge_test_mse"] < 0.1 * answer["constant_test_mse"]
    assert "the 24 of 40 targets with the lowest R²" in lab.call("best", "out").stdout
