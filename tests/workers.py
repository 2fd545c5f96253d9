"""Spread the tests over pytest-xdist's workers so that little is done twice."""

import gc
import os
import shutil

import pytest
from filelock import FileLock

# Each has a server or a browser to start, and takes long, so their tests run first.
SLOW_PROGRAMS = ("spark", "postgres", "chromium", "reviewer")


def pytest_configure(config):
    if config.getoption("numprocesses", None):
        # The workers inherit this. Every core has one, and idle BLAS threads spin.
        os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.hookimpl(tryfirst=True)  # before pytest-xdist reads the groups
def pytest_collection_modifyitems(items):
    """Keep the tests that share a module's fixture on one worker, and deal out the others last."""
    for item in items:
        if not _group(item) and (fixture := _shared_fixture(item)):
            group = fixture if fixture in SLOW_PROGRAMS else item.path.stem
            item.add_marker(pytest.mark.xdist_group(group))
    places = {name: place for place, name in enumerate(SLOW_PROGRAMS)}
    items.sort(key=lambda item: (not _group(item), places.get(_group(item), len(places))))


def _group(item):
    mark = item.get_closest_marker("xdist_group")
    return mark and mark.args[0]


def _shared_fixture(item):
    definitions = item._fixtureinfo.name2fixturedefs
    shared = [name for name, found in definitions.items() if found[-1].scope == "module"]
    return max(shared, key=SLOW_PROGRAMS.__contains__, default=None)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The libraries that collection imports stay, so the garbage collector need not walk them."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Gives this worker's copy of a folder that `make` fills once for all of them."""
    own = tmp_path_factory.getbasetemp()
    common = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def copy_of(name, make):
        original = common / f"original-{name}"
        with FileLock(common / f"{name}.lock"):
            if not original.exists():
                draft = tmp_path_factory.mktemp("draft")
                make(draft)
                draft.rename(original)
        return shutil.copytree(original, own / name)

    return copy_of
