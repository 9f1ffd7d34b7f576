"""How good the delivered code is, beside LLVM's and beside the public ILOC optimizers'."""

import csv
import json
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from delivered import default_search, projects
from measure import Failure, at_most, progress, run, table, write
from workshop import ROOT, Workshop, manifest_of

TIDY = "peephole,coalesce,dce,clean"
SAMPLES = ROOT.parent / "shared/iloc-samples"


def applied(shop: Workshop, sequence: str, module: Path) -> Path:
    return write(
        shop.new_folder() / module.name, run(shop.bin / "acme-drive", "apply", sequence, module).stdout
    )


def by_llvm(shop: Workshop, project: Path, level: str, flang_first: str = "") -> Path:
    """The project as LLVM optimizes it, imported and tidied."""
    manifest, folder = manifest_of(project), shop.new_folder()
    sources = manifest["sources"]
    with chdir(project):
        if flang_first:
            sources = [smallest_fortran(shop, Path(source), flang_first, folder) for source in sources]
        flags = manifest.get("flags", [])
        run(shop.bin / "iloc-cc", "-w", level, *flags, *sources, "-o", folder / "imported.iloc")
    return applied(shop, TIDY, folder / "imported.iloc")


def smallest_fortran(shop: Workshop, source: Path, level: str, folder: Path) -> Path:
    """flang has no -Oz, so clang's optimizes its IR."""
    flang = shop.flang()
    plain, small = folder / f"{source.stem}.plain.ll", folder / f"{source.stem}.ll"
    run(flang, "-S", "-emit-llvm", level, "-ffp-contract=off", "-module-dir", folder, source, "-o", plain)
    marks = ("-mllvm", "-force-attribute=minsize", "-mllvm", "-force-attribute=optsize")
    scalar = ("-fno-vectorize", "-fno-slp-vectorize")
    run(flang.replace("flang", "clang"), "-w", "-S", "-emit-llvm", "-Oz", *marks, *scalar, plain, "-o", small)
    return small


def interpret(shop: Workshop, project: Path, module: Path, case: dict[str, Any], *flags: object) -> str:
    given = ("--stdin", case["stdin"]) if "stdin" in case else ()
    with chdir(project):
        command = (shop.bin / "iloc-run", module, *flags, *given, "--", *case.get("args", ()))
        return run(*command, keep_output="--profile" in flags).stdout


def on_test_input(shop: Workshop, project: Path, module: Path) -> int:
    total, stats = 0, shop.new_folder() / "stats.json"
    for case in manifest_of(project)["test"]:
        interpret(shop, project, module, case, "--stats", stats)
        total += json.loads(stats.read_text())["operations"]
    return total


def laid_out(shop: Workshop, project: Path, module: Path) -> list[Path]:
    """By the shape of its loops, and by the profile of each training run."""
    texts = [module.read_text()]
    for case in manifest_of(project)["train"]:
        profiled = interpret(shop, project, module, case, "--profile")
        texts.append(run(shop.bin / "weigh", stdin=profiled).stdout)
    return [
        write(shop.new_folder() / "laid-out.iloc", run(shop.bin / "layout", stdin=text).stdout)
        for text in texts
    ]


def operations(shop: Workshop) -> Iterator[str]:
    rows = []
    for project in projects(shop):
        folder, report = default_search(shop, project)
        tidied = by_llvm(shop, project, "-O2")
        theirs = min(on_test_input(shop, project, it) for it in laid_out(shop, project, tidied))
        ours = on_test_input(shop, project, folder / "best.iloc")
        before = sum(it["unoptimized"] for it in report["runs"] if not it["training"])
        ran = 1 - report["settled_without_running"] / report["evaluations"]
        rows.append((project.name, before, theirs, ours, ours / theirs, report["evaluations"], f"{ran:.0%}"))
    yield table(("Program", "Unoptimized", "LLVM `-O2`", "ACME", "Share", "Plans", "Needed a run"), rows)
    shares = [row[4] for row in rows]
    yield at_most(0.85, "Geometric mean", geometric_mean(shares)) + " " + at_most(1.0, "Worst", max(shares))


def size(shop: Workshop) -> Iterator[str]:
    rows = []
    for project in projects(shop):
        progress(f"shrinking {project.name}")
        flags = ("--objective", "size", "--no-native", "--out", shop.new_folder())
        ours = shop.report("search", project, *flags)["best"]
        is_c = manifest_of(project)["sources"][0].endswith(".c")
        builds = [by_llvm(shop, project, "-Oz", level) for level in ([""] if is_c else ["-O0", "-O1"])]
        theirs, stripped = (
            min(shop.size(applied(shop, first + last, build)) for build in builds for last in ("", ",layout"))
            for first in ("clean", "clean,deadproc")
        )
        rows.append((project.name, theirs, stripped, ours, ours / theirs, ours / stripped))
    yield table(("Program", "LLVM `-Oz`", "Less dead procedures", "ACME", "Share", "Of the second"), rows)
    yield at_most(0.90, "Geometric mean", geometric_mean(row[4] for row in rows))
    yield f"Without LLVM's dead procedures it is {geometric_mean(row[5] for row in rows):.3f}."


def course(shop: Workshop) -> Iterator[str]:
    if not SAMPLES.exists():
        raise Failure(f"the course samples are not in {SAMPLES}")
    rows = []
    for peer in csv.DictReader((SAMPLES / "PEERS.tsv").read_text().splitlines(), delimiter="\t"):
        source = SAMPLES / f"{peer['case']}.iloc"
        given = ("--stdin", source.with_suffix(".stdin")) if source.with_suffix(".stdin").exists() else ()
        report = shop.report("search", source, *given, "--no-native", "--out", shop.new_folder())
        published = int(peer["best_published"]) if peer["best_published"].isdigit() else "none"
        rows.append((peer["case"], report["unoptimized"], published, int(peer["best_known"]), report["best"]))
    yield table(("Program", "Unoptimized", "Best published", "Best known", "ACME"), rows)
    yield at_most(0, "Programs above the best known", sum(ours > known for *_, known, ours in rows))
