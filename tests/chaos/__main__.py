"""The command line behind scripts/chaos."""

import argparse
import random
import shutil
import signal
import sys
import tempfile
import traceback
from pathlib import Path

from chaos.run import run


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/chaos")
    parser.add_argument("--seed", type=int, default=random.randrange(1_000_000))
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--keep", action="store_true")
    options = parser.parse_args()
    if options.faults < 1 or options.minutes <= 0:
        parser.error("--faults and --minutes must be above 0")
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    folder = Path(tempfile.mkdtemp(prefix="sinkd-chaos-"))
    folder.chmod(0o711)  # Under root, PostgreSQL runs as another user.
    print(f"Seed {options.seed}, in {folder}", flush=True)
    try:
        run(folder, options.seed, options.faults, options.minutes)
    except (Exception, KeyboardInterrupt):
        traceback.print_exc()
        sys.exit(f"FAILED with --seed {options.seed}. The logs and data are in {folder}.")
    if not options.keep:
        shutil.rmtree(folder)


main()
