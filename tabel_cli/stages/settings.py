"""The settings that shape a result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tabel_cli.errors import TabelError
from tabel_cli.models.saved import describe
from tabel_cli.retrieval import backend_names
from tabel_cli.stages.kinds import kind_of

BUILTIN = "builtin"
_DECIDING_MODEL = "link-rows-cols"


@dataclass(frozen=True)
class Choices:
    """The settings that a user gave. None and () leave one as it is."""

    k: int | None = None
    backend: str | None = None
    models: Sequence[str | Path] = ()
    threshold: float | None = None
    stage: str | None = None  # the one stage that `models` are meant for
    rules: Mapping[str, Any] = field(default_factory=dict)  # by their names in `Settings`


@dataclass(frozen=True)
class Settings:
    k: int = 50
    backend: str | None = None  # None: the default for the kind of table
    models: dict[str, Path] = field(default_factory=dict)  # by stage; the others use the built-in model
    threshold: float | None = None  # None: the model's own
    must_match: tuple[str, ...] = ()  # each is COLUMN or COLUMN=KB_COLUMN
    column_types: tuple[str, ...] = ()  # each is COLUMN=TYPE
    one_to_one: bool = False
    split: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.k, int) or not 1 <= self.k <= 1000:
            raise TabelError("--k must be from 1 to 1000")
        if self.threshold is not None and not (isinstance(self.threshold, int | float) and 0 <= self.threshold <= 1):
            raise TabelError("--threshold must be from 0 to 1")
        for rule in self.column_types:
            if not all(map(str.strip, rule.rpartition("="))):
                raise TabelError(f'--column-type takes COLUMN=TYPE, not "{rule}"')
        if self.split is not None and not (isinstance(self.split, str) and self.split):
            raise TabelError('--split takes the text between the parts, such as ";"')

    def changed(self, choices: Choices) -> "Settings":
        models, backend = self._models(choices), self.backend
        if choices.backend is not None:
            backend = None if choices.backend == "default" else "+".join(backend_names(choices.backend))
        threshold = choices.threshold
        if threshold is None and models.get(_DECIDING_MODEL) == self.models.get(_DECIDING_MODEL):
            threshold = self.threshold  # it holds only for the model's scores that it was chosen for
        k = self.k if choices.k is None else choices.k
        return replace(self, k=k, backend=backend, models=models, threshold=threshold, **choices.rules)

    def _models(self, choices: Choices) -> dict[str, Path]:
        models = dict(self.models)
        for model in choices.models:
            if str(model) == BUILTIN:
                models = {stage: folder for stage, folder in models.items() if choices.stage not in (None, stage)}
                continue
            served = kind_of(Path(model)).stages
            if choices.stage and choices.stage not in served:
                kind = describe(Path(model))["kind"]
                raise TabelError(
                    f"{model} is a {kind} model, which serves {' or '.join(served)} and not {choices.stage}"
                )
            models |= dict.fromkeys([choices.stage] if choices.stage else served, Path(model).resolve())
        return models

    def unusual(self) -> list[str]:
        """Those that are not the defaults, as options."""
        usual = Settings()
        names = (name for name in ("k", "backend", "threshold") if getattr(self, name) != getattr(usual, name))
        models = (f"--model {folder} ({stage})" for stage, folder in self.models.items())
        rules = [f"--must-match {rule}" for rule in self.must_match] + ["--one-to-one"] * self.one_to_one
        rules += [f"--column-type {rule}" for rule in self.column_types] + [f"--split {self.split!r}"] * bool(
            self.split
        )
        return [*(f"--{name} {getattr(self, name)}" for name in names), *rules, *models]
