"""The experiments of Cooper, Subramanian and Torczon's study of compilation order (2001)."""

from collections.abc import Iterator
from statistics import fmean

from laboratory import FIXED, Laboratory
from measure import percent, table, with_mean
from workshop import Benchmark

# Its fifteen: those of 2005 without dvnt and ebbvn, and with assertgen.
FIFTEEN = ("--passes", "acdglmnoprstuvz")
GENETIC = (*FIFTEEN, "--length", 15, "--max-growth", "inf", "--population", 100, "--variable-length")
# Each objective, and the mean gain that the paper reports.
GAINS = {"operations,size": "20%", "size,operations": "13.5%", "transitions": "6%"}
# Its figure 4: the percentage of sequences within so many percent of the best.
FIGURE_4 = {1: 0.26, 2: 1.6, 5: 8.6, 10: 10.3, 15: 11.4, 20: 11.4, 25: 12.6}


def gains(lab: Laboratory) -> Iterator[str]:
    def row(benchmark: Benchmark) -> tuple[object, ...]:
        def gain(objective: str) -> float:
            flags = (*GENETIC, "--objective", objective)
            fixed = lab.search(lab.project(benchmark, FIXED), "random", 1, *flags).report["unoptimized"]
            found = lab.search(lab.project(benchmark), "genetic", lab.scaled(2000), *flags).found
            return 1 - found / int(fixed)

        return (benchmark.name, *map(gain, GAINS))

    rows = with_mean(lab.each(row, lab.benchmarks), fmean, "Mean")
    yield table(
        ("Benchmark", "Speed", "Size", "Bit transitions"),
        [*((name, *map(percent, shares)) for name, *shares in rows), ("The paper", *GAINS.values())],
    )


def fmin(lab: Laboratory) -> Iterator[str]:
    benchmark = Benchmark.load("fmin")
    project, length = lab.project(benchmark), ("--length", 6 if lab.quick else 10)
    chosen, folder = lab.drive("enumerate", project, *FIFTEEN, "--choose", 5, *length)
    spaces = [(chosen, folder), lab.drive("enumerate", project, "--passes", "plosn", *length)]
    analyses = lab.each(lambda space: lab.drive("analyze", space[1])[0].report, spaces)
    fixed = lab.operations(benchmark, FIXED)

    columns = []
    for (space, _), analysis in zip(spaces, analyses, strict=True):
        best, minima, descent = analysis["best"], analysis["minima"], analysis["descent"]
        within = {row["percent"]: row["share"] for row in analysis["distribution"]["within"]}
        cleaned = lab.operations(benchmark, f"{space.report['sequence']},dce")
        learning = analysis["learning"]
        columns.append(
            [
                ", ".join(f"`{name}`" for name in analysis["passes"]),
                analysis["sequences"],
                f"{space.cpu:.0f} seconds",
                *(score / analysis["unoptimized"] for score in (best, analysis["worst"], fixed, cleaned)),
                space.report["best_count"],
                *(f"{100 * within[limit]:.3g}%" for limit in FIGURE_4),
                f"{100 * minima['share']:.2g}%",
                percent(minima["strict"] / minima["count"]),
                f"{descent['mean_steps']:.1f}, {descent['most_steps']}",
                percent(descent["good_share"]),
                *(percent(learning[model]["error"]) for model in ("position_tree", "svm", "hmm")),
            ]
        )
    paper: list[tuple[str, object]] = [
        ("Passes", "Five, not named"),
        ("Sequences scored", 5_597_161),
        ("CPU time", "11 months, for all"),
        ("Best, over unoptimized", 1002 / 1716),
        ("Worst", 3316 / 1716),
        ("The fixed sequence", 1122 / 1716),
        ("Best, then `dce`", 822 / 1716),
        ("Sequences that are best", 1),
        *((f"Within {limit}% of the best", f"{share}%") for limit, share in FIGURE_4.items()),
        ("Local minima", "0.42%"),
        ("Strict, of those", "A minority"),
        ("Steps of descent: mean, most", "5 to 6, 11"),
        ("Descents that end within 10%", "95.0%"),
        ("Error of a tree over positions", "3.9%"),
        ("Error of the SVM", "6%"),
        ("Error of the HMMs", "Not given"),
    ]
    rows = [(*row, *ours) for row, *ours in zip(paper, *columns, strict=True)]
    yield table(("", "The paper", "Chosen by climbers", "`plosn`"), rows)

    bins: dict[float, list[float]] = {}
    for column, analysis in enumerate(analyses):
        for score, count in analysis["distribution"]["histogram"]:
            shares = bins.setdefault(round(score / analysis["unoptimized"], 2), [0, 0])
            shares[column] += 100 * count / analysis["sequences"]
    commands = """set xlabel 'Operations, over unoptimized'; set ylabel 'Sequences, %'; set boxwidth 0.004
        plot $data using ($1-0.002):2 with boxes title 'Chosen by climbers', \
             $data using ($1+0.002):3 with boxes title 'plosn'"""
    yield lab.plot(
        "fmin", "fmin's scores", commands, ((score, *shares) for score, shares in sorted(bins.items()))
    )

    searches = [("genetic", 15_200, 825), ("genetic", 18_400, 822), ("hill", 750, 830), ("hill", 2232, 833)]

    def full_set(search: tuple[str, int, int]) -> tuple[object, ...]:
        algorithm, budget, theirs = search
        flags = GENETIC[:-1] if algorithm == "hill" else (*GENETIC, "--generations", budget // 100)
        found = lab.search(project, algorithm, lab.scaled(budget), *flags, "--seed", budget).found
        return f"`{algorithm}`", budget, theirs / 1716, found / lab.operations(benchmark)

    heads = ("With all fifteen passes", "Evaluations", "The paper, over unoptimized", "Ours")
    yield table(heads, lab.each(full_set, searches))
