"""What can be checked of the packaging without building a package."""

import ast
import os
import shutil
import subprocess
import sys

import pytest
from harness import PROGRAM, ROOT


def test_the_spack_recipe_loads_on_the_oldest_python_that_spack_takes():
    recipe = ROOT / "packaging/spack_repo/ufmsweep/packages/ufmsweep/package.py"
    tree = ast.parse(recipe.read_text(), feature_version=(3, 6))
    # Annotations are evaluated as the file loads, and `list[str]` fails before Python 3.9.
    annotations = [getattr(node, name, None) for node in ast.walk(tree) for name in ("returns", "annotation")]
    assert {type(annotation) for annotation in annotations if annotation} == {ast.Constant}


def test_the_package_is_the_same_with_the_program_and_without():
    tomllib = pytest.importorskip("tomllib")
    whole, alone = (
        tomllib.loads((ROOT / folder / "pyproject.toml").read_text()) for folder in (".", "python")
    )
    for field in ("name", "version", "requires-python", "dependencies", "optional-dependencies"):
        assert whole["project"][field] == alone["project"][field]
    assert f"project(ufmsweep VERSION {whole['project']['version']} " in (ROOT / "CMakeLists.txt").read_text()


def test_the_wheels_command_and_package_run_the_program_that_they_carry(lab):
    site = lab.folder / "site-packages"
    shutil.copytree(ROOT / "python/ufmsweep", site / "ufmsweep")
    shutil.copy(ROOT / "packaging/wheel/_ufmsweep_command.py", site)
    (site / "ufmsweep/bin").mkdir()
    (site / "ufmsweep/bin/ufmsweep").symlink_to(PROGRAM)
    version = lab.call("--version").stdout
    for code in (
        "import _ufmsweep_command; _ufmsweep_command.main()",
        "from ufmsweep import _program; print(_program.call('--version'), end='')",
    ):
        command = [sys.executable, "-c", code, "--version"]
        assert subprocess.check_output(command, cwd=site, env=os.environ | {"PATH": ""}, text=True) == version
