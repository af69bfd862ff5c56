"""A throw-away certificate authority."""

import subprocess
from pathlib import Path
from typing import NamedTuple

from testbed.process import HOST


class Identity(NamedTuple):
    """Paths of PEM files."""

    certificate: Path
    key: Path


class Authority:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self.certificate, self._key = self._create("ca", [])

    def issue(self, name: str) -> Identity:
        """For a server on loopback, or for a client whose subject is `CN=name`."""
        signer = [f"-CA={self.certificate}", f"-CAkey={self._key}"]
        extensions = [
            "-addext=basicConstraints=CA:FALSE",
            f"-addext=subjectAltName=IP:{HOST},DNS:localhost",
        ]
        return self._create(name, signer + extensions)

    def _create(self, name: str, options: list[str]) -> Identity:
        made = Identity(self._folder / f"{name}.pem", self._folder / f"{name}.key")
        if not made.certificate.exists():
            request = ["openssl", "req", "-x509", f"-subj=/CN={name}", f"-out={made.certificate}"]
            key = ["-newkey=ec", "-pkeyopt=group:P-256", "-noenc", f"-keyout={made.key}"]
            subprocess.run([*request, *key, *options], check=True, capture_output=True)
        return made
