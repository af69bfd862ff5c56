"""The status page, in headless Chromium, served by the real daemon."""

import re
import resource
from contextlib import closing

import pytest
from playwright.sync_api import Dialog, expect, sync_playwright

from harness import LogFile, unique_name
from harness.page import StatusPage
from harness.sink import QUICK
from testbed import reserve_port

TOKEN = "t0ken-5f1c9e2a7b3d"
PHONE = {"width": 320, "height": 640}
MARKUP = "<img src=x onerror=alert(1)><b>bold"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path="/usr/bin/chromium")


@pytest.fixture
def address():
    return f"127.0.0.1:{reserve_port()}"


@pytest.fixture
def page(browser, address, daemon):
    """Every test also checks that no request leaves the daemon, and that the console is clean."""
    with closing(browser.new_context()) as context:
        page = StatusPage(context.new_page(), f"http://{address}/")
        yield page
        page.assert_well_behaved()


@pytest.fixture
def log(daemon):
    with closing(LogFile(daemon.folder / "logs/app.log")) as log:
        log.write(10)
        yield log


@pytest.fixture
def show(daemon, page, address):
    """Starts the daemon with these keys, and opens its page. Returns the configuration."""

    def show(*, acting=False, **keys):
        config = {"api": {"listen": address} | ({"token": TOKEN} if acting else {}), **keys}
        daemon.start(config)
        page.open()
        if acting:
            page.requests_may_fail = True  # It learns from a 401 that it needs a token.
            page.sign_in(TOKEN)
        return config

    return show


def job(directory="out", files="logs/*.log", **keys):
    return {"from": {"files": files}, "into": {"directory": directory}, **QUICK, **keys}


def stalling(daemon, name="blocked"):
    """A job whose directory cannot be made, since a file has that name."""
    (daemon.folder / name).touch()
    return job(f"{name}/out", retry={"initial": "1h", "max": "1h"})


def test_the_first_screen_has_each_state_with_its_cause_and_hints(daemon, page, show, log):
    show(
        sinks={"flowing": job(), "stuck": stalling(daemon), "void": job(files="none/*.log")},
        streams={"export": job(mode="load")},
    )
    stuck = daemon.wait_for("stuck", "stalled")
    daemon.run("stream", "run", "export")

    page.expect_state("flowing", "running")
    page.expect_state("stuck", "stalled")
    page.expect_state("export", "FINISHED")
    assert stuck["details"]["hints"]
    for text in (stuck["error"], *stuck["details"]["hints"], "next retry in"):
        expect(page.job("stuck").get_by_text(text)).to_be_in_viewport()
    expect(page.job("void")).to_contain_text(daemon.wait_for_warning("void", "none/*.log"))
    expect(page.job("export")).to_contain_text("10 events")
    expect(page.tab.get_by_role("article").first).to_have_accessible_name("stuck")
    expect(page.tab).to_have_title(re.compile("^1 failing"))


def test_without_a_token_it_offers_no_action(page, show, log):
    show(sinks={"app": job()}, streams={"export": job(mode="load")})

    page.expect_state("app", "running")
    page.expect_state("export", "READY")
    expect(page.body).to_contain_text("Read-only")
    expect(page.tab.get_by_role("button")).to_have_count(0)


def test_an_empty_daemon_says_what_to_add_and_then_shows_it(daemon, page, show, log):
    config = show()
    expect(page.body).to_contain_text("No sinks or streams yet")

    daemon.configure(config | {"sinks": {"app": job()}})
    daemon.run("reload")
    page.expect_state("app", "running")

    daemon.configure(config)
    daemon.run("reload")
    page.requests_may_fail = True
    expect(page.body).to_contain_text("No sinks or streams yet")


def test_throughput_and_lag_follow_the_flow(daemon, page, show, log):
    show(sinks={"app": job()})
    page.expect_state("app", "running")
    line = page.tab.get_by_role("img", name="Throughput chart").first.locator(".line")

    with log.writing(5000):
        expect(page.job("app").locator(".measure.rate")).to_contain_text(re.compile(r"\d,\d+/s"))
    assert line.evaluate("line => line.getBBox().height") > 0

    daemon.catch_up("app")
    daemon.run("pause", "app")
    log.write(1024, width=2047)
    expect(page.job("app").locator(".measure.lag")).to_contain_text("2.0 MiB")


def test_it_tells_of_deleted_files_that_are_held_or_given_up(daemon, page, show, log):
    bounded = job("elsewhere") | {"from": {"files": "logs/*.log", "max_held": "1KiB"}}
    show(sinks={"holder": job(), "loser": bounded})
    for name in ("holder", "loser"):
        daemon.catch_up(name)
        daemon.run("pause", name)
    log.write(1024, width=1023)
    for name in ("holder", "loser"):
        expect(page.job(name).locator(".measure.lag")).to_contain_text("1.0 MiB")

    log.path.unlink()
    expect(page.job("holder")).to_contain_text("1.0 MiB of deleted files")
    expect(page.job("loser")).to_contain_text("1.0 MiB left the source undelivered")


def test_it_tells_of_a_state_database_that_cannot_be_written(daemon, page, show, log):
    show(sinks={"app": job()})
    page.requests_may_fail = True
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (0, 0))
    daemon.run("pause", "app", status=None)

    expect(page.body).to_contain_text(re.compile("degraded.*state database"))


def test_a_sink_is_steered_from_the_keyboard(daemon, page, show, log):
    show(acting=True, sinks={"app": job()})
    page.expect_state("app", "running", buttons=["Pause", "Restart"])

    page.job("app").get_by_role("link").focus()
    page.tab.keyboard.press("Tab")
    page.tab.keyboard.press("Enter")
    page.expect_state("app", "paused", buttons=["Resume"])
    expect(page.job("app")).to_contain_text("Paused by a user")
    assert daemon.status("app")["status"] == "paused"

    page.tab.keyboard.press("Space")
    page.expect_state("app", "running", buttons=["Pause", "Restart"])

    page.tab.keyboard.press("Tab")
    with page.tab.expect_response("**/restart"):
        page.tab.keyboard.press("Enter")
    assert daemon.states("app").count("starting") == 3

    daemon.run("scale", "default", "0")
    page.expect_state("app", "paused", buttons=[])
    expect(page.job("app").get_by_role("link")).to_be_focused()


def test_a_stream_offers_what_its_state_allows(daemon, page, show, log):
    show(acting=True, streams={"tail": job(mode="cdc", limits={"number_of_events": 40})})
    page.expect_state("tail", "READY", buttons=["Start"])

    page.button("tail", "Start").click()
    page.expect_state("tail", "RUNNING", buttons=["Pause", "Stop"])
    expect(page.job("tail")).to_contain_text("25% · 10 of 40")
    page.button("tail", "Pause").click()
    page.expect_state("tail", "PAUSED", buttons=["Resume", "Stop"])
    page.button("tail", "Resume").click()
    page.expect_state("tail", "RUNNING", buttons=["Pause", "Stop"])
    page.button("tail", "Stop").click()
    page.expect_state("tail", "STOPPED", buttons=["Start"])

    states = [row["state"] for row in daemon.rows("stream", "history", "tail")]
    assert states == ["READY", "RUNNING", "PAUSED", "RUNNING", "STOPPED"]


def test_a_finished_load_is_copied_again_only_on_a_yes(daemon, page, show, log):
    show(acting=True, streams={"export": job(mode="load")})
    page.button("export", "Start").click()
    page.expect_state("export", "FINISHED", buttons=["Start"])

    for answer in (Dialog.dismiss, Dialog.accept):
        page.tab.once("dialog", lambda dialog, answer=answer: answer(dialog))
        page.button("export", "Start").click()

    expect(page.job("export").locator(".timeline span")).to_have_count(5)
    assert sum(url.endswith("/start") for url in page.requests) == 2


def test_a_refusal_is_shown_with_its_hints(daemon, page, show, log):
    def let_someone_pause_it_first(route):
        daemon.run("pause", "app")
        route.continue_()

    show(acting=True, sinks={"app": job()})
    page.tab.route("**/restart", let_someone_pause_it_first)
    page.button("app", "Restart").click()

    refusal = page.job("app").get_by_role("alert")
    expect(refusal).to_contain_text("Restart was refused: 'app' is paused")
    expect(refusal).to_contain_text("Paused by a user")
    page.button("app", "Dismiss").click()
    expect(refusal).to_have_count(0)


def test_the_token_is_asked_for_and_kept_only_in_the_tab(daemon, page, address, log):
    daemon.start({"api": {"listen": address, "token": TOKEN}, "sinks": {"app": job()}})
    page.requests_may_fail = True
    page.open()

    page.sign_in("wrong ✗")
    expect(page.body).to_contain_text("Wrong token")
    expect(page.job("app")).to_have_count(0)

    page.sign_in(TOKEN)
    page.expect_state("app", "running")
    page.tab.reload()
    page.job("app").get_by_role("link").click()
    expect(page.tab.get_by_role("log")).to_contain_text("running on")
    assert TOKEN not in str([page.requests, page.tab.content(), page.tab.context.storage_state()])

    page.tab.get_by_role("button", name="Sign out").click()
    expect(page.job("app")).to_have_count(0)
    page.tab.reload()
    expect(page.tab.get_by_label("Token")).to_be_focused()


def test_a_new_token_locks_a_tab_that_had_the_old_one(daemon, page, show, log):
    config = show(acting=True, sinks={"app": job()})
    page.tab.get_by_role("link", name="The daemon's log").click()
    expect(page.tab.get_by_role("log")).to_contain_text("app: running on")

    daemon.configure(config | {"api": config["api"] | {"token": f"new-{TOKEN}"}})
    daemon.run("reload")
    expect(page.body).to_contain_text("Wrong token")
    expect(page.tab.get_by_role("log")).to_have_count(0)

    page.sign_in(f"new-{TOKEN}")
    daemon.run("pause", "app")
    expect(page.tab.get_by_role("log")).to_contain_text("Paused by a user")


@pytest.mark.parametrize(("lose", "bring_back"), [("kill", "start"), ("freeze", "thaw")])
def test_it_says_that_the_daemon_is_lost_and_recovers(daemon, page, show, log, lose, bring_back):
    show(acting=True, sinks={"app": job()})
    page.expect_state("app", "running")

    getattr(daemon, lose)()
    expect(page.tab.get_by_role("alert")).to_contain_text("Connection lost")
    page.expect_state("app", "unknown", buttons=[])
    assert "running" not in page.body.inner_text()
    assert page.tab.title().startswith("Connection lost")

    getattr(daemon, bring_back)()
    page.expect_state("app", "running", buttons=["Pause", "Restart"])
    expect(page.body).not_to_contain_text("Connection lost")


def test_a_link_opens_a_history_and_a_log_that_stay_live_over_a_crash(daemon, page, show, log):
    show(sinks={"app": job(), "other": job("elsewhere")})
    page.requests_may_fail = True
    page.open("#app")
    lines = page.tab.get_by_role("log").locator("p")
    expect(lines).to_contain_text(["starting on", "running on"])

    daemon.run("pause", "other")
    daemon.run("pause", "app")
    expect(lines).to_contain_text(["starting on", "running on", "Paused by a user"])
    expect(lines).to_have_count(3)

    daemon.kill()
    daemon.start()
    daemon.run("resume", "app")
    daemon.wait_for("app", "running")
    expect(lines).to_contain_text(["running on", "Paused by a user", "running on"])
    states = daemon.states("app")
    listed = page.job("app").get_by_role("listitem").locator(".badge")
    expect(listed).to_have_text(states[::-1])
    spans = page.job("app").locator(".history .timeline span")
    assert [span.get_attribute("title").split()[0] for span in spans.all()] == states


def test_only_the_end_of_a_long_history_is_shown(daemon, page, show, log):
    show(sinks={"app": job()})
    for _ in range(60):
        daemon.http("POST", "/sinks/app/pause")
        daemon.http("POST", "/sinks/app/resume")
    daemon.run("pause", "app")

    page.job("app").get_by_role("link").click()
    entries = page.job("app").get_by_role("listitem")
    expect(entries).to_have_count(100)
    expect(entries.first).to_contain_text("paused")


def test_a_selection_and_an_open_detail_survive_a_change_of_order(daemon, page, show, log):
    config = show(sinks={"first": job(), "second": stalling(daemon)})
    page.expect_state("second", "stalled")
    (daemon.folder / "blocked").unlink()
    page.job("first").get_by_role("link").click()
    page.job("first").get_by_text("Messages committed").select_text()

    daemon.run("restart", "second")
    expect(page.tab.locator("article h3")).to_have_text(["first", "second"])
    daemon.configure(config | {"sinks": config["sinks"] | {"added": job("more")}})
    daemon.run("reload")
    expect(page.tab.locator("article h3")).to_have_text(["added", "first", "second"])

    assert page.tab.evaluate("getSelection().toString()") == "Messages committed"


def test_markup_and_escapes_show_as_text_and_fit_a_phone(daemon, page, show, log):
    name = f"{MARKUP}\x1b[31m\u202e{'W' * 200}"
    longest = "w" * 48
    page.tab.set_viewport_size(PHONE)
    show(acting=True, sinks={longest: stalling(daemon, name)})
    shown = rf"{MARKUP}\x1b[31m\u202e{'W' * 200}"

    expect(page.job(longest)).to_contain_text(shown)
    page.job(longest).get_by_role("link").click()
    expect(page.job(longest).get_by_role("list")).to_contain_text(shown)
    expect(page.tab.get_by_role("log")).to_contain_text(shown)

    expect(page.tab.locator("main img, main b")).to_have_count(0)
    assert not page.scrolls_sideways()


def test_it_follows_the_system_into_the_dark(page, show):
    def brightness(part):
        colour = page.body.evaluate(f"body => getComputedStyle(body).{part}")
        return sum(map(int, re.findall(r"\d+", colour)))

    show()
    assert brightness("backgroundColor") > brightness("color")
    page.tab.emulate_media(color_scheme="dark")
    assert brightness("backgroundColor") < brightness("color")


def test_of_two_hundred_sinks_only_those_in_sight_have_their_history_read(page, show, log):
    sinks = {f"sink_{number:03}": job() for number in range(200)}
    show(clusters={"default": {"replicas": 0}}, sinks=sinks)
    expect(page.tab.get_by_role("article")).to_have_count(200)
    expect(page.body).to_contain_text("200 paused")

    page.tab.get_by_role("searchbox").fill("_199")
    expect(page.tab.locator("article h3")).to_have_text(["sink_199"])
    expect(page.job("sink_199").locator(".timeline span")).to_have_count(1)
    assert sum("/history" in url for url in page.requests) < 30


def test_it_works_under_the_prefix_of_a_proxy(daemon, page, address, log):
    def strip_the_prefix(route):
        route.fulfill(response=route.fetch(url=route.request.url.replace("/ops/sinkd/", "/")))

    daemon.start({"api": {"listen": address}, "sinks": {"app": job()}})
    page.url += "ops/sinkd/"
    page.tab.route("**/ops/sinkd/**", strip_the_prefix)
    page.open()

    page.expect_state("app", "running")
    expect(page.job("app").locator(".timeline span")).to_have_count(2)
    page.tab.unroute_all(behavior="ignoreErrors")
    page.requests_may_fail = True


def test_a_copy_shows_each_table_and_a_dropped_sink_its_slot(daemon, page, show, copy):
    copy.source.create_orders("orders", rows=1000)
    copy.source.create_orders("refunds", rows=300_000)  # More than is read ahead.
    copy.source.execute("ANALYZE")
    copy.target.create_orders("refunds", rows=0)
    copy.target.execute("ALTER TABLE refunds ADD CHECK (pg_advisory_xact_lock(1) IS NOT NULL)")
    name = unique_name("shop")
    connections = {
        "source": {"type": "postgres", "url": copy.source.url()},
        "target": {"type": "postgres", "url": copy.target.url()},
    }
    sink = {
        "from": {"connection": "source", "tables": "public.*"},
        "into": {"connection": "target", "table": "public.{table}"},
    }

    with copy.target.connect() as holder:
        holder.execute("SELECT pg_advisory_lock(1)")  # The copy of refunds waits for this.
        config = show(connections=connections, sinks={name: sink})
        expect(page.job(name).get_by_role("progressbar")).to_have_count(2)
        expect(page.job(name)).to_contain_text(
            re.compile(r"hydrating.*public\.refunds.*of about 300,000 rows")
        )
    expect(page.job(name)).to_contain_text("hydrated")
    expect(page.job(name).get_by_role("progressbar")).to_have_count(0)

    daemon.configure(config | {"sinks": {}})
    daemon.run("reload")
    expect(page.body).to_contain_text(f"sinkd release {name} --yes")


def test_only_the_files_of_the_page_are_served(daemon):
    daemon.start({})

    assert daemon.http("GET", "/").headers["Content-Type"] == "text/html; charset=utf-8"
    for name in ("page.cpp", "tsconfig.json", "..%2Fsinkd.yaml", "", "main"):
        assert daemon.http("GET", f"/page/{name}").status == 404
