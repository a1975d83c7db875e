"""A headless Chromium on the dashboard, for tests and benchmarks."""
import os
import shutil
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = ["--headless", "--window-size=1280,1000", "--disable-dev-shm-usage", "--no-first-run",
         "--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--no-proxy-server", "--disable-quic",
         "--disable-background-networking", "--disable-component-update", "--disable-sync"]
PATIENCE_SECONDS = 60


def program(name: str) -> str:
    path = shutil.which(name)
    if not path:
        raise FileNotFoundError(f"{name} is not on the PATH")
    return path


class Browser:
    """It finds things as a person does: by the text that is shown."""

    def __init__(self) -> None:
        options: Any = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver: Any = webdriver.Chrome(service=Service(program("chromedriver")), options=options)
        self.driver.set_script_timeout(PATIENCE_SECONDS)

    def new_tab(self) -> None:
        """Closes the present one."""
        old = self.driver.current_window_handle
        self.driver.switch_to.new_window("tab")
        new = self.driver.current_window_handle
        self.driver.switch_to.window(old)
        self.driver.close()
        self.driver.switch_to.window(new)

    def before_each_page(self, script: str) -> None:
        self.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": script})

    def run(self, script: str, *arguments: object) -> Any:
        return self.driver.execute_script(script, *arguments)

    def text(self) -> str:
        return str(self.run("return document.body.innerText"))

    def shown(self, xpath: str) -> list[WebElement]:
        return [each for each in self.driver.find_elements(By.XPATH, xpath) if each.is_displayed()]

    def wait(self, look: Any, what: str = "") -> Any:
        return WebDriverWait(self.driver, PATIENCE_SECONDS, 0.05).until(lambda _: look(), what)

    def see(self, text: str) -> None:
        self.wait(lambda: text in self.text(), f"the page never said {text!r}")

    def find(self, xpath: str) -> Any:
        return self.wait(lambda: self.shown(xpath), f"the page never showed {xpath}")[0]

    def click(self, text: str) -> None:
        self.find(f"//*[self::button or self::a][normalize-space() = '{text}']").click()

    def field(self, label: str) -> Any:
        return self.find(f"//label[starts-with(., '{label}')]/*")

    def choose(self, label: str, option: str) -> None:
        self.find(f"//label[starts-with(., '{label}')]//option[. = '{option}']").click()

    def compute(self, threads: int = 1, gpu: bool = False) -> None:
        self.click("Compute")
        self.choose("Threads", str(threads))
        if self.field("Use the GPU").is_selected() != gpu:
            self.field("Use the GPU").click()
        self.click("Start")

    def errors(self) -> list[str]:
        """Uncaught exceptions and breaches of the security policy, since it was last asked."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["source"] != "network"]
