"""Runs clang-tidy on each unit of the build that it has not already passed in the same form.

A pass is remembered by a hash of all that decides it: clang-tidy, its configuration, the compiler's
options, and the content of the file and of every header. The checkout's own path is left out, so
every clone shares the passes.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# From 22 on it passes over what system headers declare, which nearly halves its time.
CLANG_TIDY = "clang-tidy-22"
JOBS = len(os.sched_getaffinity(0))


@cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def included_files(database: Path) -> dict[Path, list[Path]]:
    """What each unit reads, itself included. One that does not preprocess is left out."""
    scan = subprocess.run(
        ["clang-scan-deps-22", "-format=experimental-full", f"-compilation-database={database}"],
        stdout=subprocess.PIPE,
        check=False,
    )
    return {
        Path(command["input-file"]): [Path(name) for name in command["file-deps"]]
        for unit in json.loads(scan.stdout)["translation-units"]
        for command in unit["commands"]
    }


def sources_of(unit: Path) -> list[Path]:
    """CMake writes a .cxx file that includes a folder's sources."""
    if unit.suffix != ".cxx":
        return [unit]
    return [Path(name) for name in re.findall(r'#include "(.*)"', unit.read_text())]


def settings_of(unit: Path) -> list[Path]:
    """The nearest first."""
    folders = sources_of(unit)[0].parents
    return [path for folder in folders if (path := folder / ".clang-tidy").exists()]


def fingerprint(unit: Path, command: str, included: list[Path]) -> str:
    program = Path(shutil.which(CLANG_TIDY) or CLANG_TIDY)
    written = [path for path in included if path.suffix != ".cxx"]
    inputs = [f"{path} {digest(path)}" for path in (program, *settings_of(unit), *written)]
    return hashlib.sha256("\n".join([command, *inputs]).replace(str(ROOT), "").encode()).hexdigest()


def tidy(build: Path, unit: Path, receipt: Path | None) -> bool:
    started = time.monotonic()
    settings = f"--config-file={settings_of(unit)[0]}"
    # g++ 12's own stable_sort calls what is deprecated, and g++ reports all else that is.
    lenient = "--extra-arg=-Wno-deprecated-declarations"
    command = [CLANG_TIDY, "--quiet", settings, lenient, "-p", str(build), str(unit)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    passed = done.returncode == 0
    if passed and receipt:
        receipt.touch()
    findings = "" if passed else done.stdout + done.stderr
    seconds = time.monotonic() - started
    sources = os.path.commonpath(sources_of(unit))
    print(f"{os.path.relpath(sources, ROOT)}: {seconds:.0f} s\n{findings}", end="", flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of compile_commands.json")
    parser.add_argument("passes", type=Path, help="the folder that remembers passes")
    parser.add_argument("paths", type=Path, nargs="*", default=[ROOT])
    options = parser.parse_args()
    options.passes.mkdir(parents=True, exist_ok=True)
    database = options.build / "compile_commands.json"
    included = included_files(database)

    receipts: dict[Path, Path | None] = {}
    for entry in json.loads(database.read_text()):
        unit = Path(entry["file"])
        if any(it.is_relative_to(path) for it in sources_of(unit) for path in options.paths):
            reads = included.get(unit)
            key = reads and fingerprint(unit, entry["command"], reads)
            receipts[unit] = options.passes / key if key else None

    due = {unit: at for unit, at in receipts.items() if not (at and at.exists())}
    print(f"{len(due)} of {len(receipts)} units to check; the rest passed before", flush=True)
    with ThreadPoolExecutor(JOBS) as pool:
        outcomes = list(pool.map(partial(tidy, options.build), due.keys(), due.values()))
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
