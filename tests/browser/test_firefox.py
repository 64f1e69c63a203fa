"""Lesson 1 in Firefox, through Selenium. It is skipped if Firefox or geckodriver is absent."""

import json
import shutil

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
GECKODRIVER = shutil.which("geckodriver")
TIMEOUT_SECONDS = 180
SESSION = "window.jupyterapp?.shell.currentWidget?.sessionContext"

pytestmark = pytest.mark.skipif(
    not (FIREFOX and GECKODRIVER), reason="This test needs Firefox and geckodriver on PATH."
)


@pytest.fixture
def driver():
    options = webdriver.FirefoxOptions()
    options.binary_location = FIREFOX
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(GECKODRIVER)) as driver:
        driver.set_window_size(1280, 900)
        driver.set_script_timeout(TIMEOUT_SECONDS)
        yield driver
        driver.execute_script(f"return {SESSION}?.shutdown()")


def test_lesson_1_runs_drags_types_and_restores(lab, driver):
    wait = WebDriverWait(driver, TIMEOUT_SECONDS, 0.2, [StaleElementReferenceException])

    def find(selector):
        selector = f".simlab-FilmPlane[data-ready] {selector}"
        return wait.until(lambda _: driver.find_element(By.CSS_SELECTOR, selector))

    def wait_for_text(selector, text):
        wait.until(lambda _: text in find(selector).get_property("textContent"))

    def wait_until_idle():
        """Wait for three idle polls in a row. The kernel is briefly idle between two messages."""
        statuses = []

        def has_stayed_idle(_):
            statuses.append(driver.execute_script(f"return {SESSION}?.session?.kernel?.status"))
            return statuses[-3:] == ["idle"] * 3

        wait.until(has_stayed_idle)

    def run_all_cells():
        wait_until_idle()
        driver.execute_script("return jupyterapp.commands.execute('notebook:run-all-cells')")

    lab.close()
    notebook = json.loads((lab.directory / "01_euclidean.ipynb").read_bytes())
    for index, cell in enumerate(notebook["cells"]):
        cell["id"] = f"firefox-{index}"  # So that no input is shared with the original lesson.
    (lab.directory / "firefox.ipynb").write_text(json.dumps(notebook))
    driver.get(lab.get_url("firefox"))
    run_all_cells()
    wait_for_text(".simlab-summary", "Cleo and Eli are 5 apart")

    handle = find(".simlab-handle[aria-label^='Eli']")
    driver.execute_script("arguments[0].scrollIntoView({block: 'end'})", find(".simlab-picture"))
    webdriver.ActionChains(driver).drag_and_drop_by_offset(handle, 0, -280).perform()
    wait_for_text(".simlab-summary", "Cleo and Eli are 4 apart")
    wait_until_idle()  # The drop is sent after the last move, and would overwrite a typed rating.

    cell = find("input[aria-label='Eli, Alien']")
    # Firefox sends no focus event to a background window, so the cell cannot select its own text.
    driver.execute_script("arguments[0].focus(); arguments[0].select()", cell)
    webdriver.ActionChains(driver).send_keys("2").perform()
    wait_for_text(".simlab-summary", "Cleo and Eli are 1 apart")

    driver.execute_script(f"return {SESSION}.restartKernel()")
    wait_for_text(".simlab-lock p", "locked")
    run_all_cells()
    wait_for_text(".simlab-notice", "Restored")
    wait_for_text(".simlab-summary", "Cleo and Eli are 1 apart")
