"""Imports point down the layers and form no cycle. Those inside functions and in strings count too."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import tabel_cli

ROOT = Path(tabel_cli.__file__).parent
LAYERS = [
    "__main__",
    "cli service",
    "api",
    "runner",
    "training",
    "evaluation output",
    "duplicates",
    "linker",
    "arguments",
    "stages",
    "formats",
    "papers",
    "models",
    "retrieval",
    "kb",
    "tables",
    "text",
]  # Any other module is plumbing, and lies below them all.
DEPTHS = {name: depth for depth, names in enumerate(LAYERS) for name in names.split()}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
    if path != ROOT / "__init__.py"
}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("tabel_cli"):
            for alias in node.names:
                whole = f"{node.module}.{alias.name}".removeprefix("tabel_cli.")
                yield whole if whole in MODULES else node.module.removeprefix("tabel_cli.")
        elif isinstance(node, ast.Import):
            yield from (one.name.removeprefix("tabel_cli.") for one in node.names if one.name.startswith("tabel_cli."))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and "." in node.value:
            yield node.value.removeprefix("tabel_cli.")


IMPORTS = {module: (set(imported(path)) & MODULES.keys()) - {module} for module, path in MODULES.items()}


def depth(module):
    return DEPTHS.get(module.partition(".")[0], len(LAYERS))


def test_no_import_points_up():
    assert "papers.builtin.model" in IMPORTS["stages.kinds"]
    assert [(module, used) for module in IMPORTS for used in IMPORTS[module] if depth(used) < depth(module)] == []


def test_there_is_no_cycle():
    assert set(TopologicalSorter(IMPORTS).static_order()) == MODULES.keys()


def test_only_the_slurm_executor_needs_linux():
    calls = (
        "import fcntl",
        "import resource",
        "import pwd",
        "os.sysconf",
        "os.sched_",
        "os.fork",
        "os.getuid",
        "SIGUSR",
    )
    sources = {module: path.read_text("utf-8") for module, path in MODULES.items()}
    assert [module for module, source in sources.items() if any(call in source for call in calls)] == ["runner.slurm"]
