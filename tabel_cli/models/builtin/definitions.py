"""What is said about each feature. Training, prediction and `explain` all go by it."""

from collections import namedtuple
from collections.abc import Callable
from typing import Any, NamedTuple

from tabel_cli.kernels import Array


class Feature(NamedTuple):
    name: str
    group: str  # the kind of evidence: name, row, column, title, prior or rivals
    label: str  # for people
    definition: str


class Family(NamedTuple):
    """Features that are computed together. `compute` gives (pairs, features), in the order of `features`."""

    features: list[Feature]
    compute: Callable[..., Array]


def defined(group: str, **features: tuple[str, str]) -> list[Feature]:
    """From `name=(label, definition)`."""
    return [Feature(name, group, label, definition) for name, (label, definition) in features.items()]


def names_of(features: list[Feature]) -> list[str]:
    return [feature.name for feature in features]


def columns_of(features: list[Feature]) -> Any:
    """Each feature's column under its name, in a form that kernels take as constants."""
    return namedtuple("Columns", names_of(features))(*range(len(features)))
