"""The command that a refusal prints makes a table with the same numbers."""

import io
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
import ufmsweep
from harness import ROOT
from mixed_table import assert_same_predictions, make_table
from ufmsweep._convert import convert

NAME = "-it's $(touch planted) `my` dätä"


def write_arrow_stream(table, path):
    records = pa.Table.from_pandas(table)
    with pa.ipc.new_stream(path, records.schema) as writer:
        writer.write_table(records)


def write_workbook(table, path):
    with path.open("wb") as file, pd.ExcelWriter(file, engine="openpyxl") as workbook:
        pd.DataFrame({"Read me": []}).to_excel(workbook, sheet_name="cover", index=False)
        pd.DataFrame(["A title"]).to_excel(workbook, sheet_name="data", header=False, index=False)
        table.to_excel(workbook, sheet_name="data", index=False, startrow=2)
        pd.DataFrame({"note": ["NA"]}).to_excel(workbook, sheet_name="notes", index=False)


def write_arff(table, path):
    attributes = "".join(f"@ATTRIBUTE '{name}'\tREAL\n" for name in table)
    path.write_text(f"% a comment\n@RELATION r\n{attributes}@DATA\n{table.to_csv(header=False, index=False)}")


WRITERS = {
    "Parquet": pd.DataFrame.to_parquet,
    "Arrow file": pd.DataFrame.to_feather,
    "Arrow stream": write_arrow_stream,
    "Excel": write_workbook,
    "ARFF": write_arff,
}


def shell(lab, command):
    env = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    script = f'python() {{ "$0" "$@"; }}; {command}'
    return subprocess.run(
        ["sh", "-c", script, sys.executable], cwd=lab.folder, env=env, capture_output=True, text=True
    )


def sweep_over(lab, data):
    text = (lab.folder / lab.sweep(epochs=1)).read_text()
    return lab.write("sweep.yaml", text.replace("table.csv", f'"{data}"'))


def job_ids(lab, data):
    sweep_over(lab, data)
    lab.run()
    return [row["id"] for row in lab.rows()]


@pytest.mark.parametrize("kind", WRITERS)
def test_the_printed_command_works(lab, kind):
    WRITERS[kind](pd.read_csv(lab.folder / "table.csv"), lab.folder / NAME)
    refusal = lab.call("plan", sweep_over(lab, NAME), expect=2).stderr
    message, command = refusal.split("convert it with: ")
    assert kind in message
    done = shell(lab, command)
    assert done.returncode == 0, done.stderr
    assert not (lab.folder / "planted").exists()
    assert job_ids(lab, f"{NAME}.csv") == job_ids(lab, "table.csv")


def test_vectors_are_spread_and_only_a_named_index_is_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame({"state": [[1.5, 2], None, [3, 4]], "y": [1, 2, 3]}, index=[7, 3, 5])
    table.to_parquet("a")
    table.rename_axis("time").to_parquet("b")
    convert(Path("a"), Path("a.csv"))
    convert(Path("b"), Path("b.csv.gz"))
    assert Path("a.csv").read_text() == "state_0,state_1,y\n1.5,2.0,1\n,,2\n3.0,4.0,3\n"
    assert list(pd.read_csv("b.csv.gz")["time"]) == [7, 3, 5]


def test_arff_may_have_text_dates_gaps_and_sparse_rows(tmp_path):
    attributes = [
        '"floor area" numeric',
        "'due date' date 'yyyy-MM-dd'",
        "city {Zürich,'b c'}",
        "name string",
    ]
    lines = ["@relation\tr", *(f"@attribute\t{each}" for each in attributes), "@data"]
    rows = ["1.5, 2020-01-01, Zürich, 'x, y'", "?,2020-01-02,'b c',z", "{1 2020-01-03, 2 Zürich, 3 w}"]
    (tmp_path / "a").write_text("\r\n".join(lines + rows), encoding="utf-8-sig")
    convert(tmp_path / "a", tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().splitlines() == [
        "floor area,due date,city,name",
        '1.5,2020-01-01,Zürich,"x, y"',
        ",2020-01-02,b c,z",
        "0.0,2020-01-03,Zürich,w",
    ]


def test_a_sheet_can_be_chosen_and_nothing_is_overwritten(lab):
    book, out = lab.folder / "book.xlsx", lab.folder / "out.csv"
    write_workbook(pd.DataFrame({"y": [1]}), book)
    with pytest.raises(ValueError, match="choose from .*'notes'"):
        convert(book, out, "Notes")
    with pytest.raises(ValueError, match="not a Parquet, Arrow, Excel or ARFF"):
        convert(lab.folder / "table.csv", out)
    convert(book, out, "notes")
    again = shell(lab, "python -m ufmsweep convert book.xlsx out.csv")
    assert again.returncode == 2 and "exists already" in again.stderr
    assert out.read_text() == "note\nNA\n"


def test_types_reach_tune_and_predict_from_parquet(lab, on_path):
    table = make_table().astype({"postcode": "category"}).rename(columns={"postcode": "code, postal"})
    table["shop"] = ["007", "008"] * 100
    table["month"] = table.pop("when").dt.to_period("W")
    table["y_stars"] = pd.Categorical([1, 2, 3, 4] * 50)
    table.to_parquet(lab.folder / "sales.parquet")
    write_workbook(table.assign(month=table["month"].dt.start_time), lab.folder / "new.xlsx")

    done = shell(lab, "python -m ufmsweep tune sales.parquet --targets 'y_*' --effort 0.1 --workers 1")
    assert done.returncode == 0, done.stderr
    model = ufmsweep.load_model(lab.folder / "results/sales")
    assert list(model.levels) == ["kind", "code, postal", "shop"] and "month" in model.input_names
    assert "0 trained now" in lab.call("run", "results/sales/sweep.yaml", "-o", "results/sales").stderr

    for data in ("sales.parquet", "new.xlsx --sheet data"):
        done = shell(lab, f"python -m ufmsweep predict results/sales {data}")
        assert_same_predictions(pd.read_csv(io.StringIO(done.stdout)), model.predict(table))
    assert shell(lab, "python -m ufmsweep predict nothing new.xlsx").returncode == 2
    advice = shell(lab, "python -m ufmsweep convert sales.parquet sales.csv").stderr
    assert "--categories 'code? postal,shop,y_stars'" in advice
