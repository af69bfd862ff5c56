"""The daemon under systemd."""

from harness import PASSWORD, eventually
from package.service import CONFIG, job
from testbed import reserve_port

STATE_CHANGE = "MESSAGE_ID=b1d5c0e2a7f34e6c9d48f3a15c7e20b9"


def into_kafka(address, **keys):
    return {
        "connections": {"kafka": {"type": "kafka", "brokers": address}},
        "sinks": {"app": job(into={"connection": "kafka", "topic": "app"}, format="text", **keys)},
    }


def test_a_log_reaches_kafka_once_through_a_kill(service, kafka):
    service.append("a", "b")
    service.reload(into_kafka(kafka.address.replace("127.0.0.1", "localhost")))
    service.catch_up("app")

    service.systemctl("kill --signal=KILL")
    service.append("c")
    service.wait_for("NRestarts", "1")
    service.wait_for("ActiveState", "active")
    service.catch_up("app")
    assert [record.text for record in kafka.read("app")] == ["a", "b", "c"]
    assert "The daemon ended unexpectedly" in str(service.rows("history app"))


def test_it_is_ready_while_a_destination_is_down_and_says_which(service):
    service.append("a")
    config = into_kafka(f"127.0.0.1:{reserve_port()}", stall_after="2s")
    config["sinks"]["copy"] = job()
    service.restart(config)
    line = service.wait_for("StatusText", "2 sinks: 1 running, 1 stalled; app: kafka: .+")
    assert line[:40] in service.systemctl("status")

    stall = eventually(lambda: service.journal("SINK=app", "SINK_STATE=stalled"))[0]
    assert stall["PRIORITY"] == "3" and stall["MESSAGE"].startswith("app: stalled")
    changes = service.journal("SINK=copy", STATE_CHANGE)
    assert [entry["SINK_STATE"] for entry in changes] == ["starting", "running"]

    service.systemctl("stop")
    assert (service["Result"], service["ExecMainStatus"]) == ("success", "0")


def test_a_reload_waits_and_fails_on_a_bad_file(service):
    service.append("a")
    pid = service["MainPID"]
    for name in ("first", "second", "third"):
        service.reload({"sinks": {name: job()}})
        assert [row["name"] for row in service.rows("status")] == [name]
        service.reload({"sinks": {"wrong": job(fromat="csv")}}, status=1)
        assert [row["name"] for row in service.rows("status")] == [name]
    assert f"{CONFIG}:" in service.log and "fromat" in service.log
    service.machine.write(CONFIG, "{ not YAML")
    service.systemctl("reload", status=1)
    assert (service["ActiveState"], service["MainPID"]) == ("active", pid)


def test_a_reload_that_systemd_did_not_ask_for_ends_too(machine, service):
    service.append("a")
    service.configure({"sinks": {"app": job()}})
    service.systemctl("kill --signal=HUP")
    service.wait_for("StatusText", "1 sink: 1 running")
    service.wait_for("ActiveState", "active")
    service.configure({"snks": {}})
    machine.run("sinkd reload", status=78)
    service.wait_for("ActiveState", "active")


def test_a_bad_file_fails_the_start_for_good_and_is_named(service):
    service.restart({"snks": {}}, status=1)
    assert (service["SubState"], service["ExecMainStatus"]) == ("failed", "78")
    assert f"{CONFIG}:1" in service["StatusText"]


def test_the_watchdog_ends_a_frozen_daemon_and_no_other(service):
    service.append("a")
    service.reload({"sinks": {"app": job()}})
    assert service.delivered("app") == ["a"]
    fed = service["WatchdogTimestampMonotonic"]
    eventually(lambda: service["WatchdogTimestampMonotonic"] != fed, "a sign of life")

    service.systemctl("kill --signal=STOP")
    service.append("b")
    service.wait_for("Result", "watchdog")
    service.wait_for("NRestarts", "1")
    service.wait_for("ActiveState", "active")
    assert service.delivered("app") == ["a", "b"]


def test_a_password_comes_from_a_credential_that_only_root_can_read(machine, service, database):
    database.create_orders()
    url = database.url(database.create_role("LOGIN SUPERUSER"))
    machine.run(f"umask 077; mkdir /etc/credstore; echo '{PASSWORD}' >/etc/credstore/shop")
    config = {
        "connections": {"shop": {"type": "postgres", "url": url, "password": "${credential:shop}"}},
        "sinks": {"orders": {**job(), "from": {"connection": "shop", "table": "public.orders"}}},
    }
    service.reload(config, status=1)
    service.follow_advice(service.log)
    service.catch_up("orders")
    assert service.rows("stats orders")[0]["messages_committed"] == 3
    service.systemctl("reload")
    machine.run("sinkd check")
    assert PASSWORD not in service.log + service.systemctl("show")

    # systemd hands a credential over at the start, so only a restart brings a new one.
    machine.write("/etc/credstore/shop", "wrong")
    service.systemctl("reload")
    service.catch_up("orders")
    service.systemctl("restart")
    assert "authentication failed" in service.status_once("orders", "stalled")["error"]
