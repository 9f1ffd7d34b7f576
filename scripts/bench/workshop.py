"""The programs that are measured, and their builds for ACME and for LLVM."""

import json
import re
import shlex
import shutil
import tempfile
import tomllib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from measure import run, write

ROOT = Path(__file__).resolve().parents[2]
BENCHMARKS = ROOT / "benchmarks"
DOWNLOADS = ROOT / "downloads"
BENCHMARK_NAMES = sorted(path.parent.name for path in BENCHMARKS.glob("*/acme.toml"))

# The unoptimized IR that iloc-cc starts from.
CLANG = (
    *("clang-19", "-S", "-emit-llvm", "-O1", "-Xclang", "-disable-llvm-passes"),
    *("-Xclang", "-disable-lifetime-markers", "-ffp-contract=off"),
    *("-U_FORTIFY_SOURCE", "-D__NO_INLINE__", "-fno-stack-protector", "-w"),
)
FLANG_FLAGS = (
    *("-S", "-emit-llvm", "-O1", "-ffp-contract=off"),
    *("-mllvm", "-opt-bisect-limit=0", "-mllvm", "-opt-bisect-verbose=false"),
)


def manifest_of(project: Path) -> dict[str, Any]:
    return tomllib.loads((project / "acme.toml").read_text())


def real_programs() -> list[Path]:
    """The projects that scripts/fetch-programs has downloaded."""
    return sorted(manifest.parent for manifest in DOWNLOADS.glob("*/acme.toml"))


def build_through_c(tools: Path, module: Path, level: str, executable: Path) -> None:
    source = write(executable.with_name("program.c"), run(tools / "iloc-to-c", module).stdout)
    libraries = shlex.split(run(tools / "iloc-to-c", "--link-flags", module).stdout)
    run("cc", level, source, *libraries, "-lm", "-o", executable)


@dataclass(frozen=True)
class Benchmark:
    """A program and its training input."""

    name: str
    source: Path
    args: tuple[str, ...] = ()
    stdin: str = ""

    @classmethod
    def load(cls, name: str, kind: str = "train") -> Self:
        folder = BENCHMARKS / name
        project = manifest_of(folder)
        [source], [train] = project["sources"], project[kind]
        stdin = (folder / train["stdin"]).read_text() if "stdin" in train else ""
        return cls(name, folder / source, tuple(train.get("args", ())), stdin)

    def longer(self, times: int) -> Self:
        """Every benchmark's work is in proportion to the first number of its input."""
        first, *rest = self.args or self.stdin.split()
        words = (str(int(first) * times), *rest)
        return replace(self, args=words) if self.args else replace(self, stdin=" ".join(words) + "\n")


@dataclass(eq=False)
class Workshop:
    """What every section of a run shares."""

    bin: Path
    scratch: Path
    benchmarks: list[Benchmark]
    quick: bool

    @property
    def repeats(self) -> int:
        return 1 if self.quick else 3

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def training_project(self, benchmark: Benchmark) -> Path:
        """A project with the training run alone."""
        folder = self.new_folder()
        shutil.copy(benchmark.source, folder)
        write(folder / "train.in", benchmark.stdin)
        write(folder / "acme.toml", f'[[train]]\nargs = {json.dumps(benchmark.args)}\nstdin = "train.in"\n')
        return folder

    def compiled_project(self, benchmark: Benchmark) -> Path:
        """The same in ILOC, which leaves the front end's time and memory out of a search's."""
        return self.training_project(replace(benchmark, source=self.iloc(benchmark.source)))

    def report(self, *arguments: object) -> dict[str, Any]:
        """What a command of acme-drive prints under --json."""
        return dict(json.loads(run(self.bin / "acme-drive", *arguments, "--json").stdout))

    def iloc(self, source: Path, *flags: str) -> Path:
        output = self.new_folder() / f"{source.stem}.iloc"
        run(self.bin / "iloc-cc", *flags, source, "-o", output)
        return output

    def size(self, module: Path) -> int:
        """In operations written."""
        stats = self.new_folder() / "stats.json"
        run(self.bin / "clean", module, "--stats", stats, keep_output=False)
        return int(json.loads(stats.read_text())["operations_before"])

    def flang(self) -> str:
        return next(filter(shutil.which, (f"flang-{version}" for version in range(40, 20, -1))), "flang")

    def llvm_text(self, source: Path, *flags: str) -> str:
        if source.suffix == ".c":
            return run(*CLANG, *flags, source, "-o", "-").stdout
        text = run(self.flang(), *FLANG_FLAGS, source, "-o", "-").stdout
        # Two attributes are newer than LLVM 19.
        return text.replace("captures(none)", "nocapture").replace("nocreateundeforpoison", "")

    def bitcode(self, text: str) -> Path:
        """With scalar variables in registers, as they are in ILOC."""
        output = self.new_folder() / "program.bc"
        run("opt-19", "-passes=sroa", "-o", output, stdin=text)
        return output

    @cached_property
    def large_module(self) -> Path:
        """Many copies of the C benchmarks and test programs, as one file of LLVM IR."""
        sources = sorted([*BENCHMARKS.glob("*/*.c"), *(ROOT / "tests/programs").glob("*.c")])
        folder = self.new_folder()
        parts = [write(folder / "main.ll", "define i32 @main() {\n  ret i32 0\n}\n")]
        for text in map(self.llvm_text, sources):
            exported = re.findall(
                r"^(?:define |(?=@))(?!.*\b(?:internal|private|external)\b).*?@(\w+)", text, re.MULTILINE
            )
            names = re.compile(rf"@({'|'.join(exported)})(?![\w.])")
            for _ in range(2 if self.quick else 10):
                parts.append(write(folder / f"{len(parts)}.ll", names.sub(rf"@\1_{len(parts)}", text)))
        run("llvm-link-19", "-S", *parts, "-o", folder / "large.ll")
        return folder / "large.ll"
