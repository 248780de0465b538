"""Runs the pytest plugin in a pytest of its own."""

import subprocess
import sys


def run_pytest(project, *arguments):
    command = [sys.executable, "-m", "pytest", "-p", "scrimmage.testing.plugin", "-rA", *arguments]
    env = project.env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200"}
    return subprocess.run(command, cwd=project.path, env=env, capture_output=True, text=True)
