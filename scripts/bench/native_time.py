"""How well counts of operations track the time of native code."""

import json
import random
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from statistics import StatisticsError, correlation, fmean

from laboratory import FIXED, Laboratory
from measure import Failure, run, table, with_mean, write
from workshop import Benchmark, build_through_c

LEVELS = ("-O0", "-O2")
# Counts closer than this are taken to promise nothing.
MARGIN = 1.05


def seconds(lab: Laboratory, benchmark: Benchmark, sequences: list[str], level: str) -> list[float]:
    """The least CPU time of each version, in rounds that take them by turns."""

    def measure(folder: Path) -> None:
        executables = [folder / f"version-{number}" for number in range(len(sequences))]
        for sequence, executable in zip(sequences, executables, strict=True):
            build_through_c(lab.bin, lab.project(benchmark, sequence) / "program.iloc", level, executable)
        rounds = [[run(it, *benchmark.args, stdin=benchmark.stdin) for it in executables] for _ in range(3)]
        if len({usage.stdout for usages in rounds for usage in usages}) != 1:
            raise Failure(f"{benchmark.name}: the native versions print different things")
        write(
            folder / "seconds", json.dumps([min(it.cpu for it in runs) for runs in zip(*rounds, strict=True)])
        )
        for executable in executables:
            executable.unlink()

    folder = lab.kept((lab.project(benchmark), sequences, level), measure)
    return list(json.loads((folder / "seconds").read_text()))


def against_counts(lab: Laboratory) -> Iterator[str]:
    generator = random.Random(2005)
    drawn = (":" + "".join(generator.choices("cdglmnoprstuvxyz", k=10)) for _ in range(lab.scaled(6)))
    sequences = ["", FIXED, *drawn]
    rows = []
    points: list[tuple[str, ...]] = []
    for training in lab.benchmarks:
        benchmark = training.longer(lab.scaled(100))
        counts = [lab.operations(benchmark, sequence) for sequence in sequences]
        times = [seconds(lab, benchmark, sequences, level) for level in LEVELS]
        pairs = combinations(sorted(range(len(counts)), key=counts.__getitem__), 2)
        clear = [(fewer, more) for fewer, more in pairs if counts[more] > MARGIN * counts[fewer]]
        try:
            agreement = [100 * fmean(time[fewer] < time[more] for fewer, more in clear) for time in times]
            rows.append((benchmark.name, *(correlation(counts, time) for time in times), *agreement))
        except StatisticsError as error:
            raise Failure(f"{benchmark.name}: its versions do not differ") from error
        columns: list[Sequence[float]] = [counts, *times]
        points += zip(*([f"{value / it[0]:.3f}" for value in it[1:]] for it in columns), strict=True)
    series = ", ".join(
        f"$data using 1:{n} pt 7 ps 0.4 title 'cc {level}'" for n, level in enumerate(LEVELS, 2)
    )
    commands = f"""set xlabel 'Operations, over unoptimized'; set ylabel 'CPU time, over unoptimized'
        plot {series}, x lt 8 dt 2 title 'In proportion'"""
    yield lab.plot("native-time", "Native time against counts", commands, points)
    heads = (f"{what}, `{level}`" for what in ("Correlation", "Pairs in order") for level in LEVELS)
    yield table(
        ("Benchmark", *heads),
        [
            (name, *(f"{r:.2f}" for r in cells[:2]), *(f"{share:.0f}%" for share in cells[2:]))
            for name, *cells in with_mean(rows, fmean, "Mean")
        ],
    )
