import os
import shutil

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.page.driver import open_device
from tests.support.api import HttpApi
from tests.support.server import run_server

expect.set_options(timeout=15_000)
FLAGS = [
    # Without a GPU, Chromium would emulate one at great cost.
    "--disable-gpu",
    # The first three features start a process per window. This list replaces Playwright's own, so
    # the rest repeat its entries: some disable Chromium's background network requests.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,"
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,"
    "DestroyProfileOnBrowserClose,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,"
    "MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch,"
    "SuppressFullscreenFromUnfocusedView,ThirdPartyStoragePartitioning",
]


# Not session-scoped: Playwright keeps an event loop running in this thread.
@pytest.fixture(scope="package")
def browser():
    chosen = os.environ.get("PALATE_CHROMIUM")
    names = [chosen] if chosen else ["chromium", "chromium-browser"]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("The page's tests need Chromium: put it on the path or in PALATE_CHROMIUM.")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=FLAGS) as chromium,
    ):
        yield chromium


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    with run_server("demo", "--data", tmp_path_factory.mktemp("demo")) as address:
        yield address


@pytest.fixture(scope="module")
def site(browser, demo):
    """Provide the base URL for `tab` and `api`. A module overrides this to use another catalog."""
    return demo


@pytest.fixture(scope="module")
def api(site):
    with httpx.Client(base_url=site, timeout=60) as client:
        yield HttpApi(client)


@pytest.fixture
def tab(browser, site, api):
    with open_device(browser, site, api) as opened:
        yield opened


@pytest.fixture
def second_tab(browser, site, api):
    """Provide a tab on a second device."""
    with open_device(browser, site, api) as opened:
        yield opened
