"""Work that goes on beside a test."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


@contextmanager
def in_background(work: Callable[[threading.Event], object]) -> Iterator[None]:
    """Runs `work` with an event that is set when the block ends, and then raises what it raised."""
    ended = threading.Event()
    with ThreadPoolExecutor(max_workers=1) as background:
        outcome = background.submit(work, ended)
        try:
            yield
        finally:
            ended.set()
        outcome.result()
