"""A systemd unit on the machine, as an operator sees it."""

import re

from harness import eventually
from harness.daemon import Row
from package.machine import Machine

__tracebackhide__ = True


class Unit:
    def __init__(self, machine: Machine, name: str) -> None:
        self.machine = machine
        self.name = name
        self._cursor = machine.journal("--lines=1")[0]["__CURSOR"]

    def systemctl(self, verb: str, *, status: int | None = 0) -> str:
        return self.machine.run(f"systemctl {verb} {self.name}", status=status)

    def __getitem__(self, name: str) -> str:
        """One of the properties that `systemctl show` prints."""
        return self.systemctl(f"show --value --property={name}").strip()

    def wait_for(self, name: str, pattern: str) -> str:
        def matches() -> str:
            value = self[name]
            assert re.fullmatch(pattern, value), value
            return value

        return eventually(matches, f"{name} to be {pattern}")

    def journal(self, *matches: str) -> list[Row]:
        """What the unit has logged, and systemd of it, since this object was made."""
        # With a match, --after-cursor of systemd 252 leaves out the first entry that is wanted.
        selection = f"--unit={self.name} --cursor='{self._cursor}'"
        entries = self.machine.journal(" ".join([selection, *matches]))
        return [entry for entry in entries if entry["__CURSOR"] != self._cursor]

    @property
    def log(self) -> str:
        return "\n".join(entry["MESSAGE"] for entry in self.journal())

    def drop_in(self, section: str, *settings: str) -> None:
        """What `systemctl edit` does."""
        path = self.machine.path(f"/etc/systemd/system/{self.name}.d/override.conf")
        path.parent.mkdir(exist_ok=True)
        with path.open("a") as file:
            print(section, *settings, sep="\n", file=file)
        self.machine.run("systemctl daemon-reload")

    def follow_advice(self, advice: str) -> None:
        """Does, to the letter, what the first drop-in in the text says, and restarts."""
        fix = re.search(
            r"(?:`(install -d .*?)`, )?run `systemctl edit (\S+)`, "
            r"add the lines (.*?), and restart",
            advice,
        )
        assert fix and fix[2] == self.name, advice
        self.machine.run(fix[1] or "true")
        self.drop_in(*re.findall(r"`(.*?)`", fix[3]))
        self.systemctl("restart")
