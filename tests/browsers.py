"""Start real browsers, with no window and no network of their own."""

import os
import shutil

import pytest
from selenium import webdriver

PHONE = 390


def start_chromium(downloads=None, profile=None):
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("chromium and chromedriver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync"):
        options.add_argument(f"--{flag}")
    options.add_argument("--disable-background-networking")
    options.add_argument("--disable-component-update")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium's sandbox refuses root
    if profile:
        options.add_argument(f"--user-data-dir={profile}")
    if downloads:
        saving = {"download.default_directory": str(downloads)}
        saving["profile.default_content_setting_values.automatic_downloads"] = 1
        options.add_experimental_option("prefs", saving)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def start_firefox(downloads, profile=None):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("firefox and geckodriver are not installed")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    if profile:
        options.add_argument("-profile")
        options.add_argument(str(profile))
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    options.set_preference("network.dns.disabled", True)
    options.enable_bidi = True  # a window cannot be as narrow as a phone, but a viewport can
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


def set_width(browser, width, height=800):
    if browser.name == "firefox":
        viewport = {"width": width, "height": height}
        browser.browsing_context.set_viewport(browser.current_window_handle, viewport)
    else:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width == PHONE}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
