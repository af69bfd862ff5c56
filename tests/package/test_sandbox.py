"""Where the unit's sandbox is in the way, sinkd gives a drop-in, and that drop-in works."""

import pytest

from harness import eventually, hints
from package.service import job


@pytest.mark.parametrize("directory", ["/srv/export", "/srv/5% of Ann's", "/var/tmp/app"])
def test_a_directory_to_write(service, directory):
    service.append("a")
    service.reload({"sinks": {"app": job(directory=directory)}}, status=1)
    assert "systemctl edit sinkd.service" in service.log
    service.systemctl("restart")
    status = service.status_once("app", "stalled")
    assert "the sandbox of sinkd.service" in status["error"]
    service.follow_advice(hints(status))
    assert service.delivered("app", directory) == ["a"]


def test_a_log_in_a_private_folder(service):
    service.append("a", log="/var/tmp/app/app.log")
    service.reload({"sinks": {"app": job("/var/tmp/app/*.log")}})
    (warning,) = eventually(lambda: service.rows("status app")[0]["warnings"])
    assert "hides /var/tmp (PrivateTmp=)" in warning
    service.follow_advice(warning)
    assert service.delivered("app") == ["a"]


@pytest.mark.parametrize(
    ("group", "setting"),
    [("mail", "SupplementaryGroups=mail"), ("root", "AmbientCapabilities=CAP_DAC_READ_SEARCH")],
)
def test_a_log_of_another_group(service, group, setting):
    service.append("a", group=group)
    service.restart({"sinks": {"app": job()}})
    advice = hints(service.status_once("app", "stalled"))
    assert setting in advice
    service.follow_advice(advice)
    assert service.delivered("app") == ["a"]


@pytest.mark.parametrize(
    ("config", "file"),
    [
        ({"log": {"file": "/srv/logs/sinkd.log"}}, "/srv/logs/sinkd.log"),
        ({"state_dir": "/srv/state"}, "/srv/state/sinkd.db"),
    ],
)
def test_the_daemons_own_files(machine, service, config, file):
    service.restart(config, status=1)
    assert service["ExecMainStatus"] == "78"
    assert "ProtectSystem=" in service["StatusText"]
    service.follow_advice(service.log)
    assert machine.path(file).exists()
