"""Made-up linking tasks, which teach the built-in model about KBs that are nothing like Wikipedia.

Each task is a short list of entities of one type, and a table that names some of them as people do: by real aliases,
and with typos, initials, shortenings and extra words. Other rows name siblings that the list lacks.
"""

import re
from collections import Counter
from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

import polars as pl

from tabel_cli.training.recipe import scripts, siblings, variants
from tabel_cli.training.recipe.records import as_written, attributes_of

Entity = dict[str, Any]
HEADERS = [
    "name",
    "Name",
    "title",
    "item",
    "customer",
    "entry",
    "vendor",
    "place",
    "product",
    "person",
    "label",
    "org",
]
_OPTIONAL = {"aliases": 0.35, "description": 0.2, "types": 0.12, "popularity": 0.1}  # the share of lists with each
_POOL = 40_000


class Task(NamedTuple):
    kb: pl.DataFrame
    table: pl.DataFrame  # its first column has the mentions
    answers: list[list[str] | None]  # by row: the right ids, or None where there is no label


class Pool(NamedTuple):
    entities: pl.DataFrame
    families: siblings.Families
    aliased: list[int]  # the entities whose aliases may be mentions


def pools(kb: pl.DataFrame) -> list[Pool]:
    """Entities by type and by fame, in the order of their names. The column `held_out` allows their aliases."""
    least, name = min(1500, len(kb) // 10), pl.col("name")
    typed = kb.with_columns(type=pl.col("types").list.first()).drop_nulls("type").sort("type")
    groups = [group for _, group in typed.group_by("type", maintain_order=True)]
    groups += [kb.filter(name.str.contains(r"^\D{3,20} \d+\w?$")), kb.filter(name.str.contains(r"^\d{4}"))]
    famous = [kb.filter(pl.col("popularity") >= popularity) for popularity in (3, 10, 30)]
    groups += [*famous, *(group.filter(~name.str.contains(" ")) for group in famous)]
    found = []
    for at, group in enumerate(group.sort("name", "id") for group in groups):
        if len(group) > least:
            group = group.sample(min(_POOL * 2, len(group)), seed=0).sort("name", "id")
            aliased = (group["held_out"] & (group["aliases"].list.len() > 0)).arg_true().to_list()
            found += [Pool(group, siblings.families(group["name"]), aliased)] * (3 if at >= len(groups) - 8 else 1)
    return found


def bare(name: str) -> str:
    return re.sub(r"\s+\(.*\)$|, .*", "", name).strip() or name


def _drawn(pool: Pool, size: int, by_alias: float, random: Random) -> list[Entity]:
    """Some entities alone, some with their neighbours in the alphabet, and some with their siblings."""
    places: set[int] = set()
    related, run = random.choice([0, 0.2, 0.5, 0.8]), random.choice([1, 1, 1, 2, 3, 8])
    for _ in range(size):
        if len(places) >= size:
            break
        if any(pool.families) and random.random() < related:
            family = random.choice(random.choice(list(filter(None, pool.families))))
            places.update(random.sample(family, min(len(family), random.choice([2, 2, 3, 6]))))
        else:
            start = (
                random.choice(pool.aliased)
                if pool.aliased and random.random() < 2 * by_alias
                else random.randrange(1 << 30)
            )
            places.update((start + step) % len(pool.entities) for step in range(run))
    return pool.entities[sorted(places)].to_dicts()


def _with_made_up(entities: list[Entity], random: Random) -> None:
    """Give the names legal forms, sizes or numbers, and add siblings that differ in such a way."""
    kind, share = random.choice(["", "", "", "", "firm", "size", "series", "series"]), random.choice([0.1, 0.3, 0.7])
    for entity in list(entities) if kind else []:
        plain = entity["short"]
        if kind == "firm":
            entity["short"] = variants.other_legal_form(plain, random) if random.random() < 0.3 + share else plain
        elif kind == "size" or random.random() < 0.2:
            entity["short"] = (
                siblings.with_quantity(plain, random) if kind == "size" else siblings.sibling(plain, plain, random)
            )
        entity["name"], entity["aliases"] = entity["short"], []
        if kind != "firm" and random.random() < share:
            name = siblings.sibling(entity["short"], random.choice(entities)["short"], random)
            entities.append(entity | {"name": name, "short": name})


def _with_namesakes(entities: list[Entity], share: float, relatives: float, random: Random) -> None:
    """A namesake has another's attributes. A relative has another first name, and much the same attributes."""
    count = len(entities)
    for entity in random.sample(entities, round(count * share)):
        name = variants.folded(entity["name"], random) if random.random() < 0.5 else entity["name"]
        short = entity["short"] if name == entity["name"] else name
        for _ in range(random.choice([1, 1, 1, 2, 6]) if share > 0.1 else 1):
            values = {key: random.choice(entities)["values"].get(key, "") for key in entity["values"]}
            entities.append(random.choice(entities) | {"name": name, "short": short, "values": values, "aliases": []})
    for entity in random.sample(entities, round(count * relatives)):
        other = random.choice(entities)
        if " " in entity["short"] and (name := siblings.relative(entity["short"], other["short"])) != entity["short"]:
            values = (
                entity["values"] | {"since": other["values"]["since"]} if random.random() < 0.5 else entity["values"]
            )
            entities.append(entity | {"name": name, "short": name, "values": values, "aliases": []})
    for entity in random.sample(entities, len(entities) // random.choice([3, 10, 50])):
        entity["another"] = random.choice(entities)["short"]


def _mention(
    entity: Entity, names: set[str], by_alias: float, changes: list[variants.Change], noise: float, random: Random
) -> str:
    mention = entity["short"] if random.random() < 0.7 else entity["name"]
    aliases = [alias.strip() for alias in entity["aliases"] or [] if alias.strip() and alias.lower() not in names]
    if aliases and entity["held_out"] and random.random() < by_alias:
        mention, noise = random.choice(aliases).title(), noise / 4
    for chance in (noise, noise / 3):
        changed = random.choice(changes)(mention, random).strip() if random.random() < chance else mention
        # A change that leaves the very name of another entity has not kept this one's.
        mention = (
            changed
            if changed and (changed.lower() not in names or changed.lower() == entity["short"].lower())
            else mention
        )
    return mention


def task(pool: Pool, words: list[str], random: Random) -> Task:
    size = random.choice([3, 4, 6, 10, 14, 20, 30, 50, 150, 400, 1000, 3000])
    by_alias = random.choice([0, 0, 0.05, 0.3, 0.9])
    entities, is_bare, spread = (
        _drawn(pool, size, by_alias, random),
        random.random() < 0.75,
        random.choice([0.2, 5, 60]),
    )
    for entity in entities:
        entity["values"] = attributes_of(entity, words, spread, random)
        entity["short"] = bare(entity["name"])
        entity["name"] = entity["short"] if is_bare else entity["name"]
    _with_made_up(entities, random)
    keys = Counter(key for one in entities for key in one["values"])
    usual = [key for key, count in keys.items() if count > 0.4 * len(entities)]
    attributes = random.sample(usual, min(random.choice([0, 0, 0, 0, 0, 1, 1, 2, 2, 3, 4, 7]), len(usual)))
    is_register = len(attributes) > 4  # whose many columns were typed carelessly, and settle even a wrong name
    namesakes = random.choice([0, 0, 0.03, 0.3 if attributes or size < 20 else 0.02])
    _with_namesakes(entities, namesakes, random.choice([0, 0, 0.1, 0.3]) * bool(attributes and not is_register), random)
    random.shuffle(entities)
    prefix = random.choice(["E", "SKU-", "id", "Q"])
    for number, entity in enumerate(entities, 1):
        entity["id"] = f"{prefix}{number}"
    cut = max(round(len(entities) * random.choice([1, 1, 0.95, 0.85, 0.8, 0.7, 0.7, 0.5, 0.3, 0.12])), 2)
    listed, names = entities[:cut], {entity["short"].lower() for entity in entities[:cut]}
    shown = [key for key in attributes if random.random() < 0.85]
    # A stranger with a listed name is rare, and only its attributes could give it away.
    strangers = [
        one for one in entities[cut:] if one["short"].lower() not in names or (shown and random.random() < 0.6)
    ]

    count, known = random.choice([1, 2, 3, 5, 8, 12, 30, 80, 150, 300]), listed + strangers
    once = random.random() < 0.6
    chosen = (
        random.sample(known, min(count, len(known))) if once else random.choices(known, k=min(count, 4 * len(known)))
    )
    changes = [*random.sample(variants.CHANGES, random.choice([1, 2, 4, len(variants.CHANGES)])), variants.renumbered]
    changes += [variants.typo] * 3 * is_register
    noise, wrong, blank = (
        random.choice(shares) for shares in ([0.05, 0.2, 0.5, 0.8, 1], [0, 0, 0, 0.03, 0.1], [0, 0, 0.3])
    )
    style, by_id, slips = (
        random.randrange(6),
        random.random() < 0.03,
        0.2 if is_register else random.choice([0, 0, 0.1]),
    )
    shown += [key for key in usual if key not in attributes and random.random() < 0.08]
    rows = []
    for entity in chosen:
        mention = _mention(entity, names, by_alias, changes, noise, random)
        if is_register and random.random() < 0.12:
            mention = siblings.relative(variants.inverted(mention, random), random.choice(entities)["short"])
        values = (
            (key, (random.choice(entities) if random.random() < wrong else entity)["values"].get(key)) for key in shown
        )
        cells = [
            as_written(key, value, style, slips, random) if value and random.random() >= blank else ""
            for key, value in values
        ]
        rows.append([entity["id"] if by_id else mention, *cells])
    headers = [key if style < 3 and key not in HEADERS else f"field {at}" for at, key in enumerate(shown)]
    ids = {entity["id"] for entity in listed}
    table = pl.DataFrame(rows, [random.choice(HEADERS), *headers], orient="row")
    answers: list[list[str] | None] = [[one["id"]] * (one["id"] in ids) for one in chosen]
    return Task(*_disguised(_kb(listed, attributes, random), table, random), answers)


def _kb(listed: list[Entity], attributes: list[str], random: Random) -> pl.DataFrame:
    optional, gaps = [name for name, share in _OPTIONAL.items() if random.random() < share], random.choice([0, 0, 0.3])
    for one in listed:
        aliases = [alias for alias in one["aliases"] or [] if random.random() < 0.7]
        one["aliases"] = aliases + [one.get("another")] * ("another" in one)
    rows = [
        {column: one[column] for column in ("id", "name", *optional)}
        | {key: one["values"].get(key) if random.random() >= gaps else None for key in attributes}
        for one in listed
    ]
    return pl.DataFrame(rows, infer_schema_length=None)


def _disguised(kb: pl.DataFrame, table: pl.DataFrame, random: Random) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Some tasks are in another language, and a few in two scripts."""
    chance = random.random()
    if chance > 0.16 or table[0, 0] in kb["id"]:
        return kb, table
    ours = theirs = random.choice(scripts.GUISES)
    if chance < 0.05:
        ours, theirs = random.sample([str, scripts.cyrillic, scripts.arabic], 2)
    kb = kb.drop("aliases", "description", strict=False).with_columns(name=pl.Series(map(ours, kb["name"])))
    return kb, table.with_columns(pl.Series(table.columns[0], map(theirs, table[:, 0])))


def proper_words(kb: pl.DataFrame) -> list[str]:
    return kb["name"].str.extract(r"^([A-Z][a-z]{3,11})\b").drop_nulls().unique().sort().shuffle(0).head(3000).to_list()


def tasks(groups: list[Pool], words: list[str], count: int, seed: int = 0) -> Iterator[Task]:
    random = Random(seed)
    return (task(random.choice(groups), words, random) for _ in range(count))
