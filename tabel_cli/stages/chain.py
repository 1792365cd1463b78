"""The stages after `ingest`, in order: what each depends on, and how each is called."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.fingerprints import fingerprint
from tabel_cli.kb.index import Index
from tabel_cli.models.saved import describe, load_model, shipped, stages_of
from tabel_cli.papers.shard import PaperShard
from tabel_cli.retrieval import backend_names, default_backend
from tabel_cli.runner.settings import Settings
from tabel_cli.runner.workspace import STAGES
from tabel_cli.stages.classify_cells import classify_cells, classify_paper_cells
from tabel_cli.stages.disambiguate import disambiguate
from tabel_cli.stages.link_rows_cols import link_rows_cols
from tabel_cli.stages.match_sources import match_sources, no_sources
from tabel_cli.stages.retrieve import retrieve
from tabel_cli.tables.shard import SCHEMAS, Shard

CHAIN = STAGES[1:]
NO_KB = "no KB is known yet; run `tabel index KB_FILES`, or give --kb"
_FOR_PAPERS = {"builtin": False, "builtin-papers": True} | dict.fromkeys(
    ("s2abel-ctc", "s2abel-asm", "s2abel-dr", "s2abel-ed"), True
)


def up_to(stage: str) -> tuple[str, ...]:
    return STAGES[1 : STAGES.index(stage) + 1]


@dataclass
class Chain:
    settings: Settings
    kb: Index | None
    device: str = "auto"
    decisions: pl.DataFrame = field(default_factory=pl.DataFrame)  # with each entity's `number`
    models: dict[str, Any] = field(default_factory=dict)  # loaded ones, which go before the settings' folders

    @property
    def index(self) -> Index:
        if self.kb is None:
            raise TabelError(NO_KB)
        return self.kb

    def backend(self, papers: bool) -> str:
        usual = default_backend(papers)
        # A model that does nothing but retrieve is meant to be used. RoCEL searches the whole KB only when asked to.
        folder = self.settings.models.get("retrieve")
        if "retrieve" in self.models or (folder and stages_of(folder) == ("retrieve",)):
            usual = "sources+dense" if papers else f"{usual}+dense"
        return self.settings.backend or usual

    def model_folder(self, stage: str, papers: bool) -> Path | None:
        if stage in CHAIN[:2] and not papers:
            return None
        folder = self.settings.models.get(stage)
        if folder and _FOR_PAPERS.get(kind := describe(folder)["kind"], papers) != papers:
            raise TabelError(
                f"{folder} is a {kind} model, for tables {'without' if papers else 'with'} a paper, and these are not; "
                f"run `tabel {stage} --model builtin`"
            )
        if stage == "retrieve":
            return folder if "dense" in backend_names(self.backend(papers)) else None
        return folder or shipped(papers)

    def model(self, stage: str, papers: bool) -> Any:
        if stage in self.models:
            return self.models[stage]
        folder = self.model_folder(stage, papers)
        return folder and load_model(folder, self.device)

    def recipe(self, stage: str, papers: bool) -> str:
        """A fingerprint of all that the stage's output depends on, besides the earlier stages."""
        folder = self.model_folder(stage, papers)
        parts: list[Any] = [stage, folder and describe(folder)["digest"]]
        if stage == "classify-cells":
            parts.append((self.kb and (self.kb.digest if papers else self.kb.attributes)) or None)
        elif stage == "retrieve":
            parts += [self.index.digest, self.settings.k, backend_names(self.backend(papers))]
        elif stage == "link-rows-cols":
            parts += [self.settings.threshold, self.decisions.rows()]
        return fingerprint(*parts)

    def compute(self, stage: str, shard: Shard) -> pl.DataFrame:
        papers, settings = shard.has_papers, self.settings
        if stage != "classify-cells" and shard.mentions.is_empty():
            return pl.DataFrame(schema=SCHEMAS[stage])
        model = self.model(stage, papers)
        match stage:
            case "classify-cells" if papers:
                frame = classify_paper_cells(shard, self.kb, model)
            case "classify-cells":
                frame = classify_cells(shard, self.kb.attributes if self.kb else [])
            case "match-sources":
                frame = match_sources(shard, self.kb, model) if papers else no_sources(shard)
            case "retrieve":
                frame = retrieve(shard, self.index, self.backend(papers), settings.k, model)
            case "disambiguate":
                frame = disambiguate(shard, self.index, model)
            case _:
                frame = link_rows_cols(shard, self.index, model, settings.threshold, self.decisions)
        return frame.select(SCHEMAS[stage].names()).cast(SCHEMAS[stage])

    def lazy(self, frames: dict[str, pl.DataFrame]) -> Shard:
        """A shard in memory, whose stages run when their frames are first asked for."""
        kind = PaperShard if len(frames["papers"]) else Shard
        shard: Shard = kind(dict(frames), lambda stage: self.compute(stage, shard))
        return shard
