"""Results files with chosen figures, and ways to read what a report leaves."""

import csv
import shutil
from contextlib import contextmanager
from html.parser import HTMLParser

import h5py
import numpy as np
import pytest
from harness import Lab, read_results

needs_gnuplot = pytest.mark.skipif(not shutil.which("gnuplot"), reason="gnuplot is not installed")

SKIP_SINGLE = "rules:\n  - when: {task: single, preprocessing: whiten}\n    skip: true\n"


# Markup of HTML, JavaScript, Markdown, LaTeX and spreadsheets.
HOSTILE_NAMES = [
    "</script><img src=x onerror=\"document.title='ran'\">",
    "=1+1|*a*[b](c)`d`<i>",
    "\\input{x}$%&#_^~--é",
]


def train_with_names(lab, names, **grid):
    """Runs a sweep in `out` whose three targets have these names."""
    with open(lab.folder / "table.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["x0", "x1", "x2", "x3", *names], *np.hstack([lab.x, lab.y])])
    sweep = lab.folder / lab.sweep(**grid)
    sweep.write_text(sweep.read_text().replace("y*", "[4, 5, 6]"))
    lab.run("--workers", 1)


def train(folder, **grid):
    """Runs a sweep of tiny networks in a folder of its own, and returns the results file."""
    lab = Lab(folder)
    lab.sweep(**{"architecture": "4x1", "epochs": 1} | grid)
    lab.run("--workers", 1)
    return folder / "out" / "results.h5"


def train_both_hypotheses(folder):
    """30 jobs of 600 steps: two decays and three seeds of raw, whitened and three single-task networks."""
    axes = {"preprocessing": "[none, whiten]", "task": "[multi, single]", "seed": [0, 1, 2]}
    return train(folder, rest=SKIP_SINGLE, weight_decay=[0, 0.01], epochs=200, **axes)


class Editor:
    """Changes a copy of a results file, `results.h5` in the lab."""

    def __init__(self, lab, source):
        self.path = lab.folder / "results.h5"
        shutil.copy(source, self.path)
        self.columns = read_results(self.path)

    @contextmanager
    def file(self):
        with h5py.File(self.path, "r+") as file:
            yield file

    def rows(self, **settings):
        matches = np.ones(len(self.columns["jobs/id"]), bool)
        for key, value in settings.items():
            matches &= self.columns[f"jobs/{key}"] == value
        assert matches.any()
        return matches

    def replace(self, name, values):
        values = np.asarray(values)
        with self.file() as file:
            del file[name]
            file[name] = np.char.encode(values, "utf-8") if values.dtype.kind == "U" else values

    def set(self, name, value, **settings):
        rows = self.rows(**settings).reshape(-1, *[1] * (self.columns[name].ndim - 1))
        self.columns[name] = np.where(rows, value, self.columns[name])
        self.replace(name, self.columns[name])

    def settle(self, error, **settings):
        """Makes the jobs end with that error, after a flat learning curve."""
        for name in ("jobs/train_mse", "jobs/test_mse", "curves/train_mse"):
            self.set(name, error, **settings)


def report(lab, source="results.h5", figures=False, **options):
    """Without `figures`, gnuplot is out of reach, which is much faster."""
    return lab.call("report", source, env=None if figures else {"PATH": str(lab.folder / "none")}, **options)


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def read_blocks(path):
    """A figure's data: (description, rows of x, place, mean, least, most, doubtful) for each series."""
    blocks = [block.split("\n", 1) for block in path.read_text().split("# index ")[1:]]
    return [(head.split(": ")[1], np.array(body.split(), float).reshape(-1, 6)) for head, body in blocks]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.rows = [], [], []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "tr":
            self.rows.append([])

    def handle_data(self, data):
        self.texts.append(data)
        if self.lasttag == "td" and data.strip():
            self.rows[-1].append(data)

    def attributes(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]
