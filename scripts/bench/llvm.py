"""Builds a project by the commands of ACME's LLVM toolchain file, without ACME: for its peer, and to check it."""

import re
import resource
import shlex
import subprocess
import tempfile
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from measure import Failure, run
from workshop import ROOT, manifest_of

FILE = tomllib.loads((ROOT / "crates/acme-driver/src/toolchain/llvm.toml").read_text())
VERSION = 22
PROGRAMS = {name: [f"{name}-{VERSION}"] for name in FILE["versions"]["programs"]}
LIMIT_SECONDS = 900

Words = Sequence[object]


def fill(template: str, **values: Words) -> list[str]:
    known = {name: [str(word) for word in words] for name, words in {**PROGRAMS, **values}.items()}
    words: list[str] = []
    for word in shlex.split(template):
        whole = re.fullmatch(r"{([\w-]+)}", word)
        words += (
            known[whole[1]] if whole else [re.sub(r"{([\w-]+)}", lambda gap: ",".join(known[gap[1]]), word)]
        )
    return words


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def size_of(*files: Path) -> int:
    """Code and data, as `size` counts them."""
    return sum(int(word) for line in run("size", *files).stdout.splitlines()[1:] for word in line.split()[:2])


class Build:
    """A project in one language, and an objective."""

    def __init__(self, folder: Path, objective: str, scratch: Path) -> None:
        self.folder, self.objective = folder, objective
        self.work = Path(tempfile.mkdtemp(dir=scratch))
        self.project = manifest_of(folder)
        self.flags = self.project.get("flags", [])
        extension = Path(self.project["sources"][0]).suffix[1:]
        self.language = next(it for it in FILE["languages"] if extension in it["extensions"])
        self.passes = {
            row["name"]: row
            for row in FILE["passes"]
            if row.get("for", objective) == objective
            and row.get("from", 0) <= VERSION <= row.get("until", VERSION)
        }

    def call(self, words: list[str], given: bytes = b"", variables: dict[str, str] | None = None) -> bytes:
        try:
            return subprocess.run(
                words,
                input=given,
                capture_output=True,
                cwd=self.folder,
                env=variables,
                check=True,
                timeout=LIMIT_SECONDS,
            ).stdout
        except subprocess.SubprocessError as error:
            raise Failure(f"{error}\n{getattr(error, 'stderr', '')!s:.500}") from error

    def compile(self, kind: str, options: Sequence[str]) -> list[Path]:
        known = [option for option in options if not option.startswith(tuple(self.language["not_flags"]))]
        level = [*shlex.split(self.language["levels"][self.objective]), *known]
        outputs = [self.work / f"{kind}-{index}.o" for index in range(len(self.project["sources"]))]
        for source, output in zip(self.project["sources"], outputs, strict=True):
            values = {"input": [source], "output": [output], "work": [self.work], "options": []}
            self.call(fill(self.language[kind], level=level, flags=self.flags, **values))
        return outputs

    def link(self, objects: Words, name: str, *options: str) -> Path:
        output = self.work / name
        values = {"flags": self.flags, "options": options, "libraries": []}
        self.call(fill(self.language["link"], inputs=objects, output=[output], **values))
        return output

    def standard(self, *extra: str) -> Path:
        """As plain -Oz or -O3 builds it, a file at a time."""
        return self.link(self.compile("plain", extra), "standard" + "".join(extra), *extra)

    def module(self, options: list[str]) -> bytes:
        """The front end runs once for each set of options."""
        output = self.work / f"whole{''.join(options)}.bc"
        if not output.exists():
            self.call(fill(FILE["combine"], inputs=self.compile("front", options), output=[output]))
        return output.read_bytes()

    def options(self, kind: str, sequence: Sequence[str]) -> list[str]:
        return [
            word for name, row in self.passes.items() if name in sequence for word in fill(row.get(kind, ""))
        ]

    def apply(self, words: str, module: bytes, options: Words = ()) -> bytes:
        profile = [self.profile(module)] if "{profile}" in words else []
        filled = fill(words, exported=[], profile=profile, options=options)
        return self.call(fill(FILE["filter"], **{"pass": filled}), module)

    def native(self, module: bytes, options: Words, name: str, *link_options: str) -> Path:
        source, output = self.work / "best.bc", self.work / "best.o"
        source.write_bytes(module)
        self.call(fill(FILE["build"], flags=self.flags, options=options, input=[source], output=[output]))
        return self.link([output], name, *link_options)

    def profile(self, module: bytes) -> Path:
        how = FILE["profile"]
        executable = self.native(
            self.apply(how["instrument"], module), fill(how["build"]), "counting", how["link"]
        )
        counts = [self.work / f"counts-{index}" for index in range(len(self.project["train"]))]
        for entry, file in zip(self.project["train"], counts, strict=True):
            self.execute(executable, entry, {how["variable"]: str(file)})
        self.call(fill(how["merge"], inputs=counts, output=[self.work / "profile"]))
        return self.work / "profile"

    def tuned(self, sequence: Sequence[str], name: str) -> Path:
        module = self.module(self.options("front", sequence))
        for index, step in enumerate(sequence):
            row = self.passes[step]
            only_once = row.get("once") or "{profile}" in row.get("filter", "")
            if "filter" in row and not (only_once and step in sequence[:index]):
                module = self.apply(row["filter"], module, self.options("middle", sequence))
        return self.native(module, self.options("build", sequence), name)

    def execute(
        self, executable: Path, entry: dict[str, Any], variables: dict[str, str] | None = None
    ) -> bytes:
        """The output of one of the project's runs, less the lines to ignore."""
        given = (self.folder / entry["stdin"]).read_bytes() if "stdin" in entry else b""
        # Some programs act by their name.
        program = self.work / "program"
        program.unlink(missing_ok=True)
        program.symlink_to(executable)
        output = self.call([str(program), *entry.get("args", [])], given, variables)
        for pattern in entry.get("ignore", []):
            output = b"\n".join(line for line in output.split(b"\n") if not re.search(pattern.encode(), line))
        return output

    def outputs(self, executable: Path, purpose: str) -> list[bytes]:
        return [self.execute(executable, entry) for entry in self.project[purpose]]

    def seconds(self, executable: Path, purpose: str) -> float:
        """The CPU time of the training or the test runs."""
        before = children_seconds()
        self.outputs(executable, purpose)
        return children_seconds() - before
