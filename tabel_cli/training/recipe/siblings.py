"""Names that are almost the same, and belong to different entities: real ones, and made-up ones."""

import re
import string
from random import Random
from typing import NamedTuple

import numpy as np
import polars as pl

from tabel_cli.kb.names import frames
from tabel_cli.text.names import name_keys, read_names
from tabel_cli.training.recipe.variants import MEASURES

_LARGEST = 40  # of a family
_NEXT = ["2", "3", "II", "III", "IV", "Two", "Jr.", "Sr.", "Jr", "Junior", "2.0", "B", "C", "Part II", "Part 2"]
_EDITIONS = ["Pro", "Plus", "Max", "Mini", "Lite", "Ultra", "Extra", "Zero", "Light"]
_PREFIXES = ["Un", "Non", "Anti", "Sub", "Pre", "De", "Iso", "Pseudo"]
_OPPOSITES = ["Non-{}", "Non {}", "Anti-{}", "Not {}", "{}+", "{}++", "{}#"]


class Families(NamedTuple):
    """Groups of real names, by their positions."""

    extended: list[list[int]]  # a name, and last one with a word more
    swapped: list[list[int]]  # names that differ in one word
    alike: list[list[int]]  # names that are a few letters apart


def _groups(keys: pl.DataFrame) -> list[list[int]]:
    groups = keys.unique(["key", "name"], keep="first").group_by("key").agg(pl.col("index").sort())
    return groups.filter(pl.col("index").list.len().is_between(2, _LARGEST)).sort("key")["index"].to_list()


def _alike(names: pl.DataFrame) -> list[list[int]]:
    """By the name without up to three letters in a row, which leaves most of it. Plurals are no other names."""
    name = pl.col("name")
    short = names.filter(name.str.len_chars() <= 16, ~name.str.contains(r"\d|s$"))
    cuts = [name.str.replace(rf"^(.{{{at}}}).{{{size}}}", "$1") for at in range(9) for size in (1, 2, 3)]
    keys = pl.concat(short.with_columns(key=key) for key in (name, *cuts))
    return _groups(keys.filter(pl.col("key").str.len_chars() >= 0.7 * name.str.len_chars(), name.str.len_chars() > 3))


def families(names: pl.Series) -> Families:
    bare = names.str.to_lowercase().str.replace(r"\s+\(.*\)$|, .*", "").to_frame("name").with_row_index()
    tokens = frames(read_names(bare["name"].to_list()), np.arange(len(bare)), np.ones(len(bare), bool))
    tokens = tokens.select(index="form", key="frame", name=pl.col("frame") + pl.col("meaning")).filter(
        pl.col("key") != 0
    )
    whole = pl.DataFrame({"key": name_keys(read_names(bare["name"].to_list()))}).with_row_index("shorter")
    pairs = tokens.join(whole.unique("key", keep="first"), on="key").sort("shorter", "index")
    pairs = pairs.filter(pl.int_range(pl.len()).over("shorter") < 3)
    return Families(list(map(list, pairs.select("shorter", "index").rows())), _groups(tokens), _alike(bare))


def look_alikes(words: list[str]) -> dict[str, list[str]]:
    """For each of some common words, the others that are a few letters away."""
    found: dict[str, list[str]] = {}
    for group in _alike(pl.DataFrame({"name": words}).with_row_index()):
        for at in group:
            found.setdefault(words[at], []).extend(words[other] for other in group if other != at)
    return found


def with_quantity(name: str, random: Random) -> str:
    amount = random.choice([0.25, 0.5, 1, 1.5, 2, 2.5, 5, 10, 12.5, 20, 25, 50, 100, 250, 330, 500, 750])
    return f"{name} {amount:g}{random.choice(['', ' '])}{random.choice(MEASURES)[0]}"


def _other_number(found: re.Match[str], random: Random) -> str:
    number = found[0]
    ways = [f"{float(number) * factor:g}" for factor in (10, 0.1, 2, 0.5)] + [f"{float(number) + 1:g}", number[::-1]]
    return random.choice([way for way in ways if float(way) != float(number)])


def sibling(name: str, other: str, random: Random) -> str:
    """The name of another entity, made from this one. `other` is a name of the same list."""
    for unit, _, larger, _ in MEASURES:
        if name.endswith(unit) and name.removesuffix(unit).strip()[-1:].isdecimal() and random.random() < 0.2:
            return name.removesuffix(unit) + larger
    if re.search(r"[0-9]", name) and random.random() < 0.8:
        return re.sub(r"[0-9]+(\.[0-9]+)?(?!.*[0-9])", lambda found: _other_number(found, random), name)
    for ending in _NEXT:
        if name.endswith(f" {ending}"):
            return name.removesuffix(ending) + {"Jr.": "Sr.", "Jr": "Sr", "Junior": "Senior", "Sr.": "Jr."}.get(
                ending, "V"
            )
    code = "".join(random.choices(string.ascii_uppercase, k=random.choice([1, 2])))
    ways = [f"{name} {random.choice(_NEXT)}"] * 3 + [f"{name} {random.choice([*_EDITIONS, *[code] * 6])}"] * 2
    ways += [random.choice(_OPPOSITES).format(name)] * 2 + [random.choice(_PREFIXES) + name[0].lower() + name[1:]]
    partners = random.choice([random.sample(string.ascii_uppercase, 2), [other.split()[0], ""]])
    ways.append(f"{random.choice(['&', ' & ', ' and ']).join(partners).strip()} {name}")
    but = f"{random.choice(['excluding', 'without', 'ex', 'except', 'excl.'])} {name}"
    return random.choice([*ways, random.choice([f"{other} {but}", f"{other} ({but})", f"{other}, {but}"])])


def with_look_alike(name: str, alike: dict[str, list[str]], random: Random) -> str:
    words = name.split()
    if places := [at for at, word in enumerate(words) if word.lower() in alike]:
        at = random.choice(places)
        other = random.choice(alike[words[at].lower()])
        words[at] = other.title() if words[at][0].isupper() else other
    return " ".join(words)


def with_other_word(name: str, other: str, random: Random) -> str:
    """One of its words, most often the first, gives way to the other name's."""
    words, others = name.split(), other.split()
    at = random.choice([0, 0, random.randrange(len(words))])
    return " ".join([*words[:at], others[min(at, len(others) - 1)], *words[at + 1 :]])


def relative(name: str, other: str) -> str:
    """With the other's first word."""
    return " ".join([other.split()[0], *name.split()[1:]])
