"""sinkd-stream@.service and its timer."""

import pytest

from harness import eventually
from package.service import job
from package.unit import Unit


@pytest.fixture
def nightly(machine, service):
    unit = Unit(machine, "sinkd-stream@nightly.service")
    yield unit
    print(unit.log)


@pytest.mark.parametrize("daemon", ["start", "stop"])
def test_a_timer_runs_a_stream_with_the_daemon_or_without(machine, service, nightly, daemon):
    service.append("a", "b")
    service.reload({"streams": {"nightly": job(mode="load")}})
    service.systemctl(daemon)
    state = service["ActiveState"]
    timer = Unit(machine, "sinkd-stream@nightly.timer")
    timer.drop_in("[Timer]", "OnCalendar=", "OnActiveSec=1", "AccuracySec=1ms")
    timer.systemctl("enable --now")

    nightly.wait_for("ExecMainExitTimestamp", ".+")
    assert nightly["Result"] == "success" and "FINISHED" in nightly.log
    assert service.written() == ["a", "b"]
    assert service["ActiveState"] == state
    assert service.rows("stream status nightly")[0]["state"] == "FINISHED"


def test_a_run_that_fails_fails_its_unit_and_names_the_unit_to_edit(service, nightly):
    service.append("a")
    service.systemctl("stop")
    service.configure({"streams": {"nightly": job(mode="load", directory="/srv/export")}})
    nightly.systemctl("start", status=1)
    nightly.drop_in("[Service]", "Environment=SINKD_RUN_OPTIONS=--fresh")
    nightly.follow_advice(nightly.log)
    assert service.written("/srv/export") == ["a"]


def test_the_daemon_starts_once_a_lone_run_has_let_go_of_the_state(machine, service, nightly):
    service.append("a")
    service.systemctl("stop")
    service.configure({"streams": {"nightly": job(mode="cdc")}})
    nightly.systemctl("start --no-block")
    eventually(service.written, "the run to deliver")
    service.systemctl("start", status=1)
    assert "/var/lib/sinkd" in service["StatusText"]

    nightly.systemctl("stop")
    service.wait_for("StatusText", "0 sinks; 1 stream: 1 STOPPED")
