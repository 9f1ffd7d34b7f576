"""Checks the real programs in downloads/ against their native builds, and measures each tool on them."""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

from measure import Failure, Run, at_most, progress, run, table
from workshop import DOWNLOADS, build_through_c, manifest_of, real_programs

PASSES = (
    *("assertgen", "sccp", "dce", "gcse", "awz", "pre", "renamer", "clean", "peephole"),
    *("peel", "reassoc", "coalesce", "osr", "lvn", "sccvn", "dvnt", "ebbvn", "lcm"),
)
LOSSY = ("gsm",)
MEGABYTE = 2**20


class Program:
    def __init__(self, name: str, tools: Path, scratch: Path) -> None:
        self.name, self.tools, self.scratch = name, tools, scratch
        self.folder = DOWNLOADS / name
        self.manifest = manifest_of(self.folder)
        # gsm would take a name that starts with "un" as an order to decode.
        self.unoptimized = scratch / "program.iloc"

    def compile(self) -> Run:
        with chdir(self.folder):
            arguments = [*self.manifest["flags"], *self.manifest["sources"]]
            return run(self.tools / "iloc-cc", "-w", *arguments, "-o", self.unoptimized)

    def output(self, command: Sequence[str | Path], case: dict[str, Any], given: bytes) -> bytes:
        words = [*command, *case.get("args", [])]
        done = subprocess.run(words, cwd=self.folder, input=given, capture_output=True, check=False)
        if done.returncode != 0:
            raise Failure(
                f"{shlex.join(map(str, words))} ended with {done.returncode}:\n{done.stderr[-2000:]!r}"
            )
        ignored = [re.compile(pattern.encode()) for pattern in case.get("ignore", [])]
        lines = done.stdout.split(b"\n")
        return b"\n".join(line for line in lines if not any(pattern.search(line) for pattern in ignored))

    def check(self, what: str, command: Sequence[str | Path]) -> None:
        """Every run must print what the native build does, and unpacking must undo packing."""
        cases = {case["name"]: case for case in self.manifest["train"] + self.manifest["test"]}
        for name, case in cases.items():
            given = (self.folder / case["stdin"]).read_bytes() if "stdin" in case else b""
            output = self.output(command, case, given)
            if not output or output != self.output([self.folder / "native"], case, given):
                raise Failure(f"{what}, the run {name} does not print what the native build does")
            inverse = cases.get(name.replace("-pack", "-unpack")) if name.endswith("-pack") else None
            if inverse and self.name not in LOSSY and self.output(command, inverse, output) != given:
                raise Failure(f"{what}, the run {name} does not survive a round trip")

    def check_module(self, what: str, module: Path) -> None:
        progress(f"{self.name}: checking {what}")
        self.check(f"{what} and interpreted", [self.tools / "iloc-run", module, "--quiet", "--"])
        executable = self.scratch / "program"
        build_through_c(self.tools, module, "-O1", executable)
        self.check(f"{what} and built through C", [executable])

    def search(self, evaluations: int) -> tuple[Run, dict[str, Any]]:
        progress(f"{self.name}: searching")
        flags = ("--length", 10, "--max-evals", evaluations, "--no-native", "--json")
        search = run(
            self.tools / "acme-drive", "search", self.folder, *flags, "--out", self.scratch / "search"
        )
        return search, json.loads(search.stdout)


def cost(result: Run) -> str:
    return f"{result.cpu:.2f} s, {result.peak_bytes // MEGABYTE} MB"


def examine(program: Program, evaluations: int) -> tuple[dict[str, object], int]:
    """One column of the table, and the most memory that any step took."""
    steps = {"`iloc-cc`, with its compiler": program.compile()}
    program.check_module("unoptimized", program.unoptimized)
    for name in PASSES:
        steps[f"`{name}`"] = run(program.tools / name, program.unoptimized, keep_output=False)
    counts: dict[str, object] = {}
    if evaluations:
        steps[f"Search of {evaluations}"], result = program.search(evaluations)
        program.check_module("after the search", program.scratch / "search/best.iloc")
        counts = {f"Operations, {key}": result[key] for key in ("unoptimized", "standard", "best")}
    column = {step: cost(result) for step, result in steps.items()} | counts
    return column, max(result.peak_bytes for result in steps.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all that are downloaded")
    parser.add_argument("--bin", type=Path, default=Path("target/release"), help="where the tools are")
    parser.add_argument("--evals", type=int, default=500, help="the search's budget; 0 for no search")
    options = parser.parse_args()
    present = [folder.name for folder in real_programs()]
    if not present or not set(options.names) <= set(present):
        parser.error("run scripts/fetch-programs first")
    columns, failures, peaks = {}, [], {}
    for name in options.names or present:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                program = Program(name, options.bin.resolve(), Path(scratch))
                columns[name], peaks[name] = examine(program, options.evals)
            except Failure as failure:
                failures.append(name)
                progress(f"{name} FAILED: {failure}")
    if columns:
        steps = next(iter(columns.values()))
        rows = [[step, *(column[step] for column in columns.values())] for step in steps]
        print(table(["CPU time, peak memory", *columns], rows), end="\n\n")
        print(f"Same output as the native build, interpreted and through C: {', '.join(columns)}.")
    if "sqlite" in peaks and options.evals:
        print(at_most(4096, "SQLite's peak memory in MB", peaks["sqlite"] // MEGABYTE))
    if failures:
        sys.exit(f"failed: {', '.join(failures)}")


if __name__ == "__main__":
    main()
