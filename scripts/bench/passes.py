"""Each pass beside its nearest counterpart in LLVM, on one large module."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, mean

from measure import Failure, at_least, figure, run, table
from workshop import Workshop

# LLVM's IR has no copies and no names to choose, and it leaves layout and address modes to its back end.
COUNTERPARTS = {
    "assertgen": "correlated-propagation",
    "awz": "newgvn",
    "clean": "simplifycfg",
    "coalesce": None,
    "dce": "adce",
    "dvnt": "early-cse",
    "ebbvn": "early-cse",
    "gcse": "gvn<no-pre;no-load-pre>",
    "lcm": "gvn",
    "lvn": "early-cse",
    "osr": "loop-reduce",
    "peel": "loop-unroll",
    "peephole": "instcombine<no-verify-fixpoint>",
    "pre": "gvn",
    "reassoc": "reassociate",
    "renamer": None,
    "sccp": "sccp",
    "sccvn": "newgvn",
    "absorb": None,
    "combine": "instcombine<no-verify-fixpoint>",
    "crossjump": None,
    "deadproc": "globaldce",
    "dse": "dse",
    "effects": "function-attrs",
    "hoist": "gvn-hoist",
    "idiom": "loop-idiom",
    "ifconvert": "simplifycfg",
    "inline": "inline",
    "ipcp": "ipsccp",
    "layout": None,
    "loads": "gvn",
    "offsets": None,
    "promote": "loop-mssa(licm)",
    "ranges": "correlated-propagation",
    "rotate": "loop-rotate",
    "schedule": None,
    "shortcircuit": None,
    "sink": "sink",
    "speculate": "loop-mssa(licm)",
    "sroa": "sroa",
    "strides": "loop-reduce",
    "tailcall": "tailcallelim",
    "taildup": None,
    "thread": "jump-threading",
    "unroll": "loop-unroll",
    "unswitch": "simple-loop-unswitch<nontrivial>",
}


@dataclass(frozen=True)
class Timing:
    """`seconds` is the pass alone; `peak_bytes` is the whole process."""

    seconds: float
    operations: int
    peak_bytes: int


def time_pass(shop: Workshop, name: str, iloc: Path, repeats: int) -> Timing:
    stats = iloc.with_name("stats.json")
    timings = []
    for _ in range(repeats):
        usage = run(shop.bin / name, iloc, "--stats", stats, keep_output=False)
        report = json.loads(stats.read_text())
        timings.append(Timing(report["seconds"], report["operations_before"], usage.peak_bytes))
    return min(timings, key=lambda timing: timing.seconds)


def time_llvm_pass(name: str, bitcode: Path) -> float:
    """CPU seconds in the pass and in the analyses that it asks for."""
    options = ("-time-passes", "-disable-verify", "-disable-output", "-unroll-force-peel-count=1")
    report = run("opt-19", f"-passes={name}", *options, bitcode).stderr
    totals = re.findall(r"(?:Pass|Analysis) execution timing report\n.*\n.*Time: ([\d.]+) seconds", report)
    # A pass that asks for no analysis, such as globaldce, has only the first report.
    if not totals:
        raise Failure(f"opt gave no times for {name}:\n{report}")
    return sum(map(float, totals))


def against_llvm(shop: Workshop) -> Iterator[str]:
    iloc = shop.iloc(shop.large_module)
    bitcode = shop.bitcode(shop.large_module.read_text())
    text = run("opt-19", "-S", bitcode).stdout
    instructions = len(re.findall(r"^  [%a-z]", text, re.MULTILINE))
    peer_costs = {
        name: min(time_llvm_pass(name, bitcode) for _ in range(shop.repeats)) * 1e9 / instructions
        for name in set(filter(None, COUNTERPARTS.values()))
    }

    rows: list[tuple[object, ...]] = []
    pairs = []
    for name, counterpart in COUNTERPARTS.items():
        timing = time_pass(shop, name, iloc, shop.repeats)
        cost = timing.seconds * 1e9 / timing.operations
        if counterpart is None:
            rows.append((f"`{name}`", cost, "none", "", ""))
            continue
        peer = peer_costs[counterpart]
        pairs.append((cost, peer))
        rows.append(
            (f"`{name}`", cost, f"`{counterpart.replace('<no-verify-fixpoint>', '')}`", peer, peer / cost)
        )
    ours, theirs = (mean(column) for column in zip(*pairs, strict=True))
    rows.append(("Mean of the pairs", ours, "", theirs, theirs / ours))
    yield table(("Pass", "ns an operation", "LLVM's counterpart", "ns an instruction", "Ratio"), rows)
    yield (
        f"The module has {timing.operations:,} ILOC operations, or {instructions:,} LLVM instructions. "
        f"The geometric mean of the ratios is {figure(geometric_mean(peer / cost for cost, peer in pairs))}."
    )
    yield at_least(5, "LLVM's mean time over ACME's", theirs / ours)
