"""Brings faults upon a run through tests/faults, finds its processes, and reads its journal."""

import contextlib
import os
import signal
import struct
from collections import Counter, namedtuple
from pathlib import Path

from harness import BUILD, wait_until

FINISHED, CHECKPOINT = 0, 1  # kinds of event
PENDING, DONE = 0, 1  # statuses
FOREVER = 2**62

# A crawling trainer's clock gains about five seconds a step.
EVERY_STEP = ("--checkpoint-every", "1s")
NO_CHECKPOINTS = ("--checkpoint-every", "1000d")

# Two jobs that take a crawling trainer longer than any test waits, and a free one a moment.
LONG_JOBS = {"seed": [0, 1], "momentum": 0.9, "batch_size": 4, "epochs": 125}

Event = namedtuple("Event", "kind id status step")


class Mishaps:
    """Makes environments for a lab's runs. They also mark the processes that are the lab's own."""

    def __init__(self, lab):
        self.lab = lab
        self.log = lab.folder / "calls.log"
        self.release_file = lab.folder / "released"

    def env(self, crawl=None, calls=None, action="fail", first=FOREVER, last=None):
        """`crawl` is in microseconds. Calls that match `calls` are counted anew, and first..last go wrong."""
        self.log.write_text("")
        env = {
            "LD_PRELOAD": str(BUILD / "tests/faults/libufmsweep-faults.so"),
            "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0",
            "FAULT_LOG": str(self.log),
            "FAULT_RELEASE": str(self.release_file),
            "FAULT_ACTION": action,
            "FAULT_FIRST": str(first),
            "FAULT_LAST": str(last or first),
        }
        if crawl is not None:
            env["FAULT_CRAWL"] = str(crawl)
        return env | ({"FAULT_CALLS": calls} if calls else {})

    def crawling(self, **faults):
        return self.env(crawl=10_000, **faults)

    def release(self):
        self.release_file.touch()

    def calls(self):
        return [line.rstrip() for line in self.log.read_text().splitlines()]

    def processes(self, command=None):
        """The ids of the live processes, or of those that run `ufmsweep COMMAND`, each with its rank."""
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                variables = (entry / "environ").read_bytes().split(b"\0")
                words = (entry / "cmdline").read_bytes().split(b"\0")
                wanted = not command or (words[0].endswith(b"ufmsweep") and words[1] == command.encode())
                if wanted and b"FAULT_LOG=" + bytes(self.log) in variables:
                    ranks = [v.partition(b"=")[2] for v in variables if v.startswith(b"PMIX_RANK=")]
                    found[int(entry.name)] = int(ranks[0]) if ranks else 0
        return found

    def rank(self, number):
        return next(process for process, rank in self.processes("run").items() if rank == number)

    def assert_no_process_is_left(self):
        wait_until(lambda: not self.processes(), "every process of the run to end")

    def end_processes(self):
        for process in self.processes():
            send(process, signal.SIGKILL)


def send(process, number):
    with contextlib.suppress(ProcessLookupError):
        os.kill(process, number)


def take_count(payload, at):
    value = shift = 0
    while True:
        value |= (payload[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if payload[at - 1] < 0x80:
            return value, at


def decode_event(payload):
    kind, at = take_count(payload, 0)
    (job,) = struct.unpack_from("<Q", payload, at)
    _revision, at = take_count(payload, at + 16)
    status, at = take_count(payload, at)
    _offset, at = take_count(payload, at + 8)
    return Event(kind, f"{job:016x}", status, take_count(payload, at)[0])


def events(folder):
    """The journal's whole frames, read as docs/output-folder.md describes them."""
    found = []
    for segment in sorted(folder.glob("journal/*.events")):
        rest = segment.read_bytes()
        while len(rest) >= 24 and len(rest) >= (end := 24 + struct.unpack_from("<Q", rest, 8)[0]):
            found.append(decode_event(rest[24:end]))
            rest = rest[end:]
    return found


def times_done(folder):
    return Counter(event.id for event in events(folder) if event.kind == FINISHED and event.status == DONE)


def saved_steps(folder):
    """For each job, the steps of its checkpoints in the order of their recording."""
    steps, latest = {}, {}
    for event in events(folder):
        pauses = event.kind == FINISHED and event.status == PENDING
        # A checkpoint can fall due at a rung, just before the job pauses there.
        if event.kind == CHECKPOINT or (pauses and latest.get(event.id) != (CHECKPOINT, event.step)):
            steps.setdefault(event.id, []).append(event.step)
        latest[event.id] = (event.kind, event.step)
    return steps


def wait_for_checkpoints(folder, jobs=1):
    wait_until(lambda: len(saved_steps(folder)) >= jobs, f"checkpoints of {jobs} jobs")


def wait_for_training(lab, jobs, out="out"):
    """Returns what `status` says once that many jobs have taken steps."""

    def training():
        status = lab.status(out) if (lab.folder / out / "manifest").exists() else {}
        run = status.get("run")
        return status if run and run["training"] >= jobs and run["steps_per_second"] else None

    return wait_until(training, "the jobs to train", pause=0.5)


def assert_nothing_was_repeated(folder):
    assert set(times_done(folder).values()) == {1}
    for steps in saved_steps(folder).values():
        assert steps == sorted(set(steps)), f"a job went back behind its last checkpoint: {steps}"


def unbroken(lab, *words, **options):
    """The results of the lab's sweep, run once without interruption."""
    lab.run("--workers", 1, *words, out="reference", **options)
    return lab.results("reference")


def leave_in_mid_flight(lab, mishaps, *words, jobs=1, env=None):
    """Kills a run of the lab's sweep once that many jobs have checkpoints."""
    run = lab.start(
        "run", "sweep.yaml", "-o", "out", *EVERY_STEP, *words, env=mishaps.crawling() | (env or {})
    )
    wait_for_checkpoints(lab.folder / "out", jobs)
    run.kill()
    lab.finish(run, -signal.SIGKILL)
    mishaps.assert_no_process_is_left()
