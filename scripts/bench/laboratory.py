"""What the papers' experiments share: programs, searches whose results are kept, and plots."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar

from measure import run, write
from workshop import Benchmark

# The twelve passes that stand for the papers' fixed sequence.
FIXED = "rvzcodtvzcod"
# The papers put no cap on the code's growth.
PAPER = ("--passes", "@paper", "--length", 10, "--max-growth", "inf")

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Result:
    """What a command of acme-drive printed, the scores in its log, and its CPU seconds."""

    report: dict[str, Any]
    scores: list[int | None]
    cpu: float

    @property
    def found(self) -> int:
        return int(self.report["found"])

    @property
    def best_so_far(self) -> list[float]:
        return list(accumulate((float("inf") if score is None else score for score in self.scores), min))


@dataclass(frozen=True)
class Laboratory:
    """`folder` belongs to one build of ACME, so whatever lies there need not be measured again."""

    bin: Path
    folder: Path
    figures: Path
    benchmarks: list[Benchmark]
    jobs: int
    seeds: int
    quick: bool

    def scaled(self, size: int) -> int:
        return max(2, size // 10) if self.quick else size

    def each(self, work: Callable[[T], U], items: Iterable[T]) -> list[U]:
        pool = ThreadPoolExecutor(self.jobs)
        try:
            return list(pool.map(work, items))
        finally:
            pool.shutdown(cancel_futures=True)

    def kept(self, key: object, make: Callable[[Path], object]) -> Path:
        """The folder for `key`, which `make` fills the first time."""
        folder = self.folder / hashlib.sha256(repr(key).encode()).hexdigest()[:20]
        if not folder.exists():
            draft = Path(tempfile.mkdtemp(dir=self.folder))
            try:
                make(draft)
                draft.rename(folder)
            except OSError:
                # Another thread may have made the same.
                if not folder.exists():
                    raise
            finally:
                shutil.rmtree(draft, ignore_errors=True)
        return folder

    def project(self, benchmark: Benchmark, sequence: str = "") -> Path:
        """The benchmark as `program.iloc`, after `sequence`, with its input as the only run."""

        def make(folder: Path) -> None:
            if sequence:
                plain = self.project(benchmark) / "program.iloc"
                write(folder / "program.iloc", run(self.bin / "acme-drive", "apply", sequence, plain).stdout)
            else:
                run(self.bin / "iloc-cc", benchmark.source, "-o", folder / "program.iloc")
            write(folder / "input", benchmark.stdin)
            train = f'[[train]]\nargs = {json.dumps(benchmark.args)}\nstdin = "input"\n'
            write(folder / "acme.toml", f'name = "{benchmark.name}"\nsources = ["program.iloc"]\n{train}')

        return self.kept((benchmark, benchmark.source.read_bytes(), sequence), make)

    def operations(self, benchmark: Benchmark, sequence: str = "") -> int:
        """What the interpreter counts."""
        program = self.project(benchmark, sequence) / "program.iloc"

        def count(folder: Path) -> None:
            command = (self.bin / "iloc-run", program, "--stats", folder / "stats", "--", *benchmark.args)
            run(*command, stdin=benchmark.stdin, keep_output=False)

        return int(json.loads((self.kept(program, count) / "stats").read_text())["operations"])

    def drive(self, command: str, path: Path, *flags: object) -> tuple[Result, Path]:
        """Also gives the command's destination."""

        def measure(folder: Path) -> None:
            out, log = folder / "out", write(folder / "log", "")
            more = ("--no-native", "--log", log) if command == "search" else ()
            usage = run(self.bin / "acme-drive", command, path, *flags, *more, "--out", out, "--json", "-j1")
            scores = [json.loads(line)["score"] for line in log.read_text().splitlines()]
            write(folder / "result", json.dumps([json.loads(usage.stdout), scores, usage.cpu]))
            log.unlink()
            if command == "search":
                shutil.rmtree(out)

        folder = self.kept((command, path, flags), measure)
        return Result(*json.loads((folder / "result").read_text())), folder / "out"

    def search(self, project: Path, algorithm: str, budget: int, *flags: object) -> Result:
        return self.drive("search", project, "--algorithm", algorithm, "--max-evals", budget, *flags)[0]

    def plot(self, name: str, caption: str, commands: str, rows: Iterable[Sequence[object]]) -> str:
        """Draws NAME.svg with gnuplot, whose `commands` find `rows` in $data. Returns the Markdown that shows it."""
        data = "\n".join(" ".join(map(str, row)) for row in rows)
        colours = ("0072b2", "e69f00", "009e73", "cc79a7", "56b4e9", "d55e00", "000000", "999999")
        styles = "\n".join(f"set linetype {n} lc rgb '#{rgb}' lw 1.5" for n, rgb in enumerate(colours, 1))
        script = f"""$data << END\n{data}\nEND\n{styles}
            set terminal svg size 760,320 dynamic background 'white' font 'sans-serif,12' noenhanced
            set border 3; set tics nomirror; set grid ytics; set style fill solid noborder
            set key above horizontal; {commands}"""
        self.figures.mkdir(parents=True, exist_ok=True)
        write(self.figures / f"{name}.svg", run("gnuplot", stdin=script).stdout)
        return f"![{caption}]({self.figures.name}/{name}.svg)"

    def bars(self, name: str, caption: str, heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
        """A cluster of bars for each row, which starts with its label."""
        series = ", ".join(f"$data using {n}:xtic(1) title '{head}'" for n, head in enumerate(heads, 2))
        commands = f"""set style data histograms; set xtics rotate by -30; set rmargin 9; set yrange [0:*]
            set ylabel '{caption}'; plot {series}"""
        return self.plot(name, caption, commands, rows)
