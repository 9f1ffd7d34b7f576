"""Measures ACME beside its peers, and prints Markdown tables. docs/performance.md explains the method."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import code_quality
import commands
import enumeration
import interpreter
import native
import passes
import plans
import readers
import scaling
import searches
import tuners
from measure import Failure, machine, parse_with_sections, progress, update_page
from workshop import BENCHMARK_NAMES, Benchmark, Workshop

SECTIONS: dict[str, Callable[[Workshop], Iterator[str]]] = {
    "search": searches.against_opt,
    "algorithms": searches.algorithms,
    "enumerate": enumeration.of_fmin,
    "graph": plans.against_climb,
    "long-input": searches.long_input,
    "cores": searches.cores,
    "memory": searches.memory_limit,
    "virtual": searches.virtual_execution,
    "interpreter": interpreter.against_lli,
    "readers": readers.throughput,
    "passes": passes.against_llvm,
    "scaling": scaling.large_procedures,
    "commands": commands.tenfold,
    "operations": code_quality.operations,
    "size": code_quality.size,
    "course": code_quality.course,
    "native": native.against_cc,
    "llvm-size": tuners.size,
    "llvm-time": tuners.speed,
}
QUICK_BENCHMARKS = ["fmin", "svd"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small sizes, to try the script itself")
    parser.add_argument(
        "--only", action="append", choices=BENCHMARK_NAMES, help="use this benchmark (repeatable)"
    )
    parser.add_argument("--bin", type=Path, default=Path("target/release"), help="where ACME is")
    parser.add_argument("--update", type=Path, metavar="PAGE", help="also put the tables in this page")
    arguments = parse_with_sections(parser, SECTIONS)
    if arguments.update and (arguments.quick or arguments.only):
        parser.error("--update takes only full measurements")
    arguments.only = arguments.only or (QUICK_BENCHMARKS if arguments.quick else BENCHMARK_NAMES)
    return arguments


def main() -> int:
    arguments = parse_arguments()
    failed = False
    with tempfile.TemporaryDirectory(prefix="acme-bench-") as scratch:
        benchmarks = [Benchmark.load(name) for name in arguments.only]
        shop = Workshop(arguments.bin.resolve(), Path(scratch), benchmarks, arguments.quick)
        for section in arguments.sections or SECTIONS:
            progress(f"measuring {section}")
            try:
                parts = [*SECTIONS[section](shop), f"Measured on {machine()}."]
                tables = "\n\n".join(parts)
                print(f"## {section}{' (quick)' if shop.quick else ''}\n\n{tables}\n", flush=True)
                if arguments.update:
                    update_page(arguments.update, section, tables)
            except Failure as failure:
                progress(f"{section} failed: {failure}")
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
