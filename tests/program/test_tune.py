"""`tune`: its rounds, its folder and its options. No test depends on how fast the machine is."""

import os
import re
import signal

import numpy as np
import pytest
from harness import make_samples, wait_until
from mishaps import events

SHORT = ("--effort", "0.1", "--workers", "1")
# The effort is counted for the sweep as written, so with few epochs a long search is quick.
MANY_ROUNDS = ("--effort", "8", "--set", "epochs=2")


def tune(lab, *words, data="table.csv", out="out", **options):
    return lab.call("tune", data, "--targets", "y*", "-o", out, *words, **options)


def sweep_text(lab, name="sweep.yaml"):
    return (lab.folder / "out" / name).read_text()


def predictions(lab, source="out", data="table.csv"):
    return np.loadtxt(lab.call("predict", source, data).stdout.splitlines()[1:], delimiter=",")


@pytest.mark.parametrize("ranks", [0, 3])
def test_a_table_becomes_a_model_that_predicts_rows_it_has_not_seen(lab, ranks):
    x, y = make_samples(rows=300)
    lab.write_table("table.csv", x[:200], 500 * y[:200] + 40)
    lab.write_table("new.csv", x[200:], y[200:])
    tuned = tune(lab, "--effort", "0.7", "--set", "epochs=30", "--no-keep-state", ranks=ranks)
    assert "200 rows, header on line 1" in tuned.stderr
    assert "180 rows for training and validation, and 20 for the test" in tuned.stderr
    assert not list(lab.folder.glob("out/states/*"))
    predicted, truth = predictions(lab, data="new.csv"), 500 * y[200:] + 40
    assert ((predicted - truth) ** 2).mean() < 0.1 * truth.var(0).mean()
    assert (predictions(lab, "out/model.safetensors", "new.csv") == predicted).all()


def test_it_ends_on_one_screen_with_each_targets_error(lab):
    lines = tune(lab, *SHORT).stdout.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 100
    for target in lab.json("best", "out", "--json")[0]["targets"]:
        (line,) = (line.split() for line in lines if line.split()[:1] == [target["name"]])
        assert line[1:3] == [f"{target['ensemble_test_mse'] ** 0.5:.3g}", f"{target['r2']:.4f}"]
    assert any(line.startswith("Next: ufmsweep predict out ") for line in lines)


def test_an_effort_gives_the_same_model_on_any_trainers_and_in_pieces(lab):
    tune(lab, *MANY_ROUNDS, "--workers", "1")
    expected = (lab.folder / "out/model.safetensors").read_bytes()
    tune(lab, *MANY_ROUNDS, "--effort", "2", out="pieces", ranks=3)
    earlier = events(lab.folder / "pieces")
    tune(lab, *MANY_ROUNDS, "--workers", "2", out="pieces")
    assert (lab.folder / "pieces/model.safetensors").read_bytes() == expected
    assert events(lab.folder / "pieces")[: len(earlier)] == earlier
    assert sweep_text(lab).count("# Round") > 3
    assert "; 0 trained now" in tune(lab, *MANY_ROUNDS).stderr


def test_a_budget_says_which_effort_repeats_its_model(lab):
    (effort,) = re.findall(r"--effort\s+([\d.]+)\s+repeats", tune(lab, "--budget", "1.5s").stdout)
    tune(lab, "--effort", effort, out="again")
    assert (predictions(lab, "again") == predictions(lab)).all()
    assert "; 0 trained now" in tune(lab, "--budget", "1s").stderr


def test_a_killed_search_goes_on_to_the_same_model(lab):
    tune(lab, *MANY_ROUNDS, out="unbroken")
    for rounds in (2, 4):
        running = lab.start("tune", "table.csv", "--targets", "y*", "-o", "out", *MANY_ROUNDS)
        path = lab.folder / "out/sweep.yaml"
        wait_until(lambda p=path, r=rounds: p.exists() and f"# Round {r}" in p.read_text(), "a round", 0.002)
        os.killpg(running.pid, signal.SIGKILL)
        running.communicate()
        assert predictions(lab).shape == lab.y.shape
    tune(lab, *MANY_ROUNDS)
    assert (predictions(lab) == predictions(lab, "unbroken")).all()


def test_the_test_rows_take_no_part_in_any_choice(lab):
    request = ("--effort", "2", "--set", "epochs=5", "--shuffle-rows", "false")
    tune(lab, *request)
    lab.write_table("other.csv", lab.x, np.vstack([lab.y[:108], -lab.y[108:]]))
    tune(lab, *request, data="other.csv", out="other")
    assert (predictions(lab, "other") == predictions(lab)).all()


def test_the_sweep_file_gives_the_same_model_by_itself(lab):
    tune(lab, "--effort", "0.5")
    lab.run(source="out/sweep.yaml", out="again")
    assert (predictions(lab, "again/model.safetensors") == predictions(lab)).all()


def test_losers_give_up_their_states_and_lost_ones_are_trained_again(lab):
    request = ("--effort", "15", "--set", "epochs=1", "--set", "architecture=32x3", "--set", "embedding=none")
    tune(lab, *request)
    expected, rows = predictions(lab), lab.rows()
    kept = [
        lab.call("export", "out", "--model", row["id"], "-o", "job", expect=None).returncode == 0
        for row in rows[::5]
    ]
    assert 16 <= sum(kept) < len(kept)
    assert sum(path.stat().st_size for path in lab.folder.glob("out/states/*")) < 5 * sum(kept) * 11000
    for path in [*lab.folder.glob("out/states/*"), lab.folder / "out/model.safetensors"]:
        path.unlink()
    assert "gone" in lab.call("predict", "out", "table.csv", expect=2).stderr
    tune(lab, *request)
    assert (predictions(lab) == expected).all()


def test_the_papers_questions_are_put_to_twins_and_come_first_only_if_asked(lab):
    tune(lab, "--effort", "1.3", "--set", "epochs=3")
    assert {(row["preprocessing"], row["task"]) for row in lab.rows()} == {("normalize", "multi")}
    tune(lab, "--effort", "1.3", "--compare", out="asked")
    comparisons = lab.json("best", "asked", "--json")[0]["comparisons"]
    assert len(comparisons) == 4
    for comparison in comparisons:
        first, second = comparison["first"]["settings"], comparison["second"]["settings"]
        assert {key for key in first if first[key] != second[key]} <= {
            "preprocessing",
            "task",
            "target_scale",
        }


def test_targets_that_cannot_be_whitened_are_compared_without_that(lab):
    y = np.round(64 * lab.y)
    y[:, 2] = y[:, 0] + y[:, 1]
    lab.write_table("table.csv", lab.x, y)
    told = tune(lab, "--dry-run", "--compare").stderr
    assert "cannot whiten" in told and "'y2'" in told
    assert "preprocessing: none" in sweep_text(lab) and "whiten" not in sweep_text(lab)


def test_a_dry_run_is_wider_for_more_trainers_and_says_what_disk_it_needs(lab):
    def count_jobs(workers):
        assert "of disk" in tune(lab, "--dry-run", "--budget", "10m", "--workers", workers).stderr
        return lab.json("plan", "out/sweep.yaml", "--json")["jobs"]

    assert 4 * count_jobs(1) < count_jobs(128) >= 4 * 128
    assert os.listdir(lab.folder / "out") == ["sweep.yaml"]


def test_nothing_stale_passes_for_new_and_nothing_is_lost(lab):
    tune(lab, *SHORT)
    lab.call("report", "out")
    model, edited = (lab.folder / "out/model.safetensors").read_bytes(), sweep_text(lab) + "# mine\n"
    lab.write("out/sweep.yaml", edited)
    assert "has edits" in tune(lab, *SHORT).stderr
    assert sweep_text(lab, "sweep-1.yaml") == edited

    lab.write_table("table.csv", lab.x, lab.y + 100)
    tune(lab, *SHORT, "--dry-run")
    assert (lab.folder / "out/model-1.safetensors").read_bytes() == model
    assert not {"model.safetensors", "report"} & set(os.listdir(lab.folder / "out"))
    lab.call("run", "out")
    assert predictions(lab, "out/model.safetensors").mean() == pytest.approx(100, abs=1)


def test_files_of_one_name_get_a_folder_each(lab):
    lab.write("2024/table.csv", (lab.folder / "table.csv").read_text())
    paths = ("table.csv", "2024/table.csv", "./2024/../table.csv")
    written = [lab.call("tune", path, "--targets", "y*", "--dry-run").stdout.strip() for path in paths]
    assert written == [f"results/{name}/sweep.yaml" for name in ("table", "table-2", "table")]


def test_saved_models_follow_the_names_of_the_header(lab):
    tune(lab, *SHORT, "--save-models")
    model = next(lab.folder.glob("out/models/*"))
    expected = predictions(lab, model), predictions(lab)
    lab.write("table.csv", (lab.folder / "table.csv").read_text().replace("x0,x1", "x1,x0"))
    assert "; 0 trained now" in tune(lab, *SHORT, "--save-models").stderr
    np.testing.assert_array_equal((predictions(lab, model), predictions(lab)), expected)


def test_a_running_search_keeps_its_folder_and_stops_as_a_run_does(lab):
    request = ("tune", "table.csv", "--targets", "y*", "-o", "out", "--budget", "1h", "--set", "epochs=1e8")
    running = lab.start(*request)
    wait_until((lab.folder / "out/sweep.yaml").exists, "the run to start")
    assert "held by another run" in tune(lab, *SHORT, expect=2).stderr
    running.terminate()
    lab.finish(running, expect=75)
    assert "the same command goes on" in lab.call(*request, "--time-limit", "1s", expect=75).stderr


def test_names_and_table_options_reach_the_sweep_file_as_text(lab):
    names = ["null", "a: b #c", "$HOME", "größe\\", "y '1'", "y{2}", "y&3"]
    cells = "\n".join(
        ";".join(f"{v:.5f}".replace(".", ",") for v in row) for row in np.hstack([lab.x, lab.y])
    )
    path = lab.folder / "my $HOME: 'data'.csv"
    path.write_bytes(f"made by hand\n{';'.join(names)}\n{cells}\n".encode("cp850"))
    reading = ("--header=2", "--separator=;", "--decimal=,", "--encoding=CP850")
    tune(lab, "--budget=0.01s", "--inputs", ",".join(names[:4]), "--test-rows=7", *reading, data=path.name)
    assert lab.rows()[0]["dataset"] == path.stem
    predicted = lab.call("predict", "out", path.name, *reading).stdout.splitlines()
    assert predicted[0] == ",".join(names[4:]) and len(predicted) == 1 + len(lab.x)


@pytest.mark.parametrize(
    "words, cause",
    [
        (["--effort", "0"], "--effort: it must be"),
        (["--effort", "1", "--budget", "1s"], "one of the two"),
        (["--set", "epochs=-1"], "epochs"),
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
