"""Usage: manual.py PROGRAM SHARE

Writes the manual page and the completions for bash, zsh and fish below the folder SHARE. It fills
packaging/templates with what `PROGRAM --help` says, so they cannot differ from the command line.
"""

import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

TEMPLATES = Path(__file__).resolve().parents[1] / "packaging/templates"
LIST_JOBS = (
    "sinkd sql 'SELECT name FROM sinks UNION SELECT name FROM stream_statuses' 2>/dev/null"
    " | grep -xE '[a-z0-9_-]+' | tail -n +2"
)


@dataclass(frozen=True)
class Parameter:
    """An option, or an argument by position."""

    names: tuple[str, ...]
    value: str  # What an option takes, such as FILE.
    required: bool
    help: str


@dataclass(frozen=True)
class Command:
    line: str  # Such as "sinkd stream run".
    help: str
    arguments: list[Parameter]
    options: list[Parameter]
    commands: list["Command"]

    @property
    def name(self) -> str:
        return self.line.split()[-1]

    @property
    def takes_job(self) -> bool:
        return any(argument.names == ("NAME",) for argument in self.arguments)

    def walk(self) -> Iterator["Command"]:
        yield self
        for command in self.commands:
            yield from command.walk()


def ask(program: str, *arguments: str) -> str:
    return subprocess.check_output([program, *arguments], text=True)


def section(text: str, title: str) -> list[Parameter]:
    """A long entry has its help on the next line."""
    block = re.search(rf"^{title}:\n((?:  .*\n)+)", text, re.MULTILINE)
    entries = re.findall(r"^  (\S+)((?: \S+)*)\s{2,}(.*)", block[1] if block else "", re.MULTILINE)
    parameters = []
    for names, kind, help_text in entries:
        value, _, default = kind.replace("REQUIRED", "").strip().partition("=")
        described = f"{help_text} (default: {default})" if default else help_text
        parameters.append(Parameter(tuple(names.split(",")), value, "REQUIRED" in kind, described))
    return parameters


def read_command(program: str, *words: str) -> Command:
    text = ask(program, *words, "--help")
    return Command(
        line=" ".join(["sinkd", *words]),
        help=text.splitlines()[0],
        arguments=section(text, "Positionals"),
        options=section(text, "Options"),
        commands=[read_command(program, *words, it.names[0]) for it in section(text, "Commands")],
    )


def fill(template: str, **parts: str | Iterable[str]) -> str:
    text = (TEMPLATES / template).read_text()
    for name, part in {"list_jobs": LIST_JOBS, **parts}.items():
        text = text.replace(f"@{name.upper()}@", part if isinstance(part, str) else "\n".join(part))
    return text


def roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-")
    return r"\&" + re.sub(r"`(.*?)`", r"\\fB\1\\fR", escaped)


def roff_entries(parameters: Iterable[Parameter]) -> Iterator[str]:
    for it in parameters:
        names = ", ".join(rf"\fB{roff(name)}\fR" for name in it.names)
        value = rf" \fI{it.value}\fR" if it.value and it.names[0].startswith("-") else ""
        yield f".TP\n{names}{value}\n{roff(it.help)}"


def roff_command(command: Command, common: list[Parameter]) -> str:
    own = [option for option in command.options if option not in common]
    words = [(it.required, it.names[0]) for it in command.arguments]
    words += [(it.required, f"{it.names[-1]} {it.value}".strip()) for it in own]
    usage = " ".join([command.line, *(word if needed else f"[{word}]" for needed, word in words)])
    entries = roff_entries(command.arguments + own)
    return "\n".join([f'.SS "{roff(usage)}"', roff(command.help), *entries])


def manual_page(program: str, root: Command) -> str:
    codes = " ".join(ask(program, "--help").split("Exit codes:")[1].split("\n\n")[0].split())
    return fill(
        "sinkd.1",
        version=ask(program, "--version").strip(),
        options=roff_entries(root.options),
        commands=(roff_command(it, root.options) for it in root.walk() if not it.commands),
        exit_codes=roff(codes),
    )


def bash_completion(root: Command) -> str:
    def entry(key: str, *words: str) -> str:
        return f"    [{shlex.quote(key)}]={shlex.quote(' '.join(words))}"

    every = list(root.walk())
    named = [(it, name, option) for it in every for option in it.options for name in option.names]
    return fill(
        "sinkd.bash",
        commands=(entry(it.line, *(command.name for command in it.commands)) for it in every),
        options=(entry(it.line, *(option.names[-1] for option in it.options)) for it in every),
        values=(entry(f"{it.line} {name}", of.value) for it, name, of in named if of.value),
        takes_job=(entry(it.line, "yes") for it in every if it.takes_job),
    )


def zsh_level(command: Command) -> str:
    actions = {"FILE": "_files", "DIR": "_files -/"}
    specifications = ["1:job:_sinkd_jobs"] if command.takes_job else []
    for option in command.options:
        help_text = re.sub(r"[][\\:]", r"\\\g<0>", option.help)
        value = f":{option.value}:{actions.get(option.value, ' ')}" if option.value else ""
        specifications += [f"{name}[{help_text}]{value}" for name in option.names]
    commands = [f"{it.name}:{it.help}" for it in command.commands]
    return (
        f"    {shlex.quote(command.line)})\n"
        f"      specifications=({shlex.join(specifications)})\n"
        f"      commands=({shlex.join(commands)}) ;;"
    )


def zsh_completion(root: Command) -> str:
    return fill("sinkd.zsh", levels=map(zsh_level, root.walk()))


def fish_lines(command: Command) -> Iterator[str]:
    values = {"": [], "FILE": ["-rF"], "DIR": ["-xa", "(__fish_complete_directories)"]}
    offers = [["-a", it.name, "-d", it.help] for it in command.commands]
    for option in command.options:
        names = [f"-l{name[2:]}" if name[1] == "-" else f"-s{name[1]}" for name in option.names]
        offers.append([*names, *values.get(option.value, ["-x"]), "-d", option.help])
    if command.takes_job:
        offers.append(["-a", "(__sinkd_jobs)"])
    for offer in offers:
        yield shlex.join(["complete", "-c", "sinkd", "-n", f"__sinkd_at {command.line}", *offer])


def fish_completion(root: Command) -> str:
    return fill(
        "sinkd.fish",
        known=shlex.join(it.line for it in root.walk()),
        completions=(line for it in root.walk() for line in fish_lines(it)),
    )


def main(program: str, share: str) -> None:
    root = read_command(program)
    files = {
        "man/man1/sinkd.1": manual_page(program, root),
        "bash-completion/completions/sinkd": bash_completion(root),
        "zsh/vendor-completions/_sinkd": zsh_completion(root),
        "fish/vendor_completions.d/sinkd.fish": fish_completion(root),
    }
    for name, text in files.items():
        path = Path(share, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
