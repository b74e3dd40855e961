"""What can be checked of the packaging without building a package."""

import ast

from harness import ROOT


def test_the_spack_recipe_loads_on_the_oldest_python_that_spack_takes():
    recipe = ROOT / "packaging/spack_repo/ufmsweep/packages/ufmsweep/package.py"
    tree = ast.parse(recipe.read_text(), feature_version=(3, 6))
    # Annotations are evaluated as the file loads, and `list[str]` fails before Python 3.9.
    annotations = [getattr(node, name, None) for node in ast.walk(tree) for name in ("returns", "annotation")]
    assert {type(annotation) for annotation in annotations if annotation} == {ast.Constant}
