"""What the database servers have in common."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from testbed.certificates import Authority
from testbed.process import Server, reserve_port

Settings = Mapping[str, str | int]


class DatabaseServer(Server):
    """With `tls` it presents a certificate from `authority`.

    `settings` may be changed between starts.
    """

    def __init__(
        self, folder: Path, *, settings: Settings | None = None, tls: bool = False, port: int = 0
    ) -> None:
        super().__init__(folder)
        self.settings = dict(settings or {})
        self.port = reserve_port(port)
        self.data = self.folder / "data"
        self._tls = tls

    @classmethod
    @contextmanager
    def temporary(cls, **options: Any) -> Iterator[Self]:
        """A running server, in a folder that goes with it."""
        with (
            tempfile.TemporaryDirectory(prefix="sinkd-database-") as folder,
            cls(Path(folder), **options) as server,
        ):
            yield server

    @cached_property
    def authority(self) -> Authority:
        return Authority(self.folder / "tls")
