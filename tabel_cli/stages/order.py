"""The stages after `ingest`, in the order in which they run."""

from tabel_cli.stages.annotate_columns import AnnotateColumns
from tabel_cli.stages.classify_cells import ClassifyCells
from tabel_cli.stages.disambiguate import Disambiguate
from tabel_cli.stages.link_rows_cols import LinkRowsCols
from tabel_cli.stages.match_sources import MatchSources
from tabel_cli.stages.retrieve import Retrieve
from tabel_cli.stages.stage import Stage

STAGES: dict[str, Stage] = {
    stage.name: stage
    for stage in (ClassifyCells(), MatchSources(), Retrieve(), Disambiguate(), LinkRowsCols(), AnnotateColumns())
}
FIRST, LAST = ClassifyCells.name, LinkRowsCols.name  # of those that links need
COLUMNS = AnnotateColumns.name


def up_to(last: str) -> list[str]:
    """None for `ingest`."""
    names = list(STAGES)
    return names[: names.index(last) + 1] if last in STAGES else []
