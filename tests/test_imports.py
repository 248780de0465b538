import graphlib

import grimp
import pytest


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions, and those for the type checker alone, count too."""
    graph = grimp.build_graph("scrimmage", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))
