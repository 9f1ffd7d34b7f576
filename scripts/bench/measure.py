"""Runs commands, measures what they use, and lays out the results."""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# A limit on CPU time instead would make Linux coarsen the clock by which passes time themselves.
WALL_LIMIT_SECONDS = 600


class Failure(Exception):
    """A command failed or gave a wrong answer, so there is nothing to time."""


@dataclass(frozen=True)
class Run:
    """`cpu` is user and system time; it and `peak_bytes` include the command's children."""

    cpu: float
    wall: float
    peak_bytes: int
    stdout: str
    stderr: str


def run(*command: object, stdin: str = "", keep_output: bool = True) -> Run:
    words = [str(word) for word in command]
    with (
        tempfile.TemporaryFile("w+") as given,
        tempfile.TemporaryFile("w+") as stdout,
        tempfile.TemporaryFile("w+") as stderr,
    ):
        given.write(stdin)
        given.seek(0)
        start = time.perf_counter()
        try:
            process = subprocess.Popen(
                words, stdin=given, stdout=stdout if keep_output else subprocess.DEVNULL, stderr=stderr
            )
        except OSError as error:
            raise Failure(f"cannot run {words[0]}: {error.strerror}") from error
        watchdog = threading.Timer(WALL_LIMIT_SECONDS, process.kill)
        watchdog.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            watchdog.cancel()
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode != 0:
            raise Failure(f"{shlex.join(words)} ended with {process.returncode}:\n{stderr.read()[-2000:]}")
        cpu = usage.ru_utime + usage.ru_stime
        return Run(cpu, wall, usage.ru_maxrss * 1024, stdout.read(), stderr.read())


def fastest(repeats: int, attempt: Callable[[], Run]) -> Run:
    """Other work on the machine can only add time, so the least is the best estimate."""
    return min((attempt() for _ in range(repeats)), key=lambda result: result.cpu)


def write(path: Path, text: str) -> Path:
    path.write_text(text)
    return path


def progress(message: str) -> None:
    print(f"bench: {message}", file=sys.stderr, flush=True)


def figure(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}".rstrip(".")
    return f"{value:,}" if isinstance(value, int) else str(value)


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines: list[Sequence[object]] = [heads, ["---"] + ["--:"] * (len(heads) - 1), *rows]
    return "\n".join(f"| {' | '.join(map(figure, line))} |" for line in lines)


def percent(share: float) -> str:
    return f"{share:.1%}"


def with_mean(
    rows: Sequence[Sequence[Any]], mean: Callable[[Sequence[float]], float], label: str
) -> list[Sequence[Any]]:
    """Adds a row with the mean of each column but the first."""
    return [*rows, (label, *map(mean, list(zip(*rows, strict=True))[1:]))]


def at_least(target: float, what: str, value: float) -> str:
    return verdict(what, value, f"at least {target:g}", value >= target)


def at_most(target: float, what: str, value: float) -> str:
    return verdict(what, value, f"at most {target:g}", value <= target)


def verdict(what: str, value: float, target: str, met: bool) -> str:
    return f"{what}: **{figure(value)}** (target: {target}; {'met' if met else '**not met**'})."


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = len(os.sched_getaffinity(0))
    return f"{model[1] if model else os.uname().machine}, {cores} core{'' if cores == 1 else 's'}"


def update_page(page: Path, section: str, tables: str) -> None:
    start, end = f"<!-- {section} -->", f"<!-- end {section} -->"
    before, _, rest = page.read_text().partition(start)
    _, found, after = rest.partition(end)
    if not found:
        raise Failure(f"{page} has no {start} ... {end}")
    page.write_text(f"{before}{start}\n{tables}\n{end}{after}")


def parse_with_sections(parser: argparse.ArgumentParser, sections: Collection[str]) -> argparse.Namespace:
    """Parses a command line whose positional arguments choose among `sections`."""
    listed = ", ".join(sections)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {listed}")
    arguments = parser.parse_args()
    for section in arguments.sections:
        if section not in sections:
            parser.error(f"no section is called {section!r}; choose from {listed}")
    return arguments
