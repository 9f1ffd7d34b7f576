"""How soon `graph` has what a long hill climb ends with."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from measure import at_most, progress, run, table
from workshop import Workshop

CLIMB = 5000
# The passes that have letters, which are what `hill` chooses from by default.
LETTERED = "acdeglmnoprstuvxyz"
SPACES = {"all passes": (), "the climb's passes": ("--passes", LETTERED, "--max-growth", "inf")}


def search(shop: Workshop, project: Path, algorithm: str, budget: int, *options: str) -> tuple[int, float]:
    """The score delivered, and the CPU time of the whole command."""
    out = shop.new_folder()
    flags = ("--algorithm", algorithm, "--max-evals", budget, "--no-native", "--json", *options)
    usage = run(shop.bin / "acme-drive", "search", project, "--out", out, *flags)
    shutil.rmtree(out)
    return json.loads(usage.stdout)["best"], usage.cpu


def first_to_reach(shop: Workshop, project: Path, score: int, *options: str) -> tuple[str, float | None]:
    """The least budget, of 1, 2, 4 and so on, with which `graph` delivers `score` or better, and its time."""
    for budget in (2**power for power in range(13)):
        best, cpu = search(shop, project, "graph", budget, *options)
        if best <= score:
            return f"{budget:,}", cpu
    return f"{best - score:,} short after {budget:,}", None


def against_climb(shop: Workshop) -> Iterator[str]:
    rows = []
    shares: dict[str, list[float]] = {name: [] for name in SPACES}
    for benchmark in shop.benchmarks:
        progress(benchmark.name)
        project = shop.compiled_project(benchmark)
        score, climb = search(shop, project, "hill", CLIMB, "--passes", LETTERED)
        row: list[object] = [benchmark.name, score, climb]
        for name, options in SPACES.items():
            budget, cpu = first_to_reach(shop, project, score, *options)
            shares[name] += [cpu / climb] if cpu else []
            row += [budget, cpu / climb if cpu else ""]
        rows.append(row)
    heads = [head for name in SPACES for head in (f"`graph`, {name}: evaluations", "Share of the time")]
    yield table(("Benchmark", "`hill`: operations", "CPU s", *heads), rows)
    for name, column in shares.items():
        yield at_most(0, f"With {name}, benchmarks on which `graph` falls short", len(rows) - len(column))
        if column:
            yield at_most(
                0.2, "Its share of the time where it does not, geometric mean", geometric_mean(column)
            )
