"""`ufmsweep analyze` against NumPy, against what a run records, and on bad input."""

import h5py
import numpy as np
import pytest
from harness import ROOT

TABLE = ("analyze", "table.csv", "--targets", "y*")
SIGMA = np.array([[0.9, 0.8, 0.1], [0.8, 0.9, 0], [0.1, 0, 1 / 3]])


def closed_forms(covariance, decay):
    c, variances = decay**2, np.diag(covariance)
    values, vectors = np.linalg.eigh(covariance / np.sqrt(np.outer(variances, variances)))
    return {
        "multi": np.minimum(c, np.linalg.eigvalsh(covariance)).sum(),
        "single": np.minimum(c, variances).sum(),
        "whiten": min(c, 1) * variances.sum(),
        "normalize": np.minimum(c, values) @ (variances @ vectors**2),
        "j_star": (np.linalg.eigvalsh(covariance) >= c).sum(),
        "k_star": (variances >= c).sum(),
    }


def assert_describes(analysis, covariance, decays):
    correlation = covariance / np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))
    for key, expected in {
        "covariance": covariance,
        "correlation": correlation,
        "eigenvalues": np.linalg.eigvalsh(covariance)[::-1],
        "correlation_eigenvalues": np.linalg.eigvalsh(correlation)[::-1],
        "mean_variance": np.diag(covariance).mean(),
    }.items():
        np.testing.assert_allclose(analysis[key], expected, rtol=1e-11, err_msg=key)
    for prediction, decay in zip(analysis["predictions"], decays, strict=True):
        for key, expected in (closed_forms(covariance, decay) | {"weight_decay": decay}).items():
            assert prediction[key] == pytest.approx(expected, rel=1e-11, abs=0), (decay, key)


def test_the_defaults_are_all_rows_of_actions_and_the_papers_decays(lab):
    with h5py.File(ROOT / "data/swimmer.h5") as file:
        covariance = np.cov(file["actions"][()].T, bias=True)
    analysis = lab.json("analyze", ROOT / "data/swimmer.h5", "--json")
    assert_describes(analysis, covariance, np.logspace(-5, -1, 9))
    assert analysis["rows"] == 1200


def test_rows_targets_and_decays_can_be_chosen(lab):
    words = "--targets y2,y0 --targets 5 --train-rows 50 --weight-decay 0,0.3,0.6,1,3 --json"
    analysis = lab.json("analyze", "table.csv", *words.split())
    assert analysis["targets"] == ["y2", "y0", "y1"]
    assert_describes(analysis, np.cov(lab.y[:50, [2, 0, 1]].T, bias=True), [0, 0.3, 0.6, 1, 3])
    picked = lab.json("analyze", ROOT / "data/hopper.h5", "--targets", "actions[0,2],rewards", "--json")
    assert picked["targets"] == ["actions[0]", "actions[2]", "rewards"]


def test_only_the_targets_are_read(lab):
    lab.write("only.csv", "a,b\n1,2\n3,5\n2,2\n")
    lab.write("notes.csv", "note,a,b\nfirst,1,2\n,3,5\nlast,2,2\nbad,1 kg,1\n")
    plain = lab.json("analyze", "only.csv", "--targets", "a,b", "--json")
    assert "--drop-bad-rows" in lab.call("analyze", "notes.csv", "--targets", "a,b", expect=2).stderr
    assert lab.json("analyze", "notes.csv", "--targets", "a,b", "--drop-bad-rows", "--json") == plain


def test_gaps_and_offsets_leave_the_figures_of_the_known_values(lab):
    values = [[i * 7 % 10, 1e9 + i * 3 % 8, i % 5] for i in range(40)]
    lab.write("t.csv", "x,a,b\n2,,1\n" + "".join(f"{x},{a},{b}\n" for x, a, b in values))
    words = ("analyze", "t.csv", "--targets", "a,b", "--weight-decay", 0, "--json")
    analysis, known = lab.json(*words), np.array(values)[:, 1]
    assert analysis["mean"][0] == pytest.approx(known.mean(), abs=1e-3)
    assert analysis["covariance"][0][0] == pytest.approx(known.var()) and analysis["largest_error"] < 5
    assert "'a' has gaps" in lab.call(*words, "--architecture", "4x1", expect=2).stderr
    assert lab.json(*words, "--architecture", "4x1", "--drop-bad-rows")["rows"] == 40


def test_a_run_records_the_same_predictions(lab):
    lab.sweep(
        weight_decay=0.3,
        epochs=0,
        preprocessing="[none, whiten, normalize]",
        loss="[sum, mean]",
        penalty="[weights, features]",
        feature_decay=1.2,
    )
    lab.run()
    decays = {
        ("sum", "weights"): 0.3,
        ("mean", "weights"): 0.9,
        ("sum", "features"): 0.6,
        ("mean", "features"): 1.8,
    }
    analysis = lab.json(*TABLE, "--train-rows=96", "--weight-decay=0.3,0.9,0.6,1.8", "--json")
    predictions = dict(zip(decays, analysis["predictions"], strict=True))
    for row in lab.rows():
        kind = "multi" if row["preprocessing"] == "none" else row["preprocessing"]
        assert row["ufm_mse"] == pytest.approx(predictions[row["loss"], row["penalty"]][kind], rel=1e-12)


@pytest.mark.parametrize(
    ("header", "row"),
    [("", "{1},{2},{3}"), ("a b c\n", "{1} {2} {3}"), (",a,b,c\n", "{0},{1},{2},{3}")],
    ids=["bare", "named", "pandas"],
)
def test_a_covariance_is_read_in_full_precision(lab, header, row):
    lab.write(
        "sigma.csv", header + "".join(row.format(k, *r) + "\n" for k, r in zip("abc", SIGMA, strict=True))
    )
    analysis = lab.json("analyze", "--covariance", "sigma.csv", "--weight-decay", "0.01,0.7", "--json")
    assert_describes(analysis, SIGMA, [0.01, 0.7])
    assert analysis["rows"] is None and analysis["predictions"][0]["test_bound"]["multi"] is None


def test_the_bounds_use_the_rows_the_largest_error_and_the_risk(lab):
    lab.write("sigma.csv", "9,0\n0,4\n")
    words = "--covariance sigma.csv --weight-decay 1 --train-rows 100 --largest-error 5 --risk 0.1 --json"
    (prediction,) = lab.json("analyze", *words.split())["predictions"]
    assert prediction["complexity"] == {"multi": 3, "single": 3}
    assert prediction["test_bound"]["multi"] == pytest.approx(8 + 75 * np.sqrt(np.log(20) / 200))
    furthest = np.linalg.norm(lab.y - lab.y.mean(axis=0, dtype=float), axis=1).max()
    assert lab.json(*TABLE, "--json")["largest_error"] == pytest.approx(furthest)


@pytest.mark.parametrize(
    ("matrix", "phrases"),
    [
        ("0.9,0.8\n0.8,0.9", ["Whiten? Yes", "below 0.3536", "0.9 times", "between 0.3162 and 1.304"]),
        ("9,0\n0,4", ["Whiten? No", "Normalize? No", "below 3,", "6.5 times", "tie at every decay"]),
        ("1,0\n0,1", ["Whiten? It makes no difference"]),
        ("1,2\n2,4", ["rank is 1", "Whiten? It is not possible", "Normalize? No", "between 0 and 2.236"]),
        ("0,0\n0,0", ["nothing to learn"]),
        ("0.25", ["1 target\n", "Whiten? Yes"]),
    ],
)
def test_advice_comes_with_its_regime(lab, matrix, phrases):
    lab.write("sigma.csv", matrix)
    text = lab.call("analyze", "--covariance", "sigma.csv").stdout
    assert "nan" not in text
    for phrase in phrases:
        assert phrase in text


def test_singular_targets_have_no_whitened_prediction(lab):
    lab.write_table(
        "table.csv", lab.x, np.column_stack([lab.y, lab.y[:, 0] - lab.y[:, 1], np.full(120, 0.1)])
    )
    dependent = lab.json("analyze", "table.csv", "--targets", "y0,y1,y2,y3", "--json")
    assert dependent["rank"] == 3 and "'y0', 'y1', 'y3'" in dependent["advice"]["whiten"]["reason"]
    last = dependent["predictions"][-1]
    assert last["whiten"] is None and last["normalize"] > 0 and last["single"] == pytest.approx(0.04)
    constant = lab.json("analyze", "table.csv", "--targets", "y2,y4", "--json")["predictions"][-1]
    assert (constant["whiten"], constant["normalize"], constant["multi"]) == (None, None, pytest.approx(0.01))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "either a data file or --covariance"),
        ("table.csv --covariance table.csv", "not both"),
        ("table.csv", "say which columns are the targets"),
        ("absent.csv", "absent.csv"),
        ("table.csv --targets y9", "--targets: table.csv: no column is named 'y9'"),
        ("table.csv --targets y0,", "empty item"),
        ("table.csv --targets y0 --train-rows 121", "--train-rows: table.csv has only 120"),
        ("table.csv --targets y0 --weight-decay 0.1,-1", "not '-1'"),
        ("table.csv --targets y0 --risk 1", "--risk"),
        ("table.csv --targets y0 --largest-error 0", "--largest-error"),
        ("--covariance table.csv --targets y0", "whole table"),
        ("--covariance table.csv", "120 rows and 7 columns"),
        ("--covariance absent.csv", "absent.csv"),
    ],
)
def test_bad_usage_names_its_cause(lab, words, cause):
    assert cause in lab.call("analyze", *words.split(), expect=2).stderr


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ("", "empty"),
        ("1,0.5\n0.4,1", "not symmetric"),
        ("-1,0\n0,1", "variance of '0' is -1"),
        ("1,2\n2,1", "not positive semi-definite"),
        ("1,0.9,-0.9\n0.9,1,0.9\n-0.9,0.9,1", "negative eigenvalue"),
        ("a,b\n1,0\nnan,1", "line 3, column 'a'"),
        ("1,0,0\n0,1,0\n0,0", "line 3 has 2 numbers"),
        ("1,0,0\n0,1,0\n0,0,1,7", "line 3 has more than 3"),
    ],
)
def test_a_matrix_that_is_no_covariance_is_refused(lab, matrix, cause):
    lab.write("sigma.csv", matrix)
    assert cause in lab.call("analyze", "--covariance", "sigma.csv", expect=2).stderr


def test_a_table_is_read_as_told_and_the_reading_is_shown(lab):
    text = "Цены;за;год\nвес;код;цена\n2;1.1;850\n3;1.2;1.200\n4;1.3;990\n5;2.1;2.400\n"
    (lab.folder / "t.csv").write_text(text, encoding="cp1251")
    reading = (
        "t.csv: 4 rows, header on line 2, separator ';', decimal ',', encoding cp1251, 1 row passed over"
    )
    words = ("analyze", "t.csv", "--targets", "цена", "--header=2", "--decimal=,", "--encoding=cp1251")
    assert lab.call(*words).stdout.startswith(f"Read {reading}\n")
    assert lab.json(*words, "--json")["mean"] == [1360]
    keys = (
        'path: t.csv, inputs: вес, targets: цена, header: 2, separator: ";", decimal: ",", encoding: cp1251'
    )
    (lab.folder / "s.yaml").write_text(f"datasets:\n  d: {{{keys}}}\ngrid: {{weight_decay: 0, epochs: 1}}\n")
    assert reading in lab.call("plan", "s.yaml").stdout


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("header", "0", "counted from 1"),
        ("separator", "5", "no part of a number"),
        ("decimal", "comma", "'.' or ','"),
        ("encoding", "klingon", "`iconv -l` lists them"),
    ],
)
def test_a_bad_key_of_a_table_is_named(lab, key, value, expected):
    message = lab.call(*TABLE, f"--{key}", value, expect=2).stderr
    assert f"--{key}: " in message and expected in message
    (lab.folder / "s.yaml").write_text(f"datasets:\n  d: {{path: table.csv, {key}: {value}}}\ngrid: {{}}\n")
    message = lab.call("plan", "s.yaml", expect=2).stderr
    assert f"s.yaml:2: datasets.d.{key}: " in message and expected in message


def test_doubts_reach_the_user(lab):
    (lab.folder / "t.csv").write_text("x,y\n1,1\n2,5\n3,3\n7,2\n4,4\n17,15\n")
    (lab.folder / "s.yaml").write_text("datasets:\n  d: {path: t.csv, targets: y}\ngrid: {weight_decay: 0}\n")
    for words in (("analyze", "t.csv", "--targets", "y"), ("plan", "s.yaml", "--set", "epochs=1")):
        assert "holds the sums or means" in lab.call(*words, expect=2).stderr
