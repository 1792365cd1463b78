"""Short tables in which a cell that differs from a listed name is as likely to be a sibling as a variant.

Nothing about the list then tells the two apart, so the model has to go by the difference itself.
"""

import re
from collections.abc import Iterator
from random import Random

import polars as pl

from tabel_cli.training.recipe import scripts, siblings, variants
from tabel_cli.training.recipe.lists import HEADERS, Entity, Pool, Task, bare
from tabel_cli.training.recipe.records import as_written, attributes_of

_TABLES = 6  # for each list
_COMMON_WORDS = 60_000
_TRADES = (
    "Systems Services Solutions Holdings Trading Engineering Capital Management Media Group Foods Logistics Supplies"
)
_SIBLINGS = ["extended"] * 3 + [
    "shortened",
    "swapped",
    "alike",
    "alike",
    "made up",
    "made up",
    "word",
    "word",
    "look-alike",
]


def common_words(kb: pl.DataFrame) -> list[str]:
    texts = kb.select(pl.concat_str("name", "description", separator=" ", ignore_nulls=True).str.to_lowercase())[::4, 0]
    words = texts.str.extract_all(r"\b[a-z]{4,16}\b").explode(empty_as_null=False).drop_nulls().alias("word")
    return words.value_counts().sort("count", "word", descending=True)["word"].head(_COMMON_WORDS).to_list()


class _Maker:
    def __init__(self, pool: Pool, words: list[str], alike: dict[str, list[str]], random: Random) -> None:
        self.pool, self.words, self.alike, self.random = pool, words, alike, random
        self.style = random.choice(["", "", "", "", "", "", "firm", "size", "address"])

    def entity(self, position: int | None = None) -> Entity:
        random, entities = self.random, self.pool.entities
        if position is None and self.pool.aliased and random.random() < 0.3:
            position = random.choice(self.pool.aliased)
        entity = entities.row(random.randrange(len(entities)) if position is None else position, named=True)
        return entity | {"name": bare(entity["name"]), "values": attributes_of(entity, self.words, 5, random)}

    def styled(self) -> Entity:
        random, entity, word = self.random, self.entity(), self.random.choice(self.words)
        if self.style == "firm":
            name = " ".join([word, *random.sample(_TRADES.split(), random.choice([0, 1, 2]))])
            name = variants.other_legal_form(name, random) if random.random() < 0.7 else name
        elif self.style == "address":
            name = f"{random.randint(1, 999)} {entity['name']} {random.choice(['Street', 'Road', 'Avenue'])}"
        else:
            name = siblings.with_quantity(entity["name"], random) if self.style else entity["name"]
        return entity | {"name": name, "aliases": []} if self.style else entity

    def pair(self, kind: str) -> tuple[Entity, str]:
        """An entity for the list, and the name of its sibling."""
        random, families = self.random, self.pool.families
        groups = {"shortened": families.extended} | families._asdict()
        if groups.get(kind) and self.style in ("", "address"):
            group = random.choice(groups[kind])
            ours, theirs = (
                group if kind == "extended" else group[::-1] if kind == "shortened" else random.sample(group, 2)
            )
            start, end = (f"{random.randint(1, 999)} ", " Street") if self.style else ("", "")
            entity = self.entity(ours)
            return entity | {"name": start + entity["name"] + end}, start + self.entity(theirs)["name"] + end
        entity, other = self.styled(), self.styled()["name"]
        if kind == "word" and " " in entity["name"]:
            return entity, siblings.with_other_word(entity["name"], other, random)
        if kind == "look-alike":
            return entity, siblings.with_look_alike(entity["name"], self.alike, random)
        return entity, siblings.sibling(entity["name"], other, random)

    def variant(self, entity: Entity, changes: list[variants.Change]) -> str:
        name, random = entity["name"], self.random
        words = set(name.lower().split())
        aliases = [one for one in entity["aliases"] or [] if len(words & set(one.lower().split())) > len(words) / 2]
        if aliases and entity["held_out"] and random.random() < 0.5:
            return random.choice(aliases).title()
        fitting = {"firm": [variants.other_legal_form] * 2, "size": [variants.renumbered] * 3}.get(self.style, [])
        tries = (random.choice([*changes, *fitting, variants.renumbered])(name, random).strip() for _ in range(4))
        return next((one for one in tries if one and one != name), name)


def _with_other_kind(kb: pl.DataFrame, ours: list[Entity], others: _Maker, random: Random) -> pl.DataFrame:
    """The list also has entities of another kind, some under the same names. The column tells which is meant."""
    theirs = [others.entity() for _ in range(random.choice([1, 3, len(ours)]))]
    names = [random.choice(ours if random.random() < 0.6 else theirs)["name"] for _ in theirs]
    ids = [f"o{at}" for at in range(len(theirs))]
    kinds = [re.sub(r"\B([A-Z])", r" \1", "".join((one["types"] or [])[:1])).lower() for one in ours + theirs]
    column, told = random.choice(
        [("description", kinds), ("types", kinds), ("description", [one["description"] for one in ours + theirs])]
    )
    both = pl.concat([kb, pl.DataFrame({"id": ids, "name": names})], how="diagonal")
    return both.with_columns(pl.Series(column, told, pl.String)).sample(fraction=1, shuffle=True, seed=0)


def _aliases(entity: Entity, other: Entity, random: Random) -> list[str]:
    """Its real ones, or a nickname that has nothing of its name."""
    real = [alias.strip().title() for alias in (entity["aliases"] or [])[:3] if alias.strip()]
    return real or [other["name"]] * (random.random() < 0.6)


def _tasks(maker: _Maker, others: _Maker, random: Random) -> list[Task]:
    kinds = random.choice([_SIBLINGS, random.sample(_SIBLINGS, 1), random.sample(_SIBLINGS, 2)])
    pairs = [maker.pair(random.choice(kinds)) for _ in range(random.choice([4, 8, 12, 30]))]
    entities = [entity for entity, _ in pairs] + [maker.styled() for _ in range(random.choice([2, 6, 10, 40, 300]))]
    entities += [maker.entity() | {"name": name, "aliases": []} for _, name in pairs if random.random() < 0.2]
    listed: dict[str, Entity] = {
        entity["name"].lower(): entity | {"id": f"e{at}"} for at, entity in enumerate(entities)
    }
    keys = random.sample(["zip", "since", "street", "town", "region"], random.choice([0] * 7 + [1, 2, 2, 3]))
    guise = random.choice([*scripts.GUISES, scripts.han, scripts.han]) if random.random() < 0.15 else str
    rows = [[one["id"], guise(one["name"]), *map(one["values"].get, keys)] for one in listed.values()]
    kb, found = pl.DataFrame(rows, ["id", "name", *keys], orient="row"), []
    aliases: dict[str, list[str]] = {}
    if guise is str and len(listed) < 100 and random.random() < 0.2:
        aliases = {one["id"]: _aliases(one, others.entity(), random) for one in listed.values()}
        kb = kb.with_columns(aliases=pl.Series(list(aliases.values()), dtype=pl.List(pl.String)))
    if guise is str and not maker.style and random.random() < 0.3:
        kb = _with_other_kind(kb, list(listed.values()), others, random)
    for _ in range(_TABLES):
        changes = random.sample(variants.CHANGES, random.choice([1, 2, len(variants.CHANGES)]))
        changes = [variants.repunctuated, variants.extended] if guise is scripts.han else changes
        shares = [
            random.choice(one) for one in ([1, 3, 6], [0, 1, 3, 6], [0, 1, 3, 6], [0, 0, 1], [0, 1, 2] if keys else [0])
        ]
        cells: dict[str, tuple[Entity, str | None]] = {}
        for kind in random.choices(
            ["same", "variant", "sibling", "stranger", "kin"], shares, k=random.choice([1, 4, 8, 12, 20])
        ):
            entity, other = random.choice(list(listed.values())), maker.styled()
            name, right = maker.variant(entity, changes) if kind == "variant" else entity["name"], entity["id"]
            if aliases.get(entity["id"]) and kind == "same" and random.random() < 0.6:
                name = random.choice(aliases[entity["id"]])
            if kind in ("sibling", "stranger"):
                entity, name, right = other, random.choice(pairs)[1] if kind == "sibling" else other["name"], None
            if kind == "kin" and " " in name and random.random() < 0.6:  # a twin
                name, right = siblings.relative(name, other["name"]), None
            if name.lower() in listed:
                entity = listed[name.lower()]
                right = entity["id"]
            if kind == "kin" and right and len(keys) > 1:  # a namesake
                entity, right = other, None
            cells[name] = entity, right
        style = random.randrange(6)
        rows = [
            [guise(name), *(as_written(key, entity["values"][key], style, 0, random) for key in keys)]
            for name, (entity, _) in cells.items()
        ]
        table = pl.DataFrame(rows, [random.choice(HEADERS), *keys], orient="row")
        found.append(Task(kb, table, [[right] if right else [] for _, right in cells.values()]))
    return found


def _chain_tasks(maker: _Maker, random: Random) -> list[Task]:
    """Many branches share a name, and only the row tells them apart. The list lacks some of them."""
    keys = ["zip", *random.sample(["street", "town", "since"], random.choice([0, 0, 1, 2]))]
    names = [maker.styled()["name"] for _ in range(random.choice([1, 1, 2, 4]))] * random.choice([15, 60, 300, 1000])
    names += [maker.styled()["name"] for _ in range(random.choice([0, 0, 10, 100]))]
    rows = [[f"e{at}", name, *map(maker.entity()["values"].get, keys)] for at, name in enumerate(names[-1500:])]
    random.shuffle(rows)
    cut, found = round(len(rows) * random.choice([1, 0.95, 0.8])), []
    kb = pl.DataFrame(rows[:cut], ["id", "name", *keys], orient="row")
    for _ in range(_TABLES // 2):
        chosen = random.sample(range(len(rows)), min(random.choice([1, 3, 10, 40]), len(rows)))
        headers = random.choice([keys, [f"field {at}" for at in range(len(keys))]])
        table = pl.DataFrame([rows[at][1:] for at in chosen], [random.choice(HEADERS), *headers], orient="row")
        found.append(Task(kb, table, [rows[at][:1] * (at < cut) for at in chosen]))
    return found


def tasks(groups: list[Pool], words: list[str], common: list[str], count: int, seed: int = 0) -> Iterator[list[Task]]:
    """Each list has several tables."""
    random, alike = Random(seed), siblings.look_alikes(common)
    for _ in range(count):
        maker, others = (_Maker(random.choice(groups), words, alike, random) for _ in range(2))
        yield _chain_tasks(maker, random) if random.random() < 0.06 else _tasks(maker, others, random)
