"""Whole searches, from cold: beside a loop of `opt`, and beside each other."""

import json
import random
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import geometric_mean

from measure import Failure, Run, at_least, at_most, figure, progress, run, table, with_mean
from workshop import Benchmark, Workshop

ALGORITHMS = ("hill", "steepest", "walk", "shift", "greedy", "genetic", "random", "hybrid", "auto")
LLVM_SCALAR_PASSES = (
    *("sccp", "adce", "dce", "simplifycfg", "early-cse", "gvn", "newgvn", "reassociate", "instsimplify"),
    *("instcombine<no-verify-fixpoint>", "correlated-propagation", "jump-threading"),
    *("loop-mssa(licm)", "loop(indvars)", "loop(loop-rotate)", "loop(loop-reduce)"),
)
BUDGET = 5000


@dataclass(frozen=True)
class Search:
    usage: Run
    evaluations: int
    executions: int
    scores: dict[str, object]

    @property
    def rate(self) -> float:
        return self.evaluations / self.usage.cpu


def search(shop: Workshop, project: Path, budget: int, *options: object, algorithm: str = "hill") -> Search:
    out = shop.new_folder()
    usage = run(
        *(shop.bin / "acme-drive", "search", project, "--algorithm", algorithm, "--max-evals", budget),
        *("--length", 10, "--out", out / "out", "--json", "--log", out / "log", *options),
    )
    summary = json.loads(usage.stdout)
    log = [json.loads(line) for line in (out / "log").read_text().splitlines()]
    shutil.rmtree(out)
    scores = {entry["sequence"]: entry["score"] for entry in log}
    if len(scores) != summary["evaluations"]:
        raise Failure(f"{project}: {summary['evaluations']} evaluations, but {len(scores)} sequences logged")
    return Search(usage, summary["evaluations"], summary["executions"], scores)


def best_of(shop: Workshop, project: Path, budget: int, *options: object) -> Search:
    attempts = [search(shop, project, budget, *options) for _ in range(shop.repeats)]
    return min(attempts, key=lambda attempt: attempt.usage.wall)


def extra(longer: float, shorter: float) -> float:
    if longer <= shorter:
        raise Failure("a longer search took no more time than a shorter one: the machine is too noisy")
    return longer - shorter


def marginal_cpu(short: Search, long: Search) -> float:
    """CPU seconds for one more evaluation. Set-up and delivery cancel out."""
    return extra(long.usage.cpu, short.usage.cpu) / (long.evaluations - short.evaluations)


@cache
def opt_rate(shop: Workshop, benchmark: Benchmark) -> float:
    """Sequences per CPU-second. Compiling the source is not charged, and nothing is run or scored."""
    bitcode = shop.bitcode(shop.llvm_text(benchmark.source))
    generator = random.Random(2005)
    sequences = [
        ",".join(generator.choices(LLVM_SCALAR_PASSES, k=10)) for _ in range(10 if shop.quick else 60)
    ]
    command = ("opt-19", bitcode, "-disable-verify", "-o", bitcode.with_name("out.bc"))
    return len(sequences) / sum(run(*command, f"-passes=function({passes})").cpu for passes in sequences)


def against_opt(shop: Workshop) -> Iterator[str]:
    rows = []
    for benchmark in shop.benchmarks:
        progress(benchmark.name)
        peer = opt_rate(shop, benchmark)
        project = shop.training_project(benchmark)
        ours = search(shop, benchmark.source.parent, BUDGET).rate
        untested = search(shop, project, BUDGET).rate
        papers = ("--engine", "pipe", "--virtual", "off")
        slow = search(shop, project, 100, "--no-native", *papers)
        piped = slow.executions / slow.usage.cpu
        rows.append((benchmark.name, ours, peer, ours / peer, untested / peer, piped, ours / piped))
    means = with_mean(rows, geometric_mean, "Geometric mean")
    yield table(
        ("Benchmark", "ACME /s", "`opt` /s", "Ratio", "Ratio, no test run", "Pipe /s", "Ratio to pipe"), means
    )
    yield at_least(100, "Hill climbing over the `opt` loop", means[-1][3])


def algorithms(shop: Workshop) -> Iterator[str]:
    rows = []
    for benchmark in shop.benchmarks:
        progress(benchmark.name)
        searches = (search(shop, benchmark.source.parent, BUDGET, algorithm=name) for name in ALGORITHMS)
        rows.append((benchmark.name, *(result.rate / opt_rate(shop, benchmark) for result in searches)))
    means = with_mean(rows, geometric_mean, "Geometric mean")
    yield table(("Benchmark", *(f"`{name}`" for name in ALGORITHMS)), means)
    yield at_least(100, "The slowest algorithm over the `opt` loop", min(means[-1][1:]))


def long_input(shop: Workshop) -> Iterator[str]:
    rows, ratios = [], []
    for benchmark in shop.benchmarks:
        progress(benchmark.name)
        costs, totals = [], []
        for variant in (benchmark, benchmark.longer(100)):
            project = shop.training_project(variant)
            short, long = best_of(shop, project, 100), best_of(shop, project, BUDGET)
            costs.append(marginal_cpu(short, long) * 1e6)
            totals.append(f"{figure(long.usage.cpu)} s, {long.executions} runs")
        ratios.append(costs[1] / costs[0])
        rows.append((benchmark.name, *costs, ratios[-1], *totals))
    yield table(
        ("Benchmark", "µs an evaluation", "At 100 times", "Ratio", "Whole search", "At 100 times"), rows
    )
    yield at_most(1.1, "Growth in an evaluation's cost, geometric mean", geometric_mean(ratios))


def cores(shop: Workshop) -> Iterator[str]:
    rows, whole, evaluating = [], [], []
    for benchmark in shop.benchmarks:
        progress(benchmark.name)
        project = shop.training_project(benchmark)
        one, two = (best_of(shop, project, BUDGET, "--jobs", jobs) for jobs in (1, 2))
        if one.scores != two.scores:
            raise Failure(f"{benchmark.name}: one job and two made different searches")
        fixed_one, fixed_two = (best_of(shop, project, 1, "--jobs", jobs).usage.wall for jobs in (1, 2))
        whole.append(one.usage.wall / two.usage.wall)
        evaluating.append(extra(one.usage.wall, fixed_one) / extra(two.usage.wall, fixed_two))
        rows.append((benchmark.name, one.usage.wall, two.usage.wall, whole[-1], evaluating[-1]))
    yield table(("Benchmark", "One core, s", "Two cores, s", "Ratio", "Ratio, evaluations alone"), rows)
    yield at_least(1.7, "Two cores over one, whole search, geometric mean", geometric_mean(whole))
    yield at_least(1.7, "The same, evaluations alone", geometric_mean(evaluating))


def memory_limit(shop: Workshop) -> Iterator[str]:
    rows = []
    for benchmark in shop.benchmarks:
        progress(benchmark.name)
        project = shop.compiled_project(benchmark)
        free, limited = (search(shop, project, BUDGET, *limit) for limit in ((), ("--memory-limit", "16MB")))
        if free.scores != limited.scores:
            raise Failure(f"{benchmark.name}: the memory limit changed the search")
        usages = (free.usage, limited.usage)
        rows.append((benchmark.name, *(x for usage in usages for x in (usage.peak_bytes / 1e6, usage.cpu))))
    yield table(("Benchmark", "Default: peak MB", "CPU s", "Limit 16 MB: peak MB", "CPU s"), rows)
    yield "Every sequence and score was the same under the limit."


def virtual_execution(shop: Workshop) -> Iterator[str]:
    budget = 100 if shop.quick else 1000
    rows, shares = [], []
    for benchmark in shop.benchmarks:
        progress(benchmark.name)
        project = shop.training_project(benchmark)
        fixed, exact, real = (
            search(shop, project, evaluations, "--passes", "@paper", "--virtual", mode, algorithm="random")
            for evaluations, mode in ((1, "exact"), (budget, "exact"), (budget, "off"))
        )
        for sequence, score in exact.scores.items():
            if score is None or score != real.scores.get(sequence):
                raise Failure(f"{benchmark.name}: {sequence} scored {score}, ran {real.scores.get(sequence)}")
        runs = max(0, exact.executions - fixed.executions)
        shares.append(100 * (1 - runs / exact.evaluations))
        rows.append((benchmark.name, exact.evaluations, runs, shares[-1], real.executions))
    yield table(("Benchmark", "Sequences", "Runs needed", "Needing none, %", "Runs with `off`"), rows)
    yield at_least(99, "Evaluations that need no run on the worst benchmark, in percent", min(shares))
    yield "Every virtual count equalled the count of a real run."
