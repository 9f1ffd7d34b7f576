"""Every command on a small input, and on one ten times as large."""

import json
import random
import shutil
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

from measure import Run, at_most, fastest, progress, run, table, write
from scaling import VARIABLES, arithmetic, branch, loop_and_branch
from workshop import Workshop

# Only the first procedure has this constant, which the pass `spoil` changes so that `isolate` has a fault to find.
MARK = 7654321
MANIFEST = f"""sources = ["program.iloc"]
[passes.spoil]
command = "sed s/{MARK}/1/"
"""
SEARCH = "acme-drive search program.iloc --no-native"
# These run in a copy of the folder that `with_program` makes.
ON_PROGRAMS = {
    "`iloc-cc`": "iloc-cc program.c",
    "`iloc-fmt`": "iloc-fmt program.iloc",
    "`lcm`": "lcm program.iloc",
    "`iloc-run`": "iloc-run program.iloc",
    "`iloc-run --profile`": "iloc-run --profile program.iloc",
    "`weigh`": "weigh profiled.iloc",
    "`eve`": "eve profiled.iloc",
    "`iloc-to-c`": "iloc-to-c program.iloc",
    "`init`": "acme-drive init parts",
    "`apply`": "acme-drive apply @standard program.iloc",
    "`search`": f"{SEARCH} --max-evals 50",
    "`search --algorithm hill`": f"{SEARCH} --max-evals 200 --algorithm hill",
    "`search --objective size`": f"{SEARCH} --max-evals 50 --objective size",
    "`search --toolchain llvm`": "acme-drive search program.c --toolchain llvm --objective size --max-evals 3",
    "`minimize`": "acme-drive minimize @standard program.iloc",
    "`isolate`": "acme-drive isolate sccp,lvn,spoil,dce,clean .",
    "`enumerate`": "acme-drive enumerate program.iloc --passes plosn --length 4",
    "`report`, by program": "acme-drive report found",
    "`time`": "acme-drive time found/best program.c --seconds 0.1",
    "`doctor`": "acme-drive doctor",
}
# And these in a copy of `with_scores`'s.
ON_SCORES = {
    "`db list`": "acme-drive db list found",
    "`db export`": "acme-drive db export found",
    "`db merge`": "acme-drive db merge found shards/shard-1-of-2",
    "`merge`": "acme-drive merge shards",
    "`report`, by scores": "acme-drive report found",
    "`analyze`": "acme-drive analyze space",
}


def procedure(number: int) -> str:
    """About 130 operations. Its variables are unsigned, so that nothing overflows."""
    generator = random.Random(number)
    kinds = [loop_and_branch, *generator.choices((arithmetic, branch), k=2)]
    generator.shuffle(kinds)
    names = [f"v{i}" for i in range(VARIABLES)]
    return "\n".join(
        [
            f"unsigned p{number}(int n) {{",
            f"unsigned {', '.join(f'{name} = a[{generator.randrange(97)}]' for name in names)};",
            *(kind(generator.randrange(1, 900)) for kind in kinds),
            f"return {' + '.join(names)} + {MARK + number};\n}}\n",
        ]
    )


def program(procedures: int) -> str:
    calls = "".join(f"a[k] = sum = sum * 31 + p{number}(argc + k);\n" for number in range(procedures))
    return (
        f"int printf(const char *, ...);\nunsigned a[1000];\n{''.join(map(procedure, range(procedures)))}"
        "int main(int argc, char **argv) {\nunsigned sum = 0;\n"
        f'for (int k = 0; k < 50; k++) {{\n{calls}}}\nprintf("%u\\n", sum);\n}}\n'
    )


def invoke(shop: Workshop, command: str) -> Run:
    """Through `time`, since a child of Python starts with Python's peak of memory."""
    name, *words = command.split()
    usage = run("time", "--format=%M", shop.bin / name, *words)
    return replace(usage, peak_bytes=1024 * int(usage.stderr.split()[-1]))


def with_program(shop: Workshop, procedures: int) -> Path:
    with chdir(folder := shop.new_folder()):
        write(Path("program.c"), program(procedures))
        write(Path("acme.toml"), MANIFEST)
        invoke(shop, "iloc-cc program.c -o program.iloc")
        write(Path("profiled.iloc"), invoke(shop, "iloc-run --profile program.iloc").stdout)
        invoke(shop, "acme-drive search program.c --max-evals 10 --out found")
        Path("parts").mkdir()
        parts = [write(Path(f"parts/p{n}.c"), procedure(n)).name for n in range(procedures)]
        entries = [{"directory": ".", "file": part, "command": f"cc -O2 -c {part}"} for part in parts]
        write(Path("parts/compile_commands.json"), json.dumps(entries))
    return folder


def with_scores(shop: Workshop, scores: int) -> Path:
    with chdir(folder := shop.new_folder()):
        write(Path("program.c"), program(1))
        invoke(shop, "iloc-cc program.c -o program.iloc")
        for destination in ("found", "shards --shard 1/2", "shards --shard 2/2"):
            invoke(shop, f"{SEARCH} --algorithm hill --max-evals {scores} --out {destination}")
        # Over ten passes, one more in a sequence makes ten times as many sequences.
        length = len(str(scores)) + 1
        invoke(shop, f"acme-drive enumerate program.iloc --passes cdlmnosuxy --length {length} --out space")
    return folder


def from_cold(shop: Workshop, folder: Path, command: str) -> Run:
    def attempt() -> Run:
        with chdir(shutil.copytree(folder, shop.new_folder() / "copy")):
            return invoke(shop, command)

    first = attempt()
    return first if first.cpu > 1 else fastest(shop.repeats, attempt)


def tenfold(shop: Workshop) -> Iterator[str]:
    procedures, scores = (2, 100) if shop.quick else (20, 1000)
    programs = [with_program(shop, count) for count in (procedures, 10 * procedures)]
    stores = [with_scores(shop, count) for count in (scores, 10 * scores)]
    rows = []
    for commands, folders in ((ON_PROGRAMS, programs), (ON_SCORES, stores)):
        for name, command in commands.items():
            progress(command)
            small, large = (from_cold(shop, folder, command) for folder in folders)
            peaks = (small.peak_bytes / 1e6, large.peak_bytes / 1e6)
            rows.append((name, small.cpu * 1e3, large.cpu * 1e3, large.cpu / small.cpu, *peaks))
    yield table(("Command", "Small, ms", "Large, ms", "Ratio", "Small, peak MB", "Large, peak MB"), rows)
    few, many = (shop.size(folder / "program.iloc") for folder in programs)
    yield f"The programs have {few:,} and {many:,} operations; the searches, {scores:,} and {10 * scores:,} scores."
    yield at_most(15, "The worst ratio", max(row[3] for row in rows))
