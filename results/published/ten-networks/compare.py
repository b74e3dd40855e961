"""Sets the measured training errors of the published runs against three models, and prints how they fare.

Usage: python compare.py [UFMSWEEP]      needs pandas; writes errors.csv and ratios.csv for figures.gp

No model depends on training, so `ufmsweep analyze` gives their errors.
Jobs that were carried on count as they ended.
"""

import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).resolve().parent
DATA = HERE.parents[2] / "data"
TRAIN_ROWS = {"reacher": 1000, "swimmer": 1000, "hopper": 10000}
NARROW = ["16x1", "16x3"]  # from the run at full length, which was in view while the ReLU model was made
MODELS = ["ufm", "linear", "relu"]
NETWORK = ["dataset", "architecture", "weight_decay"]
SETTING = [*NETWORK, "preprocessing", "target"]
JOB = [*SETTING, "seed"]
LEAST_DECAY = 0.003
ALL_TARGETS = -1


def call(program: str, *words: object) -> str:
    return subprocess.run([program, *map(str, words)], stdout=subprocess.PIPE, check=True, text=True).stdout


def done_jobs(program: str, results: Path) -> pd.DataFrame:
    jobs = pd.read_csv(io.StringIO(call(program, "export", results)))
    return jobs[(jobs["status"] == "done") & (jobs["weight_decay"] >= LEAST_DECAY)]


def predictions(program: str, dataset: str, depth: int, decay: float) -> list[dict[str, object]]:
    """For each way to train. The width changes nothing, as long as it is at least the number of targets."""
    options = ["--train-rows", TRAIN_ROWS[dataset], "--architecture", f"16x{depth}", "--weight-decay", decay]
    analysis = json.loads(call(program, "analyze", DATA / f"{dataset}.h5", *options, "--json"))
    (models,) = analysis["network"]["predictions"]
    network = {"dataset": dataset, "depth": depth, "weight_decay": decay}
    rows = []
    for preprocessing, key in (("none", "multi"), ("whiten", "whiten"), ("normalize", "normalize")):
        errors = {model: models[model][key] for model in ("linear", "relu")}
        variance = np.trace(analysis["covariance"])
        rows.append(
            network | errors | {"preprocessing": preprocessing, "target": ALL_TARGETS, "variance": variance}
        )
    for target, variance in enumerate(np.diag(analysis["covariance"])):
        errors = {model: models[model]["single_by_target"][target] for model in ("linear", "relu")}
        rows.append(network | errors | {"preprocessing": "none", "target": target, "variance": variance})
    return rows


def print_changes(stopped: pd.DataFrame, carried_on: pd.DataFrame) -> None:
    changes = (carried_on.set_index(JOB)["train_mse"] / stopped.set_index(JOB)["train_mse"]).dropna()
    print(f"Of {len(changes)} jobs that were carried on, these changed by over 10%")
    print(changes[(changes - 1).abs() > 0.1].to_string(float_format="%.2f"), end="\n\n")


def jobs_with_predictions(program: str) -> pd.DataFrame:
    narrow = done_jobs(program, HERE.parent / "appendix-b/results.h5")
    stopped = done_jobs(program, HERE / "results.h5").query("architecture not in @NARROW")
    carried_on = done_jobs(program, HERE / "carried-on.h5")
    print_changes(stopped, carried_on)
    wide = pd.concat([carried_on, stopped]).drop_duplicates(JOB)
    jobs = pd.concat([narrow, wide]).rename(columns={"train_mse": "measured", "ufm_mse": "ufm"})
    jobs[["width", "depth"]] = jobs["architecture"].str.split("x", expand=True).astype(int)
    networks = jobs[["dataset", "depth", "weight_decay"]].drop_duplicates().itertuples(index=False)
    return jobs.merge(pd.DataFrame([row for network in networks for row in predictions(program, *network)]))


def errors_by_setting(jobs: pd.DataFrame) -> pd.DataFrame:
    errors = (
        jobs.groupby([*SETTING, "width", "depth"])[["measured", "variance", *MODELS]].mean().reset_index()
    )
    return errors.assign(learnt=(errors["measured"] < 0.99 * errors["variance"]).astype(int))


def ratios_by_network(jobs: pd.DataFrame) -> pd.DataFrame:
    """Multi-task over summed single-task error on raw targets, with its range over seeds."""
    raw = jobs[jobs["preprocessing"] == "none"]
    keys, columns = [*NETWORK, "width", "depth", "seed"], ["measured", "variance", *MODELS]
    multi = raw[raw["target"] == ALL_TARGETS].groupby(keys)[columns].sum()
    single = raw[raw["target"] != ALL_TARGETS].groupby(keys)[columns].sum()
    by_seed = multi / single
    by_seed["learnt"] = np.minimum(multi["measured"], single["measured"]) < 0.99 * multi["variance"]
    by_seed = by_seed[np.isclose(by_seed["variance"], 1)]  # every target has its network
    seeds = by_seed.groupby(keys[:-1])
    ratios = seeds[["measured", *MODELS]].mean()
    measured = seeds["measured"]
    return ratios.assign(
        least=measured.min(),
        most=measured.max(),
        seeds=measured.size(),
        learnt=seeds["learnt"].max().astype(int),
    ).reset_index()


def print_sizes(errors: pd.DataFrame) -> None:
    misses = errors[MODELS].rdiv(errors["measured"], axis=0)
    is_close = (misses >= 0.5) & (misses <= 2)
    group = errors["architecture"].isin(NARROW).map({True: "narrow", False: "wide"})
    print("Settings within a factor of two")
    for keys in ([group], [group, errors["learnt"]], [group, errors["weight_decay"]]):
        print(is_close.assign(of=1).groupby(keys).sum().to_string(), end="\n\n")
    print("Measured over predicted")
    spread = misses.groupby([group, errors["weight_decay"]]).agg(["min", "median", "max"])
    print(spread.to_string(float_format="%.2f"), end="\n\n")


def print_sides(ratios: pd.DataFrame) -> None:
    clear = ratios[(ratios["least"] > 1.03) | (ratios["most"] < 0.97)]
    sides = np.sign((clear[MODELS] - 1).round(3))
    is_right = sides.eq(np.sign(clear["measured"] - 1), axis=0)
    group = clear["architecture"].isin(NARROW).map({True: "narrow", False: "wide"})
    print("The right side, where every seed's ratio is over 3% from 1")
    print(is_right.assign(of=1).groupby(group).sum().to_string(), end="\n\n")
    print(ratios.drop(columns=["width", "depth"]).to_string(index=False, float_format="%.3g"))


def main(program: str) -> None:
    jobs = jobs_with_predictions(program)
    errors, ratios = errors_by_setting(jobs), ratios_by_network(jobs)
    errors.to_csv(HERE / "errors.csv", index=False, float_format="%.4g")
    ratios.to_csv(HERE / "ratios.csv", index=False, float_format="%.4g")
    print_sizes(errors)
    print_sides(ratios)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "ufmsweep")
