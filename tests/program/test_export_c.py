"""An exported C file, compiled strictly and called as its opening comment says, against `predict`."""

import ast
import ctypes
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import ufmsweep
from harness import ROOT
from mixed_table import AWKWARD_NAME, GRIDS, assert_same_predictions, predicted_by, train
from numpy.testing import assert_array_equal

STRICT = "-std=c99 -pedantic-errors -Wall -Wextra -Wconversion -Wshadow -Wmissing-prototypes -Werror"


def compiled(source, function, outputs, *flags):
    library = source.with_suffix(f".{len(flags)}.so")
    command = ["cc", *STRICT.split(), *flags, "-fPIC", "-c", source, "-o", source.with_suffix(".o")]
    subprocess.run(command, check=True)
    subprocess.run(["cc", "-shared", "-Wl,--no-undefined", command[-1], "-lm", "-o", library], check=True)
    call = ctypes.CDLL(library)[function]
    call.argtypes = [np.ctypeslib.ndpointer(np.float64, flags="C")] * 2

    def predict(matrix):
        predicted = np.full((len(matrix), outputs), np.nan)
        for row, result in zip(np.ascontiguousarray(matrix), predicted, strict=True):
            call(row, result)
        return predicted

    return predict


def matrix_by_manual(source, table):
    """Follows the opening comment, and nothing else."""

    def unquoted(text):
        return ast.literal_eval(text.encode().decode("latin-1")).encode("latin-1").decode()

    columns = []
    for name, kind, lines in re.findall(
        r'inputs\[\d+\]  (".*")(.*)\n((?://  +\S+ = .*\n)*)', source.read_text()
    ):
        values = table[unquoted(name)]
        levels = {unquoted(level): float(code) for code, level in re.findall(r'(\S+) = (".*")', lines)}
        if kind == ", a date":
            values = (values - pd.Timestamp(0)).dt.total_seconds()
        elif kind == ", a category":
            words = values.str.replace("x" * 250, "x" * 200 + "...")
            values = words.map(levels).fillna(-1).mask(words.isna() | (words == "unknown"))
        columns.append(values.to_numpy(float))
    return np.column_stack(columns)


@pytest.mark.parametrize("grid", GRIDS)
def test_it_predicts_as_the_program_does(lab, on_path, grid):
    new, expected = train(lab, grid)
    lab.call("export", "out", "--model", "best", "-o", "arm.c")
    source = lab.folder / "arm.c"
    matrix = matrix_by_manual(source, new)
    for flags in ([], ["-O2", "-ffast-math"]):
        assert_same_predictions(compiled(source, "arm_predict", 3, *flags)(matrix), expected)

    model = ufmsweep.load_model(lab.folder / "out")
    assert_array_equal(model.to_matrix(new), matrix)
    model.to_c(lab.folder / "again/arm.c")
    assert (lab.folder / "again/arm.c").read_text() == source.read_text()


def test_one_job_is_written_under_any_name(lab):
    new, _ = train(lab, "single")
    job = next(row["id"] for row in lab.rows() if row["target"] == 1)
    lab.call("export", "out", "--model", job, "-o", "2 größe.c")
    lab.call("export", "out", "--model", job, "-o", "job.safetensors")
    source = lab.folder / "2 größe.c"
    assert 'outputs[0]  "y_growth"' in source.read_text()
    predict = compiled(source, "model_2_gr____e_predict", 1)
    assert_same_predictions(predict(matrix_by_manual(source, new)), predicted_by(lab, "job.safetensors"))
    assert AWKWARD_NAME in new and not re.search(r"\*/|/\*|\?\?|\u202e", source.read_text())


def test_a_name_with_line_breaks_stays_in_the_comment(lab):
    name = "x\n#error\r\\"
    np.savez(lab.folder / "data.npz", **{name: lab.x[:, 0]}, y=lab.y)
    lab.write(
        "sweep.yaml", (lab.folder / lab.sweep()).read_text().replace("table.csv", "data.npz\n    inputs: x*")
    )
    lab.run()
    lab.call("export", "out", "--model", "best", "-o", "arm.c")
    predicted = compiled(lab.folder / "arm.c", "arm_predict", 3)(lab.x[:, :1].astype(float))
    assert_same_predictions(predicted, predicted_by(lab, "out", "--inputs=x*", data="data.npz"))


@pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
def test_fortran_calls_an_earlier_releases_model(lab):
    stored = ROOT / "tests/fixtures/format-2"
    lab.call("export", stored / "model.safetensors", "-o", "arm.c")
    text = (lab.folder / "arm.c").read_text()
    interface = re.sub("(?m)^//", "", re.search(r"(?s)// +interface\n.*end interface\n", text)[0])
    inputs, outputs = re.findall(r"puts\((\d+)\)", interface)
    program = f"""program main
        implicit none
        {interface}
        double precision :: x({inputs}), y({outputs})
        integer :: status
        do
            read (*, *, iostat=status) x
            if (status /= 0) exit
            call arm_predict(x, y)
            print *, y
        end do
    end program
    """
    command = ["gfortran", "-Wall", "-Werror", lab.write("main.f90", program), "arm.c", "-o", "main"]
    subprocess.run(command, cwd=lab.folder, check=True)
    rows = pd.DataFrame(matrix_by_manual(lab.folder / "arm.c", pd.read_csv(stored / "new.csv")))
    printed = subprocess.check_output(
        lab.folder / "main", input=rows.to_csv(header=False, index=False), text=True
    )
    assert_same_predictions(
        np.loadtxt(printed.splitlines(), ndmin=2), pd.read_csv(stored / "model-predictions.csv")
    )


def test_mistakes_are_named_and_write_nothing(lab):
    model = ROOT / "tests/fixtures/format-2/model.safetensors"
    resnet = ROOT / "tests/fixtures/format-1/resnet/out"
    for words, message in [
        ((model, "-o", "m.onnx"), "to_onnx"),
        ((model.parent / "tuned", "--model", "best", "-o", "m.onnx"), "to_onnx"),
        ((model, "-o", "m.py"), "must end in .safetensors or .c"),
        ((model, "--model", "0" * 16, "-o", "m.c"), "not an output folder"),
        (("table.csv", "-o", "m.c"), "not a safetensors file"),
        ((resnet, "-o", "m.c"), "go together"),
    ]:
        assert message in lab.call("export", *words, expect=2).stderr
    assert not list(lab.folder.glob("m.*"))
