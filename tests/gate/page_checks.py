"""Uses the pages that page_test.cpp wrote into the current folder, in headless Chromium."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage"]
SMALL_PAGES = ["pass", "fail", "doubt", "hostile", "wide", "blind", "replay", "signed/report", "unsigned/report"]


def start_browser(profile: str) -> Any:
    options: Any = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in [*FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"performance": "ALL", "browser": "ALL"})
    return webdriver.Chrome(service=Service(str(shutil.which("chromedriver"))), options=options)


class PageChecks(unittest.TestCase):
    browser: Any

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = start_browser(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.addClassCleanup(cls.browser.quit)
        cls.browser.get("about:blank")

    def open(self, name: str, width: int = 1280, scheme: str = "light", media: str = "screen") -> str:
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                     {"width": width, "height": 720, "deviceScaleFactor": 1, "mobile": False})
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                     {"media": media, "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        address = Path(f"{name}.html").resolve().as_uri()
        self.browser.get(address)
        return address

    def find(self, selector: str) -> Any:
        return self.browser.find_element("css selector", selector)

    def value(self, expression: str) -> Any:
        return self.browser.execute_script(f"return {expression}")

    def press(self, key: str) -> None:
        self.browser.switch_to.active_element.send_keys(key)

    def tab_to(self, selector: str) -> None:
        for _ in range(30):
            self.press(Keys.TAB)
            if self.browser.switch_to.active_element == self.find(selector):
                return
        self.fail(f"Tab never reaches {selector}")

    def wait_until(self, holds: Callable[[], object]) -> None:
        WebDriverWait(self.browser, 30, poll_frequency=0.05).until(lambda _: holds())

    def brightness(self) -> int:
        return int(self.value(r"getComputedStyle(document.body).color.match(/\d+/)[0]"))

    def test_a_page_requests_nothing_and_logs_no_error(self) -> None:
        for name in SMALL_PAGES:
            self.browser.get_log("performance")
            self.browser.get_log("browser")
            address = self.open(name)
            events = [json.loads(entry["message"])["message"] for entry in self.browser.get_log("performance")]
            requested = [event["params"]["request"]["url"] for event in events
                         if event["method"] == "Network.requestWillBeSent"]
            self.assertEqual([url for url in requested if url != "data:,"], [address])
            self.assertEqual(self.browser.get_log("browser"), [])

    def test_the_first_screen_has_the_verdict_and_the_answer(self) -> None:
        for name, verdict, answer in [("pass", "passed all", "Yes."),
                                      ("doubt", "budget ran out", "Unproven, but no harm so far."),
                                      ("fail", "fails 1 of 2", "Not before cleaning up.")]:
            self.open(name)
            self.assertIn(verdict, self.find("h1").text)
            self.assertEqual(self.find(".answer").text, answer)
            self.assertLess(self.value("document.querySelector('.advice').getBoundingClientRect().bottom"), 720)
        self.assertIn("load.lock", self.find(".advice").text)

    def test_changed_cells_and_metrics_are_marked(self) -> None:
        self.open("fail")
        marked = self.value("[...document.querySelectorAll('mark')].map((mark) => mark.textContent)")
        self.assertEqual(marked, ["'SECRET old'", "'SECRET new'", "bbbb2222", "1200", "2400"])

    def test_uncovered_points_are_shown_as_not_tested(self) -> None:
        self.open("doubt")
        self.find(".segment:last-child").click()
        self.assertRegex(self.find(".selection").text, r"(?s)11 to 14.*not tested")
        self.assertRegex(self.find("#not-tested").text, r"(?s)4 kill points.*budget.*watermark: select.*ledger\.at")

    def test_a_click_shows_a_stretch_with_its_operation_and_rows(self) -> None:
        self.open("pass")
        self.find(".segment:last-child").click()
        self.assertRegex(self.find(".selection").text, r"(?s)5 to 10.*sync app\.db.*healed.*orders 0 100")

    def test_the_keyboard_reaches_everything(self) -> None:
        self.open("fail")
        self.tab_to(".track")
        for key, points in [(Keys.HOME, "1 to 4"), (Keys.END, "9 to 10"), (Keys.LEFT, "5 to 8"),
                            (Keys.RIGHT, "9 to 10"), ("n", "5 to 8")]:
            self.press(key)
            self.assertIn(points, self.find(".selection").text)
            self.assertIn(points, self.find(".track").get_attribute("aria-valuetext"))
        self.tab_to('.selection a[href="#finding-1"]')
        self.tab_to(".copy")
        self.press(Keys.ENTER)
        self.assertEqual(self.value("getSelection().toString()"),
                         "rerunproof replay rerunproof-out/cases/recovery-1.json")

    def test_the_arrow_keys_need_no_focus(self) -> None:
        self.open("fail")
        self.value("document.querySelector('#timeline').scrollIntoView()")
        self.press(Keys.RIGHT)
        self.assertIn("9 to 10", self.find(".selection").text)

    def test_one_flaw_is_one_entry_and_a_link_unfolds_it(self) -> None:
        address = self.open("wide")
        self.assertRegex(self.find(".flaws").text, r"(?s)^1 flaw.*Seen by recovery and interrupt")
        is_visible = "document.querySelector('#finding-2 .steps').checkVisibility()"
        self.assertFalse(self.value(is_visible))
        self.browser.get("about:blank")
        self.browser.get(address + "#finding-2")
        self.assertTrue(self.value(is_visible))

    def test_a_stretch_shows_its_own_row_counts(self) -> None:
        self.open("wide")
        self.assertRegex(self.find(".selection").text, r"(?s)The retry went wrong \(orders\).*orders 0 100 321 100")
        self.assertNotIn("100 extra rows", self.find(".selection").text)

    def test_a_tested_clean_up_is_in_the_answer_and_in_its_finding(self) -> None:
        self.open("fail")
        self.assertRegex(self.find(".advice").text, r"(?s)Before a rerun.*remove what it left behind: load\.lock")
        self.assertRegex(self.find("#finding-1").text, r"Remove\s+load\.lock .*clean data in 10 scenarios")

    def test_a_blind_spot_is_on_the_first_screen_with_a_line_to_copy(self) -> None:
        self.open("blind")
        self.assertEqual(self.find(".answer").text, "Only as far as was seen.")
        self.assertLess(self.value("document.querySelector('.blind').getBoundingClientRect().bottom"), 720)
        button = self.find(".blind .copy")
        button.click()
        self.assertEqual(self.value("getSelection().toString()"),
                         "blind_spots: {'localhost:9000': why it is harmless}")
        self.wait_until(lambda: button.text != "Copy")
        self.wait_until(lambda: button.text == "Copy")

    def test_an_unsigned_certificate_says_so_and_offers_no_command(self) -> None:
        self.open("unsigned/report")
        self.assertRegex(self.find("#verdict").text, r"(?s)not signed.*earns no level.*vouches for nothing.*6 checks")
        self.assertIn("Nobody signed", self.find("#signature").text)
        self.assertEqual(self.value("document.querySelectorAll('#signature .command').length"), 0)

    def test_a_certificates_commands_work_as_they_are_shown(self) -> None:
        self.open("signed/report")
        self.assertNotIn("not signed", self.find("#verdict").text)
        self.find("#signature summary").click()
        commands = [code.text for code in self.browser.find_elements("css selector", "#signature .command code")]
        expected = [self.find("#key-id").text, "VERIFIED", "Signature Verified Successfully", "the rerun with seed"]
        self.assertEqual(len(commands), len(expected))
        for command, words in zip(commands, expected):
            done = subprocess.run(["sh", "-ec", command], cwd="customer", capture_output=True, text=True, check=False)
            self.assertEqual(done.returncode, 0, command + done.stdout + done.stderr)
            self.assertIn(words, done.stdout)

    def test_the_table_has_the_counts_after_the_retry_and_a_replay_expects_no_change(self) -> None:
        self.open("replay")
        replay = ".timeline:last-child"
        self.find(f"{replay} .segment:last-child").click()
        self.assertRegex(self.find(f"{replay} .selection").text, r"killed retried expected\s+\S+ 100 200 300 100")
        self.find(f"{replay} .listing summary").click()
        self.assertRegex(self.find(f"{replay} .listing").text, r"(?s)Expected rows: \S+ 100.*100 wrong rows \S+ 200")

    def test_a_phone_shows_every_count_and_what_each_check_asks(self) -> None:
        self.open("replay", width=360)
        self.find(".timeline:last-child .segment").click()
        self.find(".timeline:last-child .listing summary").click()
        hidden = "[...document.querySelectorAll('.timeline .scroll')].filter((s) => s.scrollWidth > s.clientWidth)"
        self.assertEqual(self.value(hidden), [])
        self.assertIn("Does a retry heal a killed run?", self.find("#checks").text)
        self.assertRegex(self.find("#not-tested").text, r"(?s)2 checks.*left out by --only.*clock .*\?\noverlap .*\?")

    def test_next_problem_goes_through_every_timeline(self) -> None:
        self.open("replay")
        self.find('.timeline [data-key="n"]').click()
        for points in ["1 to 4", "5 to 6", "5 to 8"]:
            self.assertIn(points, self.browser.switch_to.active_element.get_attribute("aria-valuetext"))
            self.press("n")

    def test_back_returns_from_a_finding_and_an_arrow_does_not_leave_it(self) -> None:
        self.open("replay")
        for link, finding in [(".selection a", "#finding-1"), ('#baseline a[href="#finding-2"]', "#finding-2")]:
            self.value(f"document.querySelector('{link}').scrollIntoView({{block: 'center'}})")
            start = self.value("scrollY")
            self.find(link).click()
            self.assertAlmostEqual(self.value(f"document.querySelector('{finding}').getBoundingClientRect().top"),
                                   16, delta=2)
            there = self.value("scrollY")
            self.press(Keys.RIGHT)
            self.assertEqual(self.value("scrollY"), there)
            self.browser.back()
            self.wait_until(lambda: self.value("scrollY") == start)

    def test_a_yes_with_care_is_not_green(self) -> None:
        colours = set()
        for name in ["pass", "care"]:
            self.open(name)
            self.assertIn("Yes", self.find(".answer").text)
            colours.add(self.find(".answer").value_of_css_property("color"))
        self.assertEqual(len(colours), 2)

    def test_no_checksum_on_a_phone_and_no_column_on_paper_is_out_of_sight(self) -> None:
        for width, media, cells in [(390, "screen", ".checksums td"), (700, "print", "td")]:
            self.open("wide", width=width, media=media)
            edges = f"[...document.querySelectorAll('{cells}')].map((cell) => cell.getBoundingClientRect().right)"
            self.assertLessEqual(max(self.value(edges)), width)

    def test_users_text_stays_text(self) -> None:
        self.open("hostile")
        self.assertIn("</script><script>", self.browser.title)
        self.assertEqual(self.value("[document.scripts.length, document.images.length]"), [1, 0])
        for selector in ["h1", ".selection", ".finding", ".metric", "#not-tested", "#baseline"]:
            self.assertIn("<img src=x>HOSTILE", self.find(selector).text)

    def test_nothing_overflows_a_phone(self) -> None:
        for name in SMALL_PAGES:
            self.open(name, width=360)
            self.assertLessEqual(self.value("document.documentElement.scrollWidth"), 360, name)

    def test_dark_follows_the_system_and_the_button(self) -> None:
        self.open("pass", scheme="dark")
        self.assertGreater(self.brightness(), 200)
        self.find("#theme").click()
        self.assertLess(self.brightness(), 60)

    def test_print_is_light_and_unfolded(self) -> None:
        self.open("fail", scheme="dark", media="print")
        self.assertLess(self.brightness(), 60)
        self.assertFalse(self.find(".controls").is_displayed())
        self.value("addEventListener('beforeprint', () => { window.folded = "
                   "document.querySelectorAll('details:not([open])').length; })")
        self.assertTrue(self.browser.print_page())
        self.assertEqual(self.value("window.folded"), 0)

    def test_100000_points_make_few_elements_and_hide_no_problem(self) -> None:
        self.open("large")
        self.assertLess(self.value("document.querySelectorAll('*').length"), 1500)
        self.assertEqual(self.value("document.querySelectorAll('.segment .wrong').length"), 1)
        self.find(".track").send_keys(Keys.END)
        self.assertIn("write app.db #100000", self.find(".selection").text)
        self.find(".segment .wrong").click()
        self.assertIn("write app.db #77777", self.find(".selection").text)


if __name__ == "__main__":
    unittest.main()
