"""No two modules need each other, not even through an import inside a function or for type checking."""

import graphlib

import grimp


def test_the_modules_have_no_import_cycle():
    graph = grimp.build_graph("ipgym", cache_dir=None)
    modules = graph.modules - {"ipgym"}  # The package itself imports its public names lazily.
    imports = {module: graph.find_modules_directly_imported_by(module) & modules for module in modules}
    assert set(graphlib.TopologicalSorter(imports).static_order()) == modules
