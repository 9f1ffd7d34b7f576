"""`acme-drive search --toolchain llvm` beside OpenTuner, each with the same CPU time."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

from lengthen import lengthen
from llvm import FILE, Build, children_seconds, size_of
from measure import Failure, at_least, at_most, progress, run, table
from workshop import BENCHMARKS, ROOT, Workshop, real_programs

PYTHON = ROOT / "target/opentuner/bin/python"
# Each tuner gets these CPU seconds, and as long again as this many standard builds take.
BASE_SECONDS = {"size": 4, "time": 12}
BUILDS = 8
ROUNDS = 7


@dataclass(frozen=True)
class Step:
    """One of ACME's evaluations, and the CPU time used by when it was seen."""

    seconds: float
    sequence: str
    score: float


@dataclass(frozen=True)
class Contest:
    build: Build
    budget: float
    steps: list[Step]
    peer_evaluations: int
    standard: Path
    ours: Path
    peers: Path


def seconds_of(pid: int) -> float:
    """With the children that it has waited for."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def search(shop: Workshop, build: Build, budget: float) -> tuple[Path, list[Step]]:
    """It sees only the training runs, and gets Ctrl-C once the budget is spent."""
    out, manifest = shop.new_folder(), build.folder / "acme.toml"
    training = build.folder / "training.toml"
    training.write_text(manifest.read_text().partition("[[test]]")[0])
    log = out / "log"
    log.touch()
    command = [str(shop.bin / "acme-drive"), "search", str(training), "--toolchain", "llvm-22", "--jobs", "1"]
    command += [
        "--objective",
        build.objective,
        "--max-evals",
        "1000000",
        "--out",
        str(out),
        "--log",
        str(log),
    ]
    steps: list[Step] = []
    messages = (out / "messages").open("w")
    with (
        messages,
        subprocess.Popen([*command, "--quiet"], stdout=subprocess.DEVNULL, stderr=messages) as process,
        log.open() as lines,
    ):
        while process.poll() is None and (used := seconds_of(process.pid)) < budget:
            entries = [json.loads(line) for line in lines]
            steps += [Step(used, entry["sequence"], entry["score"] or float("inf")) for entry in entries]
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
    if process.returncode != 0:
        raise Failure(f"the search of {build.folder.name} failed:\n{(out / 'messages').read_text()}")
    return out / "best", steps


def contests(shop: Workshop, objective: str) -> Iterator[Contest]:
    run(ROOT / "scripts/setup", "opentuner")
    if not shop.quick:
        run(ROOT / "scripts/fetch-programs")
    for original in [
        *(BENCHMARKS / it.name for it in shop.benchmarks),
        *([] if shop.quick else real_programs()),
    ]:
        folder = shop.new_folder() / original.name
        run("cp", "-rL", original, folder)
        build, before = Build(folder, objective, shop.scratch), children_seconds()
        standard = build.standard()
        budget = BASE_SECONDS[objective] + BUILDS * (children_seconds() - before)
        if objective == "time":
            lengthen(build, standard, original)
        ours, steps = search(shop, build, budget)
        script = Path(__file__).with_name("opentuner_llvm.py")
        peer = json.loads(
            run(PYTHON, "-B", script, folder, objective, budget, standard, shop.new_folder()).stdout
        )
        contest = Contest(
            build, budget, steps, peer["evaluations"], standard, ours, build.tuned(peer["sequence"], "peer")
        )
        if build.outputs(ours, "test") != build.outputs(standard, "test"):
            raise Failure(f"ACME's {folder.name} gives the wrong output on the test runs")
        yield contest


def row_of(contest: Contest, *figures: object) -> list[object]:
    row = [
        contest.build.folder.name,
        round(contest.budget),
        len(contest.steps),
        contest.peer_evaluations,
        *figures,
    ]
    progress(" ".join(map(str, row)))
    return row


HEADS = ["Program", "CPU seconds", "ACME evaluations", "OpenTuner evaluations"]


def size(shop: Workshop) -> Iterator[str]:
    rows, starts, ours, peers, shares = [], [], [], [], []
    for contest in contests(shop, "size"):
        base, peer = size_of(contest.standard), min(size_of(contest.peers), size_of(contest.standard))
        first = contest.steps[: len(FILE["objectives"]["size"]["starts"])]
        starts.append(min([base, *(step.score for step in first)]) / base)
        ours.append(size_of(contest.ours) / base)
        peers.append(peer / base)
        reached = next((step.seconds for step in contest.steps if step.score <= peer), None)
        shares.append(1.0 if reached is None else reached / contest.budget)
        is_c = "c" in contest.build.language["extensions"]
        lto = size_of(contest.build.standard("-flto")) / base if is_c else "-"
        rows.append(
            row_of(
                contest,
                base,
                lto,
                peers[-1],
                starts[-1],
                ours[-1],
                "never" if reached is None else shares[-1],
            )
        )
    rows.append(["Geometric mean", *[""] * 5, *map(geometric_mean, (peers, starts, ours, shares))])
    heads = [
        "`-Oz` bytes",
        "`-Oz -flto`",
        "OpenTuner",
        "ACME's starts",
        "ACME",
        "Share of time to match OpenTuner",
    ]
    yield table([*HEADS, *heads], rows)
    yield at_most(0.9, "Size against `-Oz`", geometric_mean(ours))
    yield at_most(0.5, "Share of OpenTuner's time needed to reach its final size", geometric_mean(shares))


def speed(shop: Workshop) -> Iterator[str]:
    rows, results = [], []
    for contest in contests(shop, "time"):
        build, standard = contest.build, contest.standard
        early = [
            step for step in contest.steps if step.seconds <= contest.budget / 2 and step.score < 1_000_000
        ]
        leader = min(early, key=lambda step: step.score, default=None)
        halfway = build.tuned(leader.sequence.split(","), "halfway") if leader else standard
        rivals = (contest.peers, halfway, contest.ours)
        distinct = {executable.read_bytes(): executable for executable in (standard, *rivals)}
        rounds = [
            {code: build.seconds(path, "test") for code, path in distinct.items()} for _ in range(ROUNDS)
        ]
        base = standard.read_bytes()
        results.append(
            [median(times[base] / times[rival.read_bytes()] for times in rounds) for rival in rivals]
        )
        rows.append(row_of(contest, *results[-1]))
    peers, half, ours = map(geometric_mean, zip(*results, strict=True))
    rows.append(["Geometric mean", "", "", "", peers, half, ours])
    rows.append(["Median", "", "", "", *map(median, zip(*results, strict=True))])
    yield table([*HEADS, "OpenTuner", "ACME at half time", "ACME"], rows)
    yield at_least(1.15, "Speed against `-O3`", ours)
    yield at_least(1, "ACME's speed at half time against OpenTuner's at the end", half / peers)
