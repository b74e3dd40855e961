"""The sweep files of the paper and of our own studies run on the bundled data as they stand."""

import pytest
from harness import ROOT


@pytest.mark.parametrize(
    ("name", "jobs"),
    [
        ("paper-mujoco", 432),
        ("appendix-b", 3888),
        ("crossover", 486),
        ("multi-task", 756),
        ("best-against-best", 6600),
    ],
)
def test_a_sweep_plans_its_whole_grid(lab, name, jobs, monkeypatch):
    monkeypatch.delenv("UFMSWEEP_DATA", raising=False)
    assert lab.json("plan", ROOT / "sweeps" / f"{name}.yaml", "--json")["jobs"] == jobs
