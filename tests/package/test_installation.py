"""What dpkg does with the package, from the first installation to the purge."""

from package.service import CONFIG, job


def test_it_starts_with_no_sinks_as_its_own_user_and_again_after_a_reboot(machine, service):
    assert service["StatusText"] == "0 sinks"
    assert machine.run(f"stat -c %U /proc/{service['MainPID']}") == "_sinkd\n"
    assert machine.run("stat -c '%U:%G %a' /etc/sinkd /var/lib/sinkd").splitlines() == [
        "root:_sinkd 750",
        "_sinkd:_sinkd 750",
    ]
    assert "is valid" in machine.run("sinkd check")
    service.append("a")
    service.reload({"sinks": {"app": job()}})
    assert service.delivered("app") == ["a"]

    machine.close()
    machine.start()
    service.wait_for("StatusText", "1 sink: 1 running")
    service.append("b")
    assert service.delivered("app") == ["a", "b"]


def test_it_brings_its_manual_its_helpers_and_the_licences_of_what_it_holds(machine, service):
    wanted = """
        /usr/share/man/man1/sinkd.1.gz
        /usr/share/bash-completion/completions/sinkd
        /usr/share/zsh/vendor-completions/_sinkd
        /usr/share/fish/vendor_completions.d/sinkd.fish
        /usr/share/sinkd/sinkd.schema.json
        /usr/share/sinkd/sinkd.rules.yml
        /usr/share/doc/sinkd/installing.md
        /usr/share/doc/sinkd/copyright
        /usr/share/doc/sinkd/apache-arrow/LICENSE.txt
        /usr/share/doc/sinkd/apache-arrow/NOTICE.txt
        /usr/share/doc/sinkd/librdkafka/LICENSES.txt
        /usr/share/doc/sinkd/cli11/copyright
    """
    assert set(wanted.split()) - set(machine.run("dpkg --listfiles sinkd").split()) == set()
    assert machine.run("dpkg --verify sinkd") == ""


def test_it_writes_parquet_with_its_private_libraries(machine, service):
    service.append("a", "b")
    service.reload({"sinks": {"app": job(format="parquet")}})
    assert service.delivered("app") == ["a", "b"]
    assert "/usr/lib/sinkd/libarrow.so" in machine.run(f"cat /proc/{service['MainPID']}/maps")


def test_its_group_may_use_the_commands_and_others_may_not(machine, service):
    service.append("a")
    service.reload({"sinks": {"app": job()}})
    member = "setpriv --reuid=nobody --regid=nogroup --groups=_sinkd sinkd"
    machine.run(f"{member} pause app")
    assert "Paused by a user" in machine.run(f"{member} history app")
    stranger = "setpriv --reuid=nobody --regid=nogroup --clear-groups sinkd"
    assert "_sinkd" in machine.run(f"{stranger} resume app", status=None)
    service.systemctl("stop")
    assert "paused" in machine.run(f"{member} status app")


def test_an_upgrade_restarts_it_and_keeps_the_configuration_and_the_state(machine, service):
    service.append("a")
    service.reload({"sinks": {"app": job(format="parquet"), "held": job()}})
    assert service.delivered("app") == ["a"]
    machine.run("sinkd pause held")
    config, history = machine.path(CONFIG).read_text(), service.rows("history app")
    pid = service["MainPID"]

    machine.run(
        "cd /srv; dpkg-deb --raw-extract /root/sinkd.deb next;"
        "sed -i 's/^Version: .*/&+next/' next/DEBIAN/control; dpkg-deb -Znone --build next;"
        "apt-get install -y ./next.deb"
    )
    assert machine.run("dpkg-query --show sinkd").endswith("+next\n")
    assert service["MainPID"] not in (pid, "0")
    assert machine.path(CONFIG).read_text() == config
    assert service.rows("history app")[: len(history)] == history
    assert service.status_once("held", "paused")["details"]["hints"] == ["Paused by a user"]
    service.append("b")
    assert service.delivered("app") == ["a", "b"]


def test_a_removal_keeps_the_state_and_a_purge_only_what_was_delivered(machine, service):
    service.append("a")
    config = {"sinks": {"app": job()}, "streams": {"once": job(mode="load")}}
    service.reload({**config, "log": {"file": "/var/log/sinkd/sinkd.log"}})
    assert service.delivered("app") == ["a"]
    machine.run("systemctl enable --now sinkd-stream@once.timer")

    assert "replication slots" in machine.run("apt-get remove -y sinkd")
    assert machine.run("systemctl list-units --state=active --no-legend 'sinkd*'") == ""
    machine.run("dpkg --install /root/sinkd.deb")
    service.append("b")
    assert service.delivered("app") == ["a", "b"]

    assert "/var/lib/sinkd is kept" in machine.run("apt-get purge -y sinkd")
    assert service["ActiveState"] == "inactive"
    assert machine.run("ls -A /var/lib/sinkd") == "out\n"
    assert service.written() == ["a", "b"]

    machine.run("rm -r /var/lib/sinkd/out; dpkg --install /root/sinkd.deb; dpkg --purge sinkd")
    assert machine.run("find /etc /usr /var -name '*sinkd*'") == ""
