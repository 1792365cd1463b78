"""The core: a KB, models and settings in memory. One cell and a shard of thousands take the same path through it."""

import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tabel_cli import arguments
from tabel_cli.errors import TabelError
from tabel_cli.fingerprints import fingerprint
from tabel_cli.kb.columns import added_columns, added_values
from tabel_cli.kb.first_row import FirstRowTest
from tabel_cli.kb.index import Index
from tabel_cli.kb.store import private_index
from tabel_cli.kernels import Array, Lists
from tabel_cli.models.saved import describe
from tabel_cli.papers.shard import PaperShard
from tabel_cli.stages import decide
from tabel_cli.stages.cell import frames_of_cell
from tabel_cli.stages.ingest import ingest, rereadable_tables
from tabel_cli.stages.kinds import kind_of, load_model
from tabel_cli.stages.order import FIRST, LAST, STAGES
from tabel_cli.stages.rules import Allowed, rules_of
from tabel_cli.stages.settings import Choices, Settings
from tabel_cli.stages.stage import Setup
from tabel_cli.tables.added import by_cell
from tabel_cli.tables.decisions import Decisions
from tabel_cli.tables.shard import Shard, frame_of, records

Load = Callable[[str], pl.DataFrame]
_ONE_AT_A_TIME = threading.RLock()  # for transformer models, which all linkers share
_MATCH_SCHEMA = pl.Schema({"entity_id": pl.String, "entity_name": pl.String, "score": pl.Float64, "status": pl.String})


class Linker:
    """Links tables, or single cells, to one KB. Several threads may call it at once.

    `kb` is a built index, or the paths or data frames of a KB. The options are those of `tabel link`.
    """

    def __init__(
        self,
        kb: Any,
        *,
        k: int | None = None,
        backend: str | None = None,
        models: Any = (),
        threshold: float | None = None,
        decisions: Any = (),
        device: str = "auto",
        add: Any = (),
        must_match: Any = (),
        column_types: Any = (),
        one_to_one: bool = False,
        split: str | None = None,
        **reading: Any,
    ) -> None:
        rules = arguments.rules(must_match, column_types, one_to_one, split)
        settings = Settings().changed(Choices(k, backend, arguments.several(models), threshold, rules=rules))
        table_options, kb_options = arguments.split_options(reading)
        given = arguments.decisions_given(decisions)
        if not isinstance(kb, Index):
            kb = private_index(lambda scratch: arguments.kb_input(kb, kb_options, scratch))
        self._set(Setup(kb, settings, papers=False), device, Decisions(decide.checked(given, kb)))
        self._reading, self._added = table_options, added_columns(arguments.several(add), kb)
        rules_of(self.setup(papers=False))  # one that does not fit the KB is refused now

    @classmethod
    def of(
        cls,
        index: Index | None,
        settings: Settings,
        device: str = "auto",
        decisions: Decisions | None = None,
        models: Mapping[str, Any] | None = None,
    ) -> "Linker":
        """From parts that are ready. `models` are loaded ones by stage, which go before those of the settings."""
        linker = cls.__new__(cls)
        linker._set(Setup(index, settings, False, models or {}), device, decisions or Decisions())
        linker._reading, linker._added = {}, {}
        return linker

    def _set(self, setup: Setup, device: str, decisions: Decisions) -> None:
        self._setups = (setup, replace(setup, papers=True))
        self.settings, self.device, self.decisions = setup.settings, device, decisions
        self._assignment: Callable[[], Any] | None = None

    @property
    def index(self) -> Index:
        return self._setups[0].index

    def link(self, tables: Any, *, layout: str = "links", add: Any = (), **reading: Any) -> Any:
        """The links file's rows or, with `layout="table"`, the tables themselves with the links added.

        `tables` are paths or data frames, or a dict from table ids to frames.
        """
        if layout not in ("links", "table"):
            raise TabelError(f'layout: a Linker gives "links" or "table"; for "{layout}", call tabel_cli.link')
        added = self._added | added_columns(arguments.several(add), self.index)
        shards = list(self.shards(tables, **reading))
        self.check_rules(shards)
        for shard in shards:
            shard.replace(LAST, decide.runners_up(shard.output(LAST)))
            shard.release(kept=LAST)
        linker = self.assigned(lambda: shards)
        links = decide.mentions_only(pl.concat(linker.links(shard, added=added) for shard in shards))
        decide.summarise([links])
        if layout == "table":
            return arguments.with_columns_added(tables, shards, by_cell(links, self.settings.split, added))
        return decide.as_links_file(links, any(shard.has_papers for shard in shards))

    def match(self, text: str, row: Mapping[str, Any] | None = None, k: int = 5, header: str = "") -> pl.DataFrame:
        """One cell's `k` best candidates. The first has the cell's `status`, so it is the link if that is `linked`.

        `row` has the row's other cells by their headers, and `header` is that of the cell's own column.
        """
        if not isinstance(k, int) or k < 1:
            raise TabelError("k must be at least 1")
        self.prepare(papers=False)
        shard = self.shard(frames_of_cell(text, {} if row is None else row, header), papers=False)
        scored, answers = shard.output(LAST), self.answers(shard)
        scores = dict(zip(scored.candidates.items.tolist(), scored.scores.astype(float).round(4), strict=True))
        if answers.entity[0] >= 0:  # a decided entity need not be among the candidates
            scores = {int(answers.entity[0]): 0.0} | scores | {int(answers.entity[0]): answers.score[0]}
        best = list(scores)[:k]
        added = added_values(self.index, np.array(best, int), self._added)
        if not best:
            return pl.DataFrame(schema=_MATCH_SCHEMA).hstack(added)
        ids, names = self.index.take(np.array(best), ["id", "name"]).get_columns()
        statuses = [decide.STATUSES[answers.status[0]], *[None] * (len(best) - 1)]
        score = pl.Series("score", [scores[entity] for entity in best], pl.Float64)
        status = pl.Series("status", statuses, pl.String)
        return pl.DataFrame([ids.alias("entity_id"), names.alias("entity_name"), score, status, *added])

    def shards(self, tables: Any, **reading: Any) -> Iterator[Shard]:
        """The tables in memory, a shard at a time."""
        options, frames = arguments.table_input(tables, self._reading | arguments.table_options(reading))
        with tempfile.TemporaryDirectory(prefix="tabel-") as scratch:
            files = rereadable_tables(options, Path(scratch))
            for documents in ingest(files, arguments.tables_in(frames), FirstRowTest(self.index)):
                rows = records(documents)
                shard = self.shard({name: frame_of(name, rows[name]) for name in ("ingest", "papers")})
                self.prepare(shard.has_papers)
                yield shard

    def shard(self, frames: Mapping[str, pl.DataFrame], papers: bool | None = None, load: Load | None = None) -> Shard:
        """A stage runs when its output is first asked for, unless `load` is there to fetch it."""
        papers = not frames["papers"].is_empty() if papers is None else papers
        return (PaperShard if papers else Shard)(dict(frames), _Stages(self, load))

    def setup(self, papers: bool) -> Setup:
        return self._setups[papers]

    def prepare(self, papers: bool) -> None:
        """Do once what all shards need, such as filling a search server."""
        self.setup(papers).derive(_prepare)

    def run(self, stage: str, shard: Shard) -> Any:
        setup = self.setup(shard.has_papers)
        if stage != FIRST and shard.mentions.is_empty():
            return STAGES[stage].from_frame(pl.DataFrame(schema=STAGES[stage].schema))
        with setup.derive(_guard, stage):
            return STAGES[stage].run(shard, setup, self.model(stage, shard.has_papers))

    def check_rules(self, shards: Iterable[Shard]) -> None:
        """Refuse a rule that does not fit a run's tables."""
        if rules := rules_of(self.setup(papers=False)):
            rules.check(shards)

    def assigned(self, shards: Callable[[], Iterable[Shard]]) -> "Linker":
        """The linker that answers for a run of these shards. With `one_to_one`, each answer depends on them all."""
        if not self.settings.one_to_one:
            return self
        from tabel_cli.stages.one_to_one import Assignment

        def assignment() -> Assignment:
            scored = ((shard, shard.output(LAST), self.threshold(shard.has_papers)) for shard in shards())
            return Assignment(scored, self.decisions)

        linker = copy(self)
        linker._assignment = cache(assignment)
        return linker

    def answers(self, shard: Shard, stage: str = LAST) -> decide.Answers:
        answers = self._assignment().answers if self._assignment and stage == LAST else decide.decide
        return answers(shard, self.index, shard.output(stage), self.threshold(shard.has_papers, stage), self.decisions)

    def links(self, shard: Shard, stage: str = LAST, added: Mapping[str, str] | None = None) -> pl.DataFrame:
        """The answers by this stage's scores, with a row for each of the shard's mentions."""
        return decide.links_frame(shard, self.index, shard.output(stage), self.answers(shard, stage), added or {})

    def model_folder(self, stage: str, papers: bool) -> Path | None:
        return self.setup(papers).derive(STAGES[stage].model_folder)

    def model(self, stage: str, papers: bool) -> Any:
        return self.setup(papers).derive(_model, stage, self.device)

    def threshold(self, papers: bool, stage: str = LAST) -> float:
        if self.settings.threshold is not None:
            return self.settings.threshold
        stated = self.setup(papers).derive(_manifest, stage).get("threshold")
        return self.model(stage, papers).threshold if stated is None else stated

    def fingerprint(self, stage: str, papers: bool) -> str:
        """Of all that the stage's output depends on, besides the tables and the earlier stages."""
        return self.setup(papers).derive(_fingerprint, stage)


@dataclass(frozen=True)
class _Stages:
    linker: Linker
    load: Load | None

    def frame(self, shard: Shard, name: str) -> pl.DataFrame:
        if self.load and name not in shard.outputs:
            return self.load(name)
        return STAGES[name].to_frame(shard, shard.output(name))

    def output(self, shard: Shard, stage: str) -> Any:
        if self.load or stage in shard.frames:
            return STAGES[stage].from_frame(shard[stage])
        return self.linker.run(stage, shard)

    @property
    def has_rules(self) -> bool:
        return rules_of(self.linker.setup(papers=False)) is not None

    def allows(self, shard: Shard, candidates: Lists) -> Array:
        return shard.derive(Allowed, rules_of(self.linker.setup(shard.has_papers))).among(candidates)


def _prepare(setup: Setup) -> None:
    for stage in STAGES.values():
        stage.prepare(setup)


def _folder(setup: Setup, stage: str) -> Path | None:
    return None if stage in setup.models else setup.derive(STAGES[stage].model_folder)


def _manifest(setup: Setup, stage: str) -> dict[str, Any]:
    folder = _folder(setup, stage)
    return describe(folder) if folder else {}


def _model(setup: Setup, stage: str, device: str) -> Any:
    folder = _folder(setup, stage)
    return load_model(folder, device) if folder else setup.models.get(stage)


def _guard(setup: Setup, stage: str) -> AbstractContextManager[Any]:
    folder = _folder(setup, stage)
    return _ONE_AT_A_TIME if folder and not kind_of(folder).thread_safe else nullcontext()


def _fingerprint(setup: Setup, stage: str) -> str:
    return fingerprint(stage, setup.derive(_manifest, stage).get("digest"), *STAGES[stage].depends_on(setup))
