"""The experiments of Cooper et al., "ACME: Adaptive Compilation Made Efficient" (2005)."""

from collections.abc import Iterator
from statistics import fmean, geometric_mean

from laboratory import FIXED, PAPER, Laboratory, Result
from measure import Failure, percent, table, with_mean
from workshop import Benchmark

# Its table 2: the percentage of estimates that are precise, and within 1%, 2% and 3%.
TABLE_2 = {
    "fmin": (34.5, 78.5, 89.2, 97.4),
    "zeroin": (42.7, 68.5, 99.1, 100.0),
    "adpcm-c": (39.1, 90.9, 96.1, 100.0),
    "adpcm-d": (7.5, 100.0, 100.0, 100.0),
    "fpppp-standin": (24.2, 91.2, 95.5, 99.1),
    "nsieve": (48.4, 81.6, 90.0, 94.7),
    "tomcatv-standin": (70.9, 93.3, 98.3, 99.8),
    "svd": (50.8, 79.3, 88.7, 95.5),
    "ep": (46.1, 66.9, 85.3, 99.1),
    "ft": (80.7, 98.7, 99.3, 99.8),
    "is": (64.8, 100.0, 100.0, 100.0),
    "mg": (60.0, 93.7, 95.7, 97.4),
}
# The ways of counting, by their --virtual modes.
MODES = {"estimate": "EVE or run", "discard": "EVE or discard", "exact": "Exact counts"}
SEEDS = (1, 2, 3)


def sample(lab: Laboratory, benchmark: Benchmark, mode: str) -> Result:
    """The same random sequences in every mode."""
    return lab.search(lab.project(benchmark), "random", lab.scaled(200), *PAPER, "--virtual", mode)


def climb(lab: Laboratory, benchmark: Benchmark, budget: int, mode: str, seed: int) -> Result:
    flags = (*PAPER, "--virtual", mode, "--seed", seed)
    return lab.search(lab.project(benchmark), "hill", lab.scaled(budget), *flags)


def table_2(lab: Laboratory) -> Iterator[str]:
    def row(benchmark: Benchmark) -> tuple[object, ...]:
        def within(mode: str, limit: float) -> float:
            pairs = zip(
                sample(lab, benchmark, mode).scores, sample(lab, benchmark, "off").scores, strict=True
            )
            return 100 * fmean(abs(told - real) <= limit * real for told, real in pairs if told and real)

        ours = (within("discard", limit) for limit in (0, 0.01, 0.02, 0.03))
        return (benchmark.name, *TABLE_2[benchmark.name], *ours, within("exact", 0))

    rows = with_mean(lab.each(row, lab.benchmarks), fmean, "Mean")
    yield table(
        ("Benchmark", "Precise", "Within 1%", "Within 2%", "Within 3%", "Exact counts: precise"),
        [
            (row[0], *(f"{row[n + 4]:.1f} ({row[n]:.1f})" for n in range(1, 5)), f"{row[9]:.1f}")
            for row in rows
        ],
    )


def figure_5(lab: Laboratory) -> Iterator[str]:
    def row(benchmark: Benchmark) -> tuple[str, float, float]:
        eve, exact = (sample(lab, benchmark, mode).report for mode in ("discard", "exact"))
        told = 1 - eve["discarded"] / eve["evaluations"]
        return benchmark.name, 100 * told, 100 * exact["settled_without_running"] / exact["evaluations"]

    rows = lab.each(row, lab.benchmarks)
    yield lab.bars("figure-5", "Counted without a run, %", ("EVE", "Exact counts"), rows)
    eve, exact = (min(column) for column in list(zip(*rows, strict=True))[1:])
    yield f"On the worst benchmark, EVE gives a count for {eve:.1f}% and exact counts need no run for {exact:.1f}%."


def figure_3(lab: Laboratory) -> Iterator[str]:
    benchmark = Benchmark.load("adpcm-d")
    fixed, project = lab.operations(benchmark, FIXED), lab.project(benchmark)
    runs = [(mode, seed) for mode in ("exact", "estimate") for seed in SEEDS]

    def evolve(run: tuple[str, int]) -> list[float]:
        flags = (*PAPER, "--virtual", run[0], "--seed", run[1])
        return [
            score / fixed for score in lab.search(project, "genetic", lab.scaled(2050), *flags).best_so_far
        ]

    curves = lab.each(evolve, runs)
    steps = [(n, *scores) for n, scores in enumerate(zip(*curves, strict=True), 1)]
    changes = [step for last, step in zip([(0,), *steps], steps, strict=False) if step[1:] != last[1:]]
    names = {"exact": "Exact counts", "estimate": "EVE"}
    lines = (
        f"$data using 1:{n} with steps lt {seed} dt {1 + (mode != 'exact')} title '{names[mode]}, seed {seed}'"
        for n, (mode, seed) in enumerate(runs, 2)
    )
    top = max(curve[len(curve) // 50] for curve in curves)
    axes = f"set xlabel 'Evaluations'; set ylabel 'Best, over the fixed sequence'; set yrange [*:{top}]"
    caption = "The genetic algorithm's progress on adpcm-d"
    yield lab.plot("figure-3", caption, f"{axes}; plot {', '.join(lines)}", [*changes, steps[-1]])

    def first_within(curve: list[float], share: float) -> int:
        return next(n for n, score in enumerate(curve, 1) if score <= curve[-1] * (1 + share))

    yield table(
        ("Run", "Best, over the fixed sequence", "Within 1% of it at", "Reached at"),
        [
            (f"{names[mode]}, seed {seed}", curve[-1], first_within(curve, 0.01), first_within(curve, 0))
            for (mode, seed), curve in zip(runs, curves, strict=True)
        ],
    )


def by_mode(lab: Laboratory, name: str, caption: str, rows: list[tuple[object, ...]]) -> Iterator[str]:
    yield lab.bars(name, caption, list(MODES.values()), rows)
    yield table(("", *MODES.values()), with_mean(rows, geometric_mean, "Geometric mean")[-1:])


def figure_6(lab: Laboratory) -> Iterator[str]:
    def row(benchmark: Benchmark) -> tuple[object, ...]:
        def real_count(mode: str, seed: int) -> int:
            return lab.operations(benchmark, climb(lab, benchmark, 500, mode, seed).report["found_sequence"])

        means = (geometric_mean(real_count(mode, seed) for seed in SEEDS) for mode in MODES)
        return (benchmark.name, *(mean / lab.operations(benchmark, FIXED) for mean in means))

    return by_mode(lab, "figure-6", "Operations, over the fixed sequence", lab.each(row, lab.benchmarks))


def figure_7(lab: Laboratory) -> Iterator[str]:
    def row(benchmark: Benchmark) -> tuple[object, ...]:
        def seconds(mode: str) -> float:
            return sum(climb(lab, benchmark.longer(10), 100, mode, seed).cpu for seed in SEEDS[:2])

        return (benchmark.name, *(seconds(mode) / seconds("off") for mode in MODES))

    return by_mode(lab, "figure-7", "CPU time, over running every candidate", lab.each(row, lab.benchmarks))


def training_against_test(lab: Laboratory) -> Iterator[str]:
    def row(training: Benchmark) -> tuple[str, float, float, float]:
        result = climb(lab, training, 500, "exact", 1)
        winner = result.report["found_sequence"]
        if lab.operations(training, winner) != result.found:
            raise Failure(f"{training.name}: a run of {winner} disagrees with the search")
        inputs = (training, Benchmark.load(training.name, "test"))
        trained, tested = (1 - lab.operations(it, winner) / lab.operations(it, FIXED) for it in inputs)
        return training.name, trained, tested, tested - trained

    rows = with_mean(lab.each(row, lab.benchmarks), fmean, "Mean")
    yield table(
        ("Benchmark", "Gain on training input", "On test input", "Difference, points"),
        [
            (name, percent(trained), percent(tested), f"{100 * gap:+.1f}")
            for name, trained, tested, gap in rows
        ],
    )
