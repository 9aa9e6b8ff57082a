"""Seconds that each command takes at its defaults, on 1,000 and on 50,000 rows of one table."""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import Row, print_table

SIZES = (1_000, 50_000)
# In this order, since later ones read what earlier ones write.
COMMANDS = {
    "fit": "fit rows.csv -o model",
    "info": "info model",
    "score": "score model rows.csv",
    "score --explain": "score model rows.csv --explain",
    "score, with gaps": "score model gaps.csv",
    "evaluate": "evaluate model rows.csv",
    "transform": "transform model rows.csv",
    "sample": "sample model -n {rows}",
    "impute MODEL": "impute model gaps.csv",
    "predict": "predict model rows.csv --target {target}",
    "report": "report model -o report.html",
    "report, with the data": "report model rows.csv -o report.html",
    "synthesize": "synthesize rows.csv -o copy.csv",
    "compare": "compare rows.csv copy.csv",
    "impute": "impute gaps.csv",
    "outliers": "outliers rows.csv",
}


def seconds(line: str, folder: Path) -> float:
    start = time.perf_counter()
    subprocess.run(["realbm", *line.split()], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def waits(table: pd.DataFrame, target: str, names: list[str], runs: int, work: Path) -> Iterator[Row]:
    """A tenth of the cells are missing from the table with gaps."""
    rng = np.random.default_rng(0)
    for rows in SIZES:
        (folder := work / str(rows)).mkdir(parents=True, exist_ok=True)
        some = table.sample(rows, random_state=0)
        some.to_csv(folder / "rows.csv", index=False)
        some.mask(rng.random(some.shape) < 0.1).to_csv(folder / "gaps.csv", index=False)
    for name in names:
        row: Row = {"command": name}
        for rows in SIZES:
            line = COMMANDS[name].format(rows=rows, target=target)
            row[f"{rows:,} rows"] = float(np.median([seconds(line, work / str(rows)) for _ in range(runs)]))
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a CSV file of 50,000 rows or more")
    parser.add_argument("--target", required=True, help="the column to predict")
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    parser.add_argument("--runs", type=int, default=5, help="each figure is the median of so many")
    parser.add_argument("--work", type=Path, help="a folder in which to keep the files")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = arguments.work or Path(folder)
        print_table(
            waits(pd.read_csv(arguments.table), arguments.target, arguments.only, arguments.runs, work)
        )


if __name__ == "__main__":
    main()
