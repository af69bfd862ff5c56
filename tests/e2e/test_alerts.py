"""The alert rules, under the real promtool and against what the daemon really serves."""

import re
import time
from pathlib import Path

import yaml

from harness.daemon import ROOT
from harness.prometheus import promtool, scrape
from harness.sink import SMALL_TOPIC

RULES = ROOT / "systemd/sinkd.rules.yml"
CASES = Path(__file__).with_name("alert_cases.yml")
ALERTS = {
    rule["alert"]: rule["expr"]
    for group in yaml.safe_load(RULES.read_text())["groups"]
    for rule in group["rules"]
}


def assert_fires_if_nothing_changes(daemon, folder, alerts):
    """Has promtool see the present scrape for 20 minutes. `alerts` are label sets."""
    now = time.time()

    def values(series, value):
        caught_up = "caught_up" in series and now - value < 60
        return "0+60x20" if caught_up else f"{value:f}x20"

    case = {
        "interval": "1m",
        "input_series": [
            {"series": series, "values": values(series, value)}
            for series, value in scrape(daemon).items()
        ],
        "promql_expr_test": [
            {
                "expr": 'count by (alertname, sink, stream) (ALERTS{alertstate="firing"})',
                "eval_time": "20m",
                "exp_samples": [{"labels": f"{{{labels}}}", "value": 1} for labels in alerts],
            }
        ],
    }
    file = folder / "case.yml"
    file.write_text(yaml.safe_dump({"rule_files": [str(RULES)], "tests": [case]}))
    promtool("test", "rules", file)


def test_the_rules_are_valid_and_pass_their_cases():
    promtool("check", "rules", "--lint-fatal", RULES)
    promtool("test", "rules", CASES)


def test_each_alert_has_a_case_and_a_row_in_the_manual():
    manual = (ROOT / "docs/operating.md").read_text()
    assert set(re.findall(r'alertname="(\w+)"', CASES.read_text())) == set(ALERTS)
    assert set(re.findall(r"^\| \**`(Sinkd\w+)`", manual, re.MULTILINE)) == set(ALERTS)


def test_each_metric_and_state_in_the_rules_is_served(daemon, sink, stream):
    daemon.start(stream.config() | {"sinks": {"app": sink.definition()}})
    text = daemon.http("GET", "/metrics").text
    rules = " ".join(ALERTS.values())
    for metric in re.findall(r"\b(?:sinkd|process)_\w+", rules):
        assert f"# TYPE {metric} " in text
    for metric, state in re.findall(r'(\w+)\{(state="\w+")\}', rules):
        assert re.search(rf"^{metric}\{{.*,{state}\}} ", text, re.MULTILINE)


def test_a_real_daemons_troubles_raise_just_their_alerts(daemon, sink, new_sink, folder):
    config = sink.config()
    daemon.start(config)
    daemon.catch_up(sink.name)
    assert_fires_if_nothing_changes(daemon, folder, [])

    blocked = new_sink()
    blocked.log.append("x" * 5000)
    config["sinks"]["blocked"] = blocked.definition(into=SMALL_TOPIC)
    config["streams"] = {"run": blocked.definition(into=SMALL_TOPIC, mode="load")}
    daemon.configure(config)
    daemon.run("reload")
    daemon.wait_for("blocked", "stalled", error="max.message.bytes")
    daemon.run("stream", "run", "run", status=1)
    daemon.configure("wrong: key")
    daemon.run("reload", status=78)
    expected = [
        'alertname="SinkdFailing", sink="blocked"',
        'alertname="SinkdStreamFailed", stream="run"',
        'alertname="SinkdReloadFailed"',
    ]
    assert_fires_if_nothing_changes(daemon, folder, expected)
