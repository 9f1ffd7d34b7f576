"""The run time of the delivered executable, against the source built by the system's compiler."""

from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from delivered import default_search, projects
from measure import at_most, table
from workshop import BENCHMARKS, Benchmark, Workshop

# A benchmark's test input is made at least this many operations long, or start-up would be most of its time.
LONG_ENOUGH = 200_000_000


def lengthened(shop: Workshop, project: Path, report: dict[str, Any]) -> Path:
    """A project with a run that is long enough to time."""
    if project.parent != BENCHMARKS:
        return project
    [counted] = [it for it in report["runs"] if not it["training"]]
    test = Benchmark.load(project.name, "test")
    return shop.training_project(test.longer(max(1, LONG_ENOUGH // counted["best"])))


def against_cc(shop: Workshop) -> Iterator[str]:
    rows, too_short = [], []
    for project in projects(shop):
        folder, report = default_search(shop, project)
        timed = shop.report(
            "time", folder / "best", lengthened(shop, project, report), "--seconds", shop.repeats
        )
        if timed["ratio"] is None:
            too_short.append(project.name)
            continue
        interval = f"{timed['low']:.2f} to {timed['high']:.2f}" if timed["low"] else ""
        milliseconds = timed["baseline_seconds"] * 1000
        rows.append((project.name, f"`{timed['baseline']}`", milliseconds, timed["ratio"], interval))
    yield table(("Program", "Peer", "Its CPU time, ms", "ACME's, as a share", "99% interval"), rows)
    ratios = [row[3] for row in rows]
    yield at_most(0.95, "Geometric mean", geometric_mean(ratios)) + " " + at_most(1.05, "Worst", max(ratios))
    if too_short:
        yield f"Too short to tell: {', '.join(too_short)}."
