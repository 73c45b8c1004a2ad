"""Uses the index that index_page_test.cpp wrote into the current folder, in headless Chromium."""

import tempfile
import unittest
from pathlib import Path
from typing import Any

from page_checks import start_browser


class IndexChecks(unittest.TestCase):
    browser: Any

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = start_browser(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.addClassCleanup(cls.browser.quit)

    def open(self, width: int) -> None:
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                     {"width": width, "height": 720, "deviceScaleFactor": 1, "mobile": False})
        self.browser.get(Path("index.html").resolve().as_uri())

    def texts(self, selector: str) -> list[str]:
        return [element.text for element in self.browser.find_elements("css selector", selector)]

    def test_the_worst_comes_first_and_nothing_is_hidden_at_any_width(self) -> None:
        for width in (360, 1280):
            self.open(width)
            self.assertEqual(self.texts(".pipeline header .badge"), ["FAIL", "FAIL", "BROKEN", "PASS"])
            self.assertIn("1 of 4 pipelines", self.texts("h1")[0])
            self.assertEqual(len([text for text in self.texts(".pipeline dd") if text]), 4 * 3)
            self.assertLessEqual(self.browser.execute_script("return document.documentElement.scrollWidth"), width)

    def test_a_users_text_stays_text(self) -> None:
        self.open(1280)
        self.assertIsNone(self.browser.execute_script("return window.injected"))
        self.assertIn("<script>", self.texts(".causes code")[0])
        self.assertEqual([line for line in self.browser.get_log("browser") if line["level"] == "SEVERE"], [])

    def test_a_flaw_leads_to_its_finding_and_back(self) -> None:
        self.open(1280)
        self.browser.find_element("css selector", '.causes a[href^="c-flawed"]').click()
        self.assertEqual(len(self.texts(".finding:target[open]")), 1)
        self.browser.back()
        self.assertIn("4 pipelines", self.browser.title)


if __name__ == "__main__":
    unittest.main()
