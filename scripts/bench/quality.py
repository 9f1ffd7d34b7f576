"""How good a result each algorithm finds with the same number of evaluations, and when to stop."""

from collections.abc import Iterator
from itertools import product
from statistics import fmean, geometric_mean

from laboratory import PAPER, Laboratory, Result
from measure import percent, table
from searches import ALGORITHMS
from workshop import Benchmark

BUDGETS = (100, 250, 500)
# For the stopping rule, which has nothing to say until some runs have ended.
CHECKPOINTS = {"hill": 1500, "auto": 3000}
SMALL = ("adpcm-c", "adpcm-d", "ep", "fmin", "is", "nsieve")


def at_equal_budgets(lab: Laboratory) -> Iterator[str]:
    budgets, seeds = [lab.scaled(budget) for budget in BUDGETS], range(1, lab.scaled(lab.seeds) + 1)
    names = (*ALGORITHMS, "graph")

    def search(trial: tuple[int, Benchmark, str]) -> Result:
        seed, benchmark, name = trial
        space = ("--passes", "@paper", "--max-growth", "inf") if name == "graph" else PAPER
        return lab.search(lab.project(benchmark), name, budgets[-1], *space, "--seed", seed)

    trials = list(product(seeds, lab.benchmarks, names))
    results = dict(zip(trials, lab.each(search, trials), strict=True))
    best = {
        benchmark: min(
            it.found for (_, which, name), it in results.items() if which == benchmark and name != "graph"
        )
        for benchmark in lab.benchmarks
    }

    def excess(name: str, budget: int, some_seeds: range = seeds) -> float:
        """A smaller budget gives the start of the same search."""
        found = (
            (results[seed, it, name].best_so_far[:budget], it) for seed in some_seeds for it in lab.benchmarks
        )
        return geometric_mean(scores[-1] / best[benchmark] for scores, benchmark in found) - 1

    def row(name: str) -> tuple[object, ...]:
        by_seed = [excess(name, budgets[-1], range(seed, seed + 1)) for seed in seeds]
        cells = [percent(excess(name, it)) if name != "graph" or it == budgets[-1] else "" for it in budgets]
        seconds = fmean(it.cpu for (_, _, which), it in results.items() if which == name)
        spread = f"{percent(min(by_seed))} to {percent(max(by_seed))}"
        return f"`{name}`", *cells, spread, seconds

    yield table(("Algorithm", *(f"{it:,}" for it in budgets), "Range over seeds", "CPU s"), map(row, names))
    yield f"Over {len(lab.benchmarks)} benchmarks, with {len(seeds)} seeds each."


def stopping_rule(lab: Laboratory) -> Iterator[str]:
    def trial(settings: tuple[str, str, int]) -> tuple[float | None, bool]:
        algorithm, name, seed = settings
        project, budget = lab.project(Benchmark.load(name)), CHECKPOINTS[algorithm]
        first, longer = (lab.search(project, algorithm, it * budget, *PAPER, "--seed", seed) for it in (1, 2))
        return first.report["chance_of_gain"], longer.found <= 0.99 * first.found

    rows = []
    for algorithm, budget in CHECKPOINTS.items():
        trials = lab.each(
            trial, product([algorithm], SMALL[-1:] if lab.quick else SMALL, range(1, lab.scaled(5) + 1))
        )
        told = [(chance, gained) for chance, gained in trials if chance is not None]
        if told:
            rows.append(
                (f"`{algorithm}`", budget, len(told), *(percent(fmean(it)) for it in zip(*told, strict=True)))
            )
    yield table(
        ("Algorithm", "Evaluations", "Searches with an outlook", "Mean chance given", "Share that gained"),
        rows,
    )
