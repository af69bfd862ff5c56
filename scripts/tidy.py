"""Runs clang-tidy on each source file that it has not already passed in the same form.

A pass is remembered by a hash of all that decides it: clang-tidy, its configuration, the compiler's
options, and the content of the file and of every header. The checkout's own path is left out, so
every clone shares the passes.
"""

import argparse
import hashlib
import json
import os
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
    """What each source file reads, itself included. One that does not preprocess is left out."""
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


def fingerprint(source: Path, command: str, included: list[Path]) -> str:
    program = Path(shutil.which(CLANG_TIDY) or CLANG_TIDY)
    settings = [path for folder in source.parents if (path := folder / ".clang-tidy").exists()]
    inputs = [f"{path} {digest(path)}" for path in (program, *settings, *included)]
    return hashlib.sha256("\n".join([command, *inputs]).replace(str(ROOT), "").encode()).hexdigest()


def tidy(build: Path, source: Path, receipt: Path | None) -> bool:
    started = time.monotonic()
    done = subprocess.run(
        [CLANG_TIDY, "--quiet", "-p", build, source], capture_output=True, text=True, check=False
    )
    passed = done.returncode == 0
    if passed and receipt:
        receipt.touch()
    findings = "" if passed else done.stdout + done.stderr
    seconds = time.monotonic() - started
    print(f"{os.path.relpath(source, ROOT)}: {seconds:.0f} s\n{findings}", end="", flush=True)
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
        source = Path(entry["file"])
        if any(source.is_relative_to(path) for path in options.paths):
            reads = included.get(source)
            key = reads and fingerprint(source, entry["command"], reads)
            receipts[source] = options.passes / key if key else None

    due = {source: at for source, at in receipts.items() if not (at and at.exists())}
    print(f"{len(due)} of {len(receipts)} files to check; the rest passed before", flush=True)
    with ThreadPoolExecutor(JOBS) as pool:
        outcomes = list(pool.map(partial(tidy, options.build), due.keys(), due.values()))
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
