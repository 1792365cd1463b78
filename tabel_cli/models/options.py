"""The settings of a training run. None stands for the paper's own value."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from tabel_cli.errors import TabelError

_CHOICES = {
    "variant": ("none", "R-C", "R-S", "R-SC"),
    "column_encoder": ("set", "attention"),
    "row_encoder": ("attention", "set"),
    "layout": ("one-row", "one-column", "cross", "multi-row"),
    "entity_pooling": ("mean", "cls"),
    "table_format": ("text", "json", "markdown", "html"),
    "task": ("generate", "rerank"),
}


@dataclass(frozen=True)
class Training:
    encoder: str | None = None
    epochs: int | None = None
    batch_size: int | None = None
    rate: float | None = None
    max_tokens: int | None = None
    max_mentions: int | None = None
    negatives: int = 50
    seed: int = 42
    without: tuple[str, ...] = ()
    # RoCEL
    variant: str = "R-C"
    column_encoder: str = "set"
    row_encoder: str = "attention"
    layout: str = "one-row"
    rerank: int = 20
    cell_scores: bool = False
    entity_encoder: str | None = None
    entity_pooling: str = "mean"
    entity_tokens: int = 128
    entity_vectors: Path | None = None
    column_types: Path | None = None
    # The language-model baseline
    table_format: str = "text"
    task: str = "generate"

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise TabelError(
                    f'--{name.replace("_", "-")}: "{getattr(self, name)}" is unknown; choose from {", ".join(choices)}'
                )
        for name in ("epochs", "batch_size", "max_mentions", "negatives", "rerank", "rate"):
            if getattr(self, name) is not None and getattr(self, name) <= 0:
                raise TabelError(f"--{name.replace('_', '-')} must be above 0")
        if min(self.max_tokens or 8, self.entity_tokens) < 8:
            raise TabelError("--max-tokens and --entity-tokens must be at least 8")

    def or_else(self, **usual: Any) -> Any:
        """These settings, with each None replaced."""
        return replace(self, **{name: value for name, value in usual.items() if getattr(self, name) is None})

    def check_only(self, *used: str) -> None:
        for one in fields(self):
            if one.name not in used and getattr(self, one.name) != one.default:
                raise TabelError(f"--{one.name.replace('_', '-')} does not apply to this model")

    def check_without(self, choices: tuple[str, ...]) -> None:
        for name in set(self.without) - set(choices):
            raise TabelError(
                f'--without: "{name}" is unknown; choose from {", ".join(choices) or "nothing, for this model"}'
            )

    def to_json(self) -> dict[str, Any]:
        """With paths that hold from any working folder."""
        values = {one.name: getattr(self, one.name) for one in fields(self)}
        for name in ("encoder", "entity_encoder"):  # a model's name, or a folder
            if values[name] and Path(values[name]).is_dir():
                values[name] = Path(values[name])
        return {name: str(value.resolve()) if isinstance(value, Path) else value for name, value in values.items()}

    @staticmethod
    def from_json(saved: dict[str, Any]) -> Any:
        paths = {name: Path(saved[name]) for name in ("entity_vectors", "column_types") if saved.get(name)}
        values: dict[str, Any] = saved | paths | {"without": tuple(saved["without"])}
        return Training(**values)
