"""The files around the code: the test suite beside ROS's pytest plugins, and the systemd unit."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
UNIT = ROOT / "config" / "face-memory.service"


def test_no_test_module_skips_as_it_is_imported():
    """ROS's launch_testing plugin imports them itself, and pytest then collects nothing at all."""
    skipping = [
        f"{path.name}:{statement.lineno}"
        for path in ROOT.glob("test/**/test_*.py")
        for statement in ast.parse(path.read_text()).body
        if not isinstance(statement, (ast.FunctionDef, ast.ClassDef))
        and re.search(r"importorskip|pytest\.skip\(", ast.unparse(statement))
    ]
    assert skipping == []


@pytest.mark.parametrize("file", ["Makefile", "CMakeLists.txt"])
def test_make_and_colcon_leave_out_ros_pytest_plugins(file, tmp_path):
    (tmp_path / "too_old.py").write_text("raise RuntimeError('written for another pytest')")
    (info := tmp_path / "too_old-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: too_old\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[pytest11]\nlaunch_testing = too_old\nlaunch_ros = too_old\n")
    (tmp_path / "test_nothing.py").write_text("def test_nothing(): pass")
    options = " ".join(re.findall(r"-p no:\w+", (ROOT / file).read_text()))
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "PYTEST_ADDOPTS": options}
    subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, env=environment, check=True)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_finds_no_fault_in_the_unit():
    done = subprocess.run(["systemd-analyze", "verify", UNIT], capture_output=True, text=True, check=True)
    assert UNIT.name not in done.stderr  # an unknown key or a bad value is only a warning
