import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support import Project
from tests.support.mixed_suite import run_mixed_suite

# The same examples every time, and no verdict that depends on how busy the machine is.
settings.register_profile("steady", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("steady")


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    yield project
    project.close()


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One project for the runs that a module's tests share."""
    project = Project(tmp_path_factory.mktemp("shared"))
    yield project
    project.close()


@pytest.fixture(scope="session")
def mixed(tmp_path_factory):
    """A project whose suite, with a test of every outcome, has been run."""
    project = run_mixed_suite(tmp_path_factory.mktemp("mixed"))
    yield project
    project.close()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """CI installs everything, so a skip there means that a test has silently stopped running."""
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr[-1]}"
    return report
