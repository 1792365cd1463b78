"""The threshold sweep as a picture."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from tabel_cli.errors import TabelError
from tabel_cli.files import atomic

_LINES = {"overall_accuracy": "overall accuracy", "inkb_hit_at_1": "inKB hit@1", "outkb_f1": "outKB F1"}


def plot_sweep(metrics: dict[str, Any], out: Path) -> None:
    if "sweep" not in metrics:
        raise TabelError("--plot draws the threshold sweep of papers, and these tables have no paper")
    figure = Figure(figsize=(6, 3.6), dpi=120, layout="constrained")
    axes = figure.subplots()
    for key, label in _LINES.items():
        axes.plot(list(map(float, metrics["sweep"])), [row[key] for row in metrics["sweep"].values()], label=label)
    axes.set(xlabel="threshold", ylabel="%", xlim=(0, 1), ylim=(0, 100))
    axes.grid(alpha=0.3)
    axes.legend()
    with atomic(out) as partial:
        figure.savefig(partial, format=out.suffix[1:].lower())
