"""How scripts/gpu-check shares its steps among calls, shown with steps that need no GPU."""

import subprocess

from harness import ROOT

# A step's status comes from the variable of its name. Setting SECONDS stands for time that has passed.
SCRIPT = """
source "$1"
act() { echo "ran $1 within $step_seconds s"; exit "${!1:-0}"; }
export -f act
steps_begin record "$subject"
{
    step_always build 10 act build
    step "the first" 100 act first
    SECONDS=${spent:-0}
    step "the long one" 200 act long
    step "the last" 20 act last
    steps_end
} | tee -a record
"""


def check(lab, subject="these sources", **variables):
    """Returns the exit status, the steps that ran, and the last line."""
    assignments = [f"{name}={value}" for name, value in (variables | {"subject": subject}).items()]
    words = ["env", *assignments, "bash", "-uo", "pipefail", "-c", SCRIPT, "-", ROOT / "scripts/lib/steps.sh"]
    done = subprocess.run(words, cwd=lab.folder, capture_output=True, text=True)
    assert not done.stderr
    lines = done.stdout.splitlines()
    return done.returncode, [line.split()[1] for line in lines if line.startswith("ran ")], lines[-1]


def test_a_second_call_does_the_steps_that_are_left(lab):
    status, ran, verdict = check(lab, spent=300, last=77)
    assert (status, ran) == (75, ["build", "first", "last"]) and verdict.startswith("INCOMPLETE: 2 passed")
    assert check(lab) == (0, ["build", "long"], "COMPLETE: 3 passed, 0 failed, 1 skipped")
    assert "ran first" in (lab.folder / "record").read_text()
    assert check(lab)[1] == ["build", "first", "long", "last"]


def test_a_step_that_timed_out_gets_more_time_and_a_failure_is_not_forgotten(lab):
    assert check(lab, first=1, long=124)[0] == 1
    assert check(lab) == (1, ["build", "long"], "COMPLETE: 3 passed, 1 failed, 0 skipped")
    assert "ran long within 300 s" in (lab.folder / "record").read_text()


def test_other_sources_start_a_new_record(lab):
    check(lab, spent=300)
    assert check(lab, subject="other sources")[1] == ["build", "first", "long", "last"]
    assert "INCOMPLETE" not in (lab.folder / "record").read_text()
