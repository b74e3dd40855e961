"""What the program says will happen is what happens."""

import pytest


@pytest.mark.parametrize(
    ("grid", "words", "how", "from_state"),
    [
        ({}, (), "(going on from a saved state)", 1),
        ({"schedule": "step"}, (), "(from the start)", 0),
        ({}, ("--no-keep-state",), "(from the start)", 0),
    ],
)
def test_more_epochs_go_on_or_start_again(lab, grid, words, how, from_state):
    lab.sweep(**grid)
    assert "1 to train, in out" in lab.run(*words).stderr
    lab.sweep(**grid, epochs=10)
    assert f"1 to do {how}" in lab.call("plan", "sweep.yaml", "-o", "out").stdout
    assert lab.json("plan", "sweep.yaml", "-o", "out", "--json")["from_state"] == from_state
    assert f"1 to train {how}" in lab.run().stderr
    both = lab.call("plan", "sweep.yaml", "-o", "out", "--set", "epochs=11", "--set", "seed=[0, 1]").stdout
    assert ("(1 going on from a saved state, 1 from the start)" in both) == (not grid)


@pytest.mark.parametrize(("words", "trained"), [((), 0), (("--no-keep-state",), 2)])
def test_models_that_need_training_are_counted(lab, words, trained):
    lab.sweep(seed=[0, 1])
    lab.run(*words)
    plan = lab.json("plan", "out", "--save-models", "--json")
    assert (plan["done"], plan["todo"], plan["models"]) == (2, trained, 2)
    assert plan["estimate"]["seconds"] > 0
    assert f"{trained} to do" in lab.call("plan", "out", "--save-models").stdout
    told = lab.run("--save-models").stderr
    assert f"{trained} to train" in told and "2 models to write" in told
    assert lab.json("plan", "out", "--save-models", "--json")["models"] == 0


@pytest.mark.parametrize("command", ["report", "export", "status"])
def test_a_sweep_file_is_not_taken_for_damaged_results(lab, command):
    told = lab.call(command, lab.sweep(), expect=2).stderr
    assert "is a sweep file" in told and "results/NAME" in told and "damaged" not in told
    assert "give an output folder" in lab.call(command, "table.csv", expect=2).stderr


def test_a_rule_for_what_set_left_out_gets_no_warning(lab):
    lab.write(
        "sweep.yaml",
        "datasets: {a: &a {path: table.csv, targets: y*}, b: *a}\n"
        "grid: {architecture: 4x1, weight_decay: 0, epochs: 1}\n"
        "rules:\n- {when: {dataset: b}, set: {epochs: 2}}\n- {when: {dataset: a, seed: 5}, skip: true}\n",
    )
    told = lab.call("plan", "sweep.yaml", "--set", "dataset=a").stderr
    assert told.count("matches no point") == 1 and "sweep.yaml:5:" in told


def test_an_arange_that_includes_its_stop_keeps_it_with_a_warning(lab):
    lab.sweep(weight_decay="{arange: [0.1, 0.4, 0.1]}", momentum="{arange: [0, 0.2, 0.1]}", epochs=0)
    told = lab.run().stderr
    assert told.count("includes its stop") == 1 and "{linspace: [0.1, 0.3, 3]} leaves it out" in told
    assert sorted({row["weight_decay"] for row in lab.rows()}) == [0.1, 0.2, 0.3, 0.4]
