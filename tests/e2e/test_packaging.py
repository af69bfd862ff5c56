"""The units, the manual page and the completions. tests/package has what needs a real systemd."""

import subprocess
import sys

import pytest

from harness.daemon import ROOT, SINKD

SERVICES = ["sinkd.service", "sinkd-stream@.service"]
COMPLETERS = {
    "bash": """
        source "$0/bash-completion/completions/sinkd"
        read -ra COMP_WORDS <<<"$1."
        COMP_WORDS[-1]=${COMP_WORDS[-1]%.} COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _sinkd sinkd "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        printf '%s\\n' "${COMPREPLY[@]}"
    """,
    "fish": """
        source $argv[1]/fish/vendor_completions.d/sinkd.fish
        complete --do-complete $argv[2] | cut -f 1
    """,
    # zsh completes only on a terminal. This lists each match there, and then ends the shell.
    "zsh": """
        zmodload zsh/zpty
        zpty shell zsh -f
        zpty -w shell "fpath=($0/zsh/vendor-completions \\$fpath); autoload compinit; compinit -uD"
        zpty -w shell 'compadd() {
          [[ " $* " == *\\ -[OAD]\\ * ]] && { builtin compadd "$@"; return }
          local -a found; builtin compadd -O found "$@"; print -l "" "match="$^found
          builtin compadd "$@"
        }'
        zpty -w shell 'list() { zle complete-word; exit }; zle -N list; bindkey "^T" list'
        zpty -w shell 'print ready$?'
        zpty -r shell seen '*ready0*'
        zpty -wn shell "$1"$'\\C-T'
        zpty -r shell >~/screen
        tr -d '\\r' <~/screen | sed -n 's/^match=//p'
    """,
}


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def share(tmp_path_factory):
    folder = tmp_path_factory.mktemp("share")
    output_of(sys.executable, ROOT / "scripts/manual.py", SINKD, folder)
    return folder


@pytest.mark.parametrize("name", SERVICES)
def test_a_service_has_an_exposure_of_at_most_1_7(name):
    unit = ROOT / "systemd" / name
    output_of("systemd-analyze", "security", "--offline=true", "--threshold=17", unit)


def test_systemd_knows_every_setting_of_the_units(folder):
    for unit in [*SERVICES, "sinkd-stream@.timer"]:
        text = (ROOT / "systemd" / unit).read_text()
        (folder / unit).write_text(text.replace("=sinkd ", "=true "))
    output_of("systemd-analyze", "verify", "--recursive-errors=no", "--man=no", *folder.iterdir())


def test_a_stream_has_the_daemons_user_and_sandbox():
    daemon, stream = ((ROOT / "systemd" / name).read_text() for name in SERVICES)
    shared = "# From here on"
    assert daemon.split(shared)[1].split("\n[Install]")[0] == stream.split(shared)[1]


def test_the_manual_page_has_the_commands_their_options_and_the_exit_codes(share):
    page = output_of("man", "--warnings", "--local-file", share / "man/man1/sinkd.1")
    words = " ".join(page.split())
    assert "sinkd stream run NAME [--fresh] Start a run and wait" in words
    assert "sinkd wait NAME --for X [--timeout" in words
    assert "69 the daemon is not running" in words


@pytest.mark.parametrize("shell", COMPLETERS)
def test_a_shell_completes_commands_options_and_jobs(daemon, share, shell):
    job = {"from": {"files": "app.log"}, "into": {"directory": "out"}}
    daemon.start({"sinks": {"app_logs": job}, "streams": {"nightly": {"mode": "load", **job}}})
    daemon.wait_for("app_logs", "running")
    path = f"{SINKD.parent}:{daemon.env['PATH']}"
    env = {"PATH": path, "HOME": str(daemon.folder), "SINKD_CONFIG": str(daemon.config_file)}

    def complete(line):
        return set(output_of(shell, "-c", COMPLETERS[shell], share, line, env=env).split())

    assert complete("sinkd sta") == {"stats", "status"}
    assert complete("sinkd stream fi") == {"finish"}
    assert complete("sinkd reload --dr") == {"--dry-run"}
    assert complete("sinkd pause ap") == {"app_logs"}
    assert complete("sinkd --json stream run ni") == {"nightly"}
