"""No output replaces an input, however it is reached."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from tabel_cli.errors import TabelError
from tabel_cli.files import visible_files
from tabel_cli.kb.store import source_files, whole_index
from tabel_cli.runner.decisions import DecisionStore
from tabel_cli.runner.workspace import OWN_FOLDERS, Workspace


def files_read(workspace: Workspace) -> list[Path]:
    """The files and folders that the workspace's results come from."""
    index = workspace.index and whole_index(workspace.index)
    is_shared = workspace.index != workspace.own_index or not workspace.kb.paths
    return [
        *workspace.tables.files,
        *workspace.kb.paths,
        *([index.folder.parent, *source_files(index)] if index and is_shared else []),
        *workspace.settings.models.values(),
        *(file for _, history in DecisionStore(workspace.root).histories() for file in history.files()),
        *(workspace.root / name for name in OWN_FOLDERS),
    ]


def refuse_inputs(outputs: Iterable[Path], read: Sequence[Path]) -> None:
    """Links of either kind lead to the same file, and are refused like it."""
    read = list(filter(Path.exists, read))
    for out in outputs:
        if out.exists() and any(map(out.samefile, visible_files(read))):
            raise TabelError(f"{out} is an input, and would be overwritten; choose another name")
        for folder in filter(Path.is_dir, read):
            if any(place.is_relative_to(folder.resolve()) for place in (out.resolve(), out.parent.resolve())):
                raise TabelError(
                    f"{out} is inside the input folder {folder}, and would be read as input; choose another place"
                )
