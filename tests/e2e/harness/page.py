"""The status page in a real browser."""

from playwright.sync_api import ConsoleMessage, Locator, Page, expect

from harness.checks import PATIENCE_S

__tracebackhide__ = True

# The browser itself reports each request that fails, which some tests bring about.
_FAILED_REQUEST = "Failed to load resource"


class StatusPage:
    """A tab, with every address that it has asked for and every error in its console."""

    def __init__(self, tab: Page, url: str) -> None:
        self.tab = tab
        self.url = url
        self.requests: list[str] = []
        self.errors: list[str] = []
        self.requests_may_fail = False
        self.body = tab.locator("body")
        expect.set_options(timeout=PATIENCE_S * 1000)
        tab.set_default_timeout(PATIENCE_S * 1000)
        tab.on("request", lambda request: self.requests.append(request.url))
        tab.on("pageerror", lambda error: self.errors.append(str(error)))
        tab.on("console", self._note)

    def open(self, fragment: str = "") -> None:
        self.tab.goto(self.url + fragment)

    def sign_in(self, token: str) -> None:
        self.tab.get_by_label("Token").fill(token)
        self.tab.keyboard.press("Enter")

    def job(self, name: str) -> Locator:
        return self.tab.get_by_role("article", name=name, exact=True)

    def button(self, name: str, label: str) -> Locator:
        return self.job(name).get_by_role("button", name=label, exact=True)

    def expect_state(self, name: str, state: str, *, buttons: list[str] | None = None) -> None:
        expect(self.job(name).locator(".state .badge")).to_have_text(state)
        if buttons is not None:
            expect(self.job(name).get_by_role("button", disabled=False)).to_have_text(buttons)

    def scrolls_sideways(self) -> bool:
        root = self.tab.locator("html")
        return bool(root.evaluate("root => root.scrollWidth > root.clientWidth"))

    def assert_well_behaved(self) -> None:
        assert [url for url in self.requests if not url.startswith(self.url)] == []
        forgiven = (_FAILED_REQUEST,) if self.requests_may_fail else ()
        assert [error for error in self.errors if not error.startswith(forgiven)] == []

    def _note(self, message: ConsoleMessage) -> None:
        if message.type == "error":
            self.errors.append(message.text)
