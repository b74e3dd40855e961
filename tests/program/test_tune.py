"""`tune`. Its design follows the machine's speed, so only budgets far too small or ample are judged."""

import io
import os
import re

import numpy as np
import pytest
from harness import make_samples, wait_until

SHORT = ("--budget", "1s", "--workers", "1")


def tune(lab, *words, data="table.csv", **options):
    return lab.call("tune", data, "--targets", "y*", "-o", "out", *words, **options)


def sweep_text(lab, name="sweep.yaml"):
    return (lab.folder / "out" / name).read_text()


@pytest.mark.parametrize("ranks", [0, 3])
def test_a_table_becomes_a_model_that_predicts_rows_it_has_not_seen(lab, ranks):
    x, y = make_samples(rows=300)
    lab.write_table("table.csv", x[:200], 500 * y[:200] + 40)
    lab.write_table("new.csv", x[200:], y[200:])
    tuned = tune(lab, *SHORT, "--set", "epochs=30", "--no-keep-state", ranks=ranks)
    assert tuned.stdout == lab.call("best", "out").stdout
    assert "200 rows, header on line 1" in tuned.stderr
    assert "180 rows for training and validation, and 20 for the test" in tuned.stderr
    predicted = np.loadtxt(
        io.StringIO(lab.call("predict", "out", "new.csv").stdout), delimiter=",", skiprows=1
    )
    truth = 500 * y[200:] + 40
    assert ((predicted - truth) ** 2).mean() < 0.2 * truth.var(0).mean()


def test_an_ample_budget_covers_every_comparison(lab):
    lab.write_table("table.csv", lab.x, 1000 * lab.y)
    told = tune(lab, "--dry-run", "--budget", "30d").stderr
    text = sweep_text(lab)
    assert "too small" not in told and os.listdir(lab.folder / "out") == ["sweep.yaml"]
    for part in (
        "[none, whiten, normalize]",
        "task: [multi, single]",
        "target_scale: 0.001",
        "folds: 5",
        "halving",
    ):
        assert part in text
    assert lab.json("plan", "out/sweep.yaml", "--json")["jobs"] == 81 * 3 * 5 * (3 + 3)


def test_a_budget_that_is_too_small_says_what_it_leaves_out(lab):
    tuned = tune(lab, "--budget", "0.01s")
    assert "too small to compare preprocessings; that takes about --budget" in tuned.stderr
    assert "too small to compare one network with a network for each target" in tuned.stderr
    assert "the budget is too small for this table" in tuned.stderr
    assert [row["status"] for row in lab.rows()] == ["done"]


def test_more_trainers_are_given_more_to_do(lab):
    def epochs_in_all(workers):
        tune(lab, "--dry-run", "--budget", "10m", "--workers", workers)
        epochs = int(re.search(r"^  epochs: (\d+)", sweep_text(lab), re.MULTILINE)[1])
        return epochs * lab.json("plan", "out/sweep.yaml", "--json")["jobs"]

    assert epochs_in_all(4000) > 10 * epochs_in_all(1)


def test_the_same_request_resumes_and_another_keeps_the_old_file(lab):
    tune(lab, *SHORT, "--dry-run")
    edited = sweep_text(lab) + "# mine\n"
    lab.write("out/sweep.yaml", edited)
    assert "stays as it is" in tune(lab, *SHORT, "--set", "epochs=2").stderr
    assert sweep_text(lab) == edited
    assert "is kept as" in tune(lab, *SHORT, "--dry-run", "--shuffle-rows", "false").stderr
    assert sweep_text(lab, "sweep-1.yaml") == edited and "shuffle_rows" not in sweep_text(lab)


def test_other_values_in_the_table_are_another_request(lab):
    tune(lab, *SHORT, "--dry-run")
    lab.write_table("table.csv", lab.x, lab.y + 1)
    assert "is kept as" in tune(lab, *SHORT, "--dry-run").stderr


def test_a_running_search_keeps_its_file_and_can_be_done_in_pieces(lab):
    request = ("tune", "table.csv", "--targets", "y*", "-o", "out", "--budget", "1h", "--workers", "1")
    running = lab.start(*request)
    wait_until((lab.folder / "out/manifest").exists, "the run to start")
    text = sweep_text(lab)
    assert "held by another run" in tune(lab, *SHORT, expect=2).stderr
    running.terminate()
    lab.finish(running, expect=75)
    assert "stays as it is" in lab.call(*request, "--time-limit", "2s", expect=75).stderr
    assert sweep_text(lab) == text


def test_a_run_that_outlasts_the_budget_answers_from_what_is_done(lab):
    tune(lab, *SHORT, "--set", "epochs=2")
    tuned = tune(lab, *SHORT, "--set", "epochs=[2, 1e8]")
    assert "the answer is from the jobs that are done" in tuned.stderr and "Best" in tuned.stdout
    assert lab.status()["pending"] > 0


def test_names_and_table_options_reach_the_sweep_file_as_text(lab):
    names = ["null", "a: b #c", "$HOME", "größe\\", "y '1'", "y{2}", "y&3"]
    cells = "\n".join(
        ";".join(f"{v:.5f}".replace(".", ",") for v in row) for row in np.hstack([lab.x, lab.y])
    )
    path = lab.folder / "my $HOME: 'data'.csv"
    path.write_bytes(f"made by hand\n{';'.join(names)}\n{cells}\n".encode("cp850"))
    reading = ("--header=2", "--separator=;", "--decimal=,", "--encoding=CP850")
    tune(lab, "--budget=0.01s", "--inputs", ",".join(names[:4]), "--test-rows=7", *reading, data=path.name)
    [row] = lab.rows()
    assert row["dataset"] == path.stem
    predicted = lab.call("predict", "out", path.name, *reading).stdout.splitlines()
    assert predicted[0] == ",".join(names[4:]) and len(predicted) == 1 + len(lab.x)


@pytest.mark.parametrize(
    "third, note, kept",
    [
        (lambda y: y[:, 0] + y[:, 1], "cannot whiten", "[none, normalize]"),
        (lambda y: np.arange(len(y)) == 5, "cannot normalize", "[none]"),  # constant in one fold alone
    ],
)
def test_an_impossible_preprocessing_is_left_out_with_its_reason(lab, third, note, kept):
    y = np.round(64 * lab.y)
    y[:, 2] = third(y)
    lab.write_table("table.csv", lab.x, y)
    told = tune(lab, "--dry-run", "--budget", "30d", "--shuffle-rows", "false").stderr
    assert note in told and "'y2'" in told and f"preprocessing: {kept}" in sweep_text(lab)


def test_one_target_has_nothing_to_whiten_or_to_split(lab):
    told = lab.call("tune", "table.csv", "--targets", "y0", "--dry-run", "--budget", "30d").stderr
    text = (lab.folder / "results/table/sweep.yaml").read_text()
    assert "[none, normalize]" in text and "single" not in text and "too small" not in told


@pytest.mark.parametrize(
    "words, cause",
    [
        (["--budget", "soon"], "--budget: 'soon'"),
        (["--test-rows", "1.5"], "--test-rows: it must be"),
        (["--test-rows", "115"], "leaves 5 rows"),
        (["--test-rows", "0.2", "--train-rows", "50"], "not a share"),
        (["--shuffle-rows", "-1"], "--shuffle-rows: it must be"),
        (["--inputs", "z"], "--inputs"),
        (["--reuse", "nowhere"], "nowhere"),
        (["--dry-run", "--set", "epochs=3"], "edit the file"),
    ],
)
def test_a_bad_request_is_refused_and_writes_nothing(lab, words, cause):
    assert cause in tune(lab, *words, expect=2).stderr
    assert not (lab.folder / "out").exists()


def test_a_name_with_a_comma_is_refused_with_what_to_type(lab):
    lab.write("table.csv", (lab.folder / "table.csv").read_text().replace("y0", '"load, kW"'))
    assert "[,]" in lab.call("tune", "table.csv", "--targets", "load, kW", expect=2).stderr
    assert "to 1 target" in lab.call("tune", "table.csv", "--targets", "load[,] kW", "--dry-run").stderr


def test_pipes_and_images_are_refused(lab):
    os.mkfifo(lab.folder / "pipe")
    assert "save it as a file" in tune(lab, data="pipe", expect=2).stderr
    np.savez(lab.folder / "images.npz", x=np.zeros((20, 8, 8, 3), np.uint8), y=lab.y[:20])
    assert "are images" in tune(lab, "--inputs", "x", data="images.npz", expect=2).stderr
