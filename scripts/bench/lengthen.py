"""Makes the runs of a benchmark or a real program long enough to time as native code."""

import json
import subprocess
from pathlib import Path
from typing import Any

from llvm import Build

SECONDS = {"train": 0.015, "test": 0.04}

Entry = dict[str, Any]


def lengthen(build: Build, standard: Path, original: Path) -> None:
    """Doubles the training and the test input of a copy of `original` until `standard` takes SECONDS on them."""
    folder, project = build.folder, dict(build.project)
    for purpose, wanted in SECONDS.items():
        for doublings in range(16):
            # MINPACK's driver has room for only 60 problems, so it gets more runs instead of longer ones.
            runs, times = (2**doublings, 1) if original.name == "minpack" else (1, 2**doublings)
            build.project[purpose] = [
                {**scaled(entry, times, original, folder), "name": f"{purpose}-{index}"}
                for index, entry in enumerate(project[purpose] * runs)
            ]
            if min(build.seconds(standard, purpose) for _ in range(3)) >= wanted:
                break
    lines = [f"{key} = {json.dumps(value)}" for key, value in project.items() if key not in SECONDS]
    for purpose in SECONDS:
        for entry in build.project[purpose]:
            keys = {"inputs": [], **entry}
            lines += [f"[[{purpose}]]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items())]
    (folder / "acme.toml").write_text("\n".join(lines) + "\n")


def scaled(entry: Entry, times: int, original: Path, folder: Path) -> Entry:
    if "stdin" not in entry:
        args = list(entry["args"])
        first = next(index for index, word in enumerate(args) if word.isdigit())
        args[first] = str(int(args[first]) * times)
        return {**entry, "args": args}
    name = Path(entry["stdin"])
    given = (original / name).read_bytes()
    if name.suffix == ".plain":
        (folder / name).write_bytes(
            given * times if original.name == "gsm" else text(name, len(given) * times, original)
        )
        pack = [str(original.resolve() / "native"), *entry["args"]]
        packed = subprocess.run(
            pack, input=(folder / name).read_bytes(), capture_output=True, check=True
        ).stdout
        (folder / name.with_suffix(".packed")).write_bytes(packed)
    elif name.suffix != ".packed" and times > 1:
        count, *rest = given.split()
        (folder / name).write_bytes(b" ".join([b"%d" % (int(count) * times), *rest]) + b"\n")
    return entry


def text(name: Path, length: int, original: Path) -> bytes:
    """Repeating a text would change how it compresses. Training and test take opposite ends of a long one."""
    source = (original.parent / "sqlite/sqlite3.c").read_bytes()
    length = min(length, len(source) // 2)
    return source[:length] if name.stem == "train" else source[-length:]
