import os
import uuid
from pathlib import Path

import pytest
from hypothesis import settings

from monitor.detect.detector import Detector
from monitor.detect.manifest import find_model
from tests.support import servers
from tests.support.pipeline import Pipeline

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(items):
    """A group runs in one process, so each server and each slow fixture is made once."""
    for item in items:
        shared = "exported" if "exported" in item.fixturenames else item.path.stem
        group = "servers" if item.get_closest_marker("servers") else shared
        item.add_marker(pytest.mark.xdist_group(group))


def _need_java():
    if missing := servers.missing_tools():
        reason = f"real servers need Java 17 and Maven, and {' and '.join(missing)} is not on PATH"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)


@pytest.fixture(scope="session")
def broker():
    _need_java()
    with servers.kafka() as server:
        yield server


@pytest.fixture
def brokers(broker):
    return broker.address


@pytest.fixture(scope="session")
def elasticsearch():
    _need_java()
    with servers.elasticsearch() as url:
        yield url


@pytest.fixture
def name():
    """A name of its own for a test's topic, group and indices."""
    return f"test-{uuid.uuid4().hex[:10]}"


@pytest.fixture(scope="session")
def real_data():
    if not (folder := os.environ.get("CLAIMWATCH_TEST_DATA")):
        pytest.skip("CLAIMWATCH_TEST_DATA does not name a folder of real posts and data sets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def compact():
    return Detector(find_model("compact"))


@pytest.fixture(scope="session")
def roberta():
    return Detector(find_model("roberta"), threads=1)


@pytest.fixture(scope="session", params=["compact", "roberta"])
def detector(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def pipeline(brokers, elasticsearch, name):
    return Pipeline(brokers, elasticsearch, name)
