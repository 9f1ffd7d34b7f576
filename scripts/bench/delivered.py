"""What a search with default settings delivers for each benchmark and real program."""

from functools import cache
from pathlib import Path
from typing import Any

from measure import progress
from workshop import BENCHMARK_NAMES, BENCHMARKS, Workshop, real_programs


def projects(shop: Workshop) -> list[Path]:
    """The chosen benchmarks; and if that is all of them, the real programs that have been downloaded."""
    chosen = [BENCHMARKS / benchmark.name for benchmark in shop.benchmarks]
    return chosen + real_programs() if len(chosen) == len(BENCHMARK_NAMES) else chosen


@cache
def default_search(shop: Workshop, project: Path) -> tuple[Path, dict[str, Any]]:
    """The destination and the report. Sections share them."""
    progress(f"searching {project.name}")
    folder = shop.new_folder()
    return folder, shop.report("search", project, "--out", folder)
