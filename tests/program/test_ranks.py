"""Runs under mpirun."""

import h5py
import pytest
from harness import assert_same_bits


def writers(lab, out):
    with h5py.File(lab.folder / out / "results.h5") as file:
        return file.attrs["writer_ranks"]


@pytest.mark.parametrize(
    "grid",
    [
        {
            "architecture": "[8x2, 17-5]",
            "preprocessing": "[none, whiten]",
            "task": "[multi, single]",
            "seed": [0, 1],
            "momentum": 0.9,
        },
        {"seed": [0, 1]},
    ],
    ids=["many rows", "ranks without rows"],
)
def test_results_have_the_same_bits_with_1_2_and_5_ranks(lab, grid):
    lab.sweep(**grid)
    lab.run(out="plain")
    for ranks in (1, 2, 5):
        lab.run(out=f"ranks{ranks}", ranks=ranks)
        assert_same_bits(lab.results(f"ranks{ranks}"), lab.results("plain"))
        assert writers(lab, f"ranks{ranks}") == ranks


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        (["--set", "seed=x"], "not a number"),
        (["--wrokers", "2"], "did you mean '--workers'"),
        (["--device", "cuda"], "no usable GPU"),
    ],
)
def test_an_error_is_told_once_and_leaves_no_rank_waiting(lab, words, phrase):
    lab.sweep()
    assert lab.run(*words, ranks=3, expect=2).stderr.count(phrase) == 1


def test_rank_0_writes_alone_where_mpi_io_fails(lab):
    lab.sweep(seed=[0, 1, 2])
    lab.run(out="plain")
    result = lab.run(ranks=3, env={"OMPI_MCA_io": "^ompio,romio321,romio341"})
    assert "rank 0 writes the results alone" in result.stderr and writers(lab, "out") == 1
    assert_same_bits(lab.results(), lab.results("plain"))


def test_rank_0_writes_alone_where_romio_would_be_refused_a_lock(lab, mishaps):
    lab.sweep(seed=[0, 1, 2])
    result = lab.run(ranks=3, env=mishaps.env() | {"OMPI_MCA_io": "^ompio", "FAULT_NO_LOCKS": "1"})
    assert "cannot lock" in result.stderr and writers(lab, "out") == 1
    assert list(lab.results()["jobs/status"]) == ["done"] * 3


@pytest.mark.parametrize(
    "task",
    [{"PMI_RANK": "0", "PMI_SIZE": "3", "SLURM_PROCID": "0"}, {"SLURM_PROCID": "1"}],
    ids=["pmi2", "none"],
)
def test_tasks_without_mpi_between_them_are_told_to_use_pmix(lab, task):
    lab.sweep()
    alone = {"OMPI_MCA_ess_singleton_isolated": "1", "ASAN_OPTIONS": "detect_leaks=0"}
    assert "--mpi=pmix" in lab.run(env=task | alone, expect=2).stderr
    assert not (lab.folder / "out").exists()


def test_trainers_that_cannot_start_end_the_run_with_the_reason(lab):
    lab.sweep()
    result = lab.run(ranks=2, expect=1, env={"UFMSWEEP_KERNELS": "avx1024"})
    assert "avx1024" in result.stderr and "no trainer could be started" in result.stderr
    assert lab.status()["pending"] == 1
