"""Made-up linking tasks, which teach the built-in model about KBs that are nothing like Wikipedia.

Each task is a short list of entities of one type, and a table that names some of them as people do: with typos, other
letter case, initials, shortenings and extra words. Other rows name neighbours that the list lacks.
"""

import re
import string
import unicodedata
from collections import Counter
from random import Random

import polars as pl

MINOR = {"of", "the", "and", "for", "in", "de"}
EXTRAS = ["Inc", "Inc.", "Ltd", "LLC", "GmbH", "Co", "(new)", "(old)", "The", "Dr", "Mr.", "*", "Group", "Corp."]
HEADERS = ["name", "Name", "title", "item", "customer", "entry", "vendor", "place", "product", "person", "label", "org"]


def typo(name, random):
    places = [at for at in range(1, len(name)) if name[at].isalpha() and name[at - 1].isalpha()]
    if len(name) < 4 or not places:
        return name
    at, letter = random.choice(places), random.choice(string.ascii_lowercase)
    edits = ["", letter, name[at] + random.choice([letter, name[at]])]
    swapped = name[: at - 1] + name[at] + name[at - 1] + name[at + 1 :]
    return swapped if random.random() < 0.25 else name[:at] + random.choice(edits) + name[at + 1 :]


def folded(name, random=None):
    return "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))


def recased(name, random):
    return random.choice([str.lower, str.upper, str.title])(name)


def inverted(name, random):
    *first, last = name.split()
    return f"{last}{random.choice([',', ',', ''])} {' '.join(first)}" if 1 <= len(first) <= 2 else name


def initialled(name, random):
    *first, last = name.split()
    if not 1 <= len(first) <= 2 or not name.replace(" ", "").isalpha():
        return name
    initials = " ".join(word[0] + "." for word in first)
    return random.choice([f"{initials} {last}", f"{initials} {last}", f"{last}, {initials}"])


def acronym(name, random):
    words = [word for word in name.split() if word.lower() not in MINOR]
    return "".join(word[0] for word in words).upper() if len(words) >= 3 and "".join(words).isalpha() else name


def shortened(name, random):
    words = name.split()
    if len(words) >= 4 and words[-1].isalpha() and random.random() < 0.5:
        words.pop()
    for at in range(len(words) - 1, 0, -1):
        if len(words[at]) > 5 and words[at].isalpha():
            word = words[at]
            words[at] = random.choice(
                [word[:4], word[:3] + ".", word[:5], word[0] + re.sub("[aeiou]", "", word[1:])[:3]]
            )
            if random.random() < 0.7:
                break
    return " ".join(words)


def dropped(name, random):
    words = name.split()
    at = random.choice([len(words) - 1, random.randrange(len(words))])
    return " ".join(words[:at] + words[at + 1 :]) if len(words) >= 3 and words[at].isalpha() else name


def extended(name, random):
    extra = random.choice(EXTRAS)
    return f"{extra} {name}" if extra in ("The", "Dr", "Mr.") else f"{name} {extra}"


def repunctuated(name, random):
    if re.search(r"[-.,'&]", name):
        return re.sub(r"[-.,']", random.choice(["", " "]), name).replace("&", "and")
    return name.replace(" ", random.choice(["", "-"]), 1)


CHANGES = [
    typo,
    typo,
    folded,
    recased,
    recased,
    inverted,
    initialled,
    acronym,
    shortened,
    dropped,
    extended,
    repunctuated,
]


def pools(kb):
    """Entities by type, in the order of their names, so that a run of them holds near misses."""
    typed = kb.filter(pl.col("types").list.len() > 0).with_columns(type=pl.col("types").list.first())
    groups = [
        group for _, group in typed.sort("type", "name").group_by("type", maintain_order=True) if len(group) > 1500
    ]
    groups += [kb.filter(pl.col("name").str.contains(r"^\D{3,20} \d+\w?$")).sort("name")] * 4  # Route 50, Route 101
    return groups + [kb.filter(pl.col("popularity") >= least).sort("name") for least in (3, 10, 30, 100)]


def _facts(entity, random):
    facts = dict(re.findall(r"(?<=\. )([a-z ]+): (.+?)\.(?= [a-z ]+: |$)", entity["description"] or ""))
    return facts | {
        "zip": f"{random.randrange(100_000):05}",
        "since": f"{random.randint(1900, 2020)}-{random.randint(1, 12):02}-{random.randint(1, 28):02}",
        "price": f"{random.lognormvariate(4, 1.2):.2f}",
        "region": random.choice(["North", "South", "East", "West", "Central", "Coast"]),
    }


def _as_written(key, value, style, random):
    if re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        return [value, value[:4], "/".join(reversed(value.split("-")))][style % 3]
    if key == "price":
        return f"{float(value) * random.lognormvariate(0, [0, 0.08, 0.3][style % 3]):.2f}"
    return value.split(",")[0] if style % 2 else value


def task(pool, random):
    """A KB frame, a table frame whose first column has the mentions, and each row's id or None."""
    size = random.choice([3, 4, 6, 10, 20, 50, 150, 400, 1000, 3000, 6000])
    run = random.choice([1, 1, 2, 3, 8, 30])
    places = {
        (start + step) % len(pool)
        for start in random.choices(range(len(pool)), k=size // run + 2)
        for step in range(run)
    }
    entities = pool[sorted(places)].to_dicts()
    bare = random.random() < 0.8
    for entity in entities:
        entity["facts"] = _facts(entity, random)
        entity["short"] = re.sub(r"\s+\(.*\)$|, .*", "", entity["name"]).strip() or entity["name"]
        entity["name"] = entity["short"] if bare else entity["name"]
    keys = [
        key
        for key, count in Counter(key for one in entities for key in one["facts"]).items()
        if count > 0.4 * len(entities)
    ]
    attributes = random.sample(keys, min(random.choice([0, 0, 1, 1, 2, 3, 4]), len(keys)))
    for entity in random.sample(
        entities, round(len(entities) * random.choice([0, 0, 0.03, 0.3 if attributes or size < 20 else 0.02]))
    ):
        name = folded(entity["name"]) if random.random() < 0.5 else entity["name"]
        entities.append(
            random.choice(entities) | {"name": name, "short": entity["short"] if name == entity["name"] else name}
        )
        entities[-1]["facts"] = _facts(entities[-1], random)
    for entity in random.sample(entities, len(entities) // random.choice([3, 10, 50])):
        entity["aliases"] = [*(entity["aliases"] or []), random.choice(entities)["short"]]  # another's name
    random.shuffle(entities)
    prefix = random.choice(["E", "SKU-", "id", "Q"])
    for number, entity in enumerate(entities):
        entity["id"] = f"{prefix}{number + 1}"
    cut = max(round(len(entities) * random.choice([1, 0.95, 0.85, 0.7, 0.5])), 2)
    listed, names = entities[:cut], {entity["short"] for entity in entities[:cut]}
    # A stranger with a listed name is rare, and only its attributes could give it away.
    strangers = [one for one in entities[cut:] if one["short"] not in names or (attributes and random.random() < 0.5)]
    optional = [
        column
        for column, share in (("aliases", 0.4), ("description", 0.25), ("types", 0.15), ("popularity", 0.1))
        if random.random() < share
    ]
    gaps = random.choice([0, 0, 0.3])
    kb = pl.DataFrame(
        [
            {column: one[column] for column in ("id", "name", *optional)}
            | {key: one["facts"].get(key) if random.random() >= gaps else None for key in attributes}
            for one in listed
        ],
        infer_schema_length=None,
    )

    count = random.choice([1, 2, 3, 5, 10, 30, 80, 150, 300])
    known = listed + strangers
    chosen = (
        random.sample(known, min(count, len(known)))
        if random.random() < 0.5
        else random.choices(known, k=min(count, 4 * len(known)))
    )
    changes = random.sample(CHANGES, random.choice([2, 4, len(CHANGES)]))
    noise, wrong, blank = (
        random.choice([0.1, 0.4, 0.7, 1]),
        random.choice([0, 0, 0.03, 0.1]),
        random.choice([0, 0, 0.3]),
    )
    shown = [key for key in attributes if random.random() < 0.8] + [
        key for key in keys if key not in attributes and random.random() < 0.15
    ]
    style, by_id, by_alias = (
        random.randrange(6),
        random.random() < 0.04,
        random.choice([0, 0.1, 0.3] if "aliases" in optional else [0, 0, 0.05]),
    )
    rows = []
    for entity in chosen:
        mention = entity["short"] if random.random() < 0.7 else entity["name"]
        if entity["aliases"] and entity["aliases"][0] not in names and random.random() < by_alias:
            mention = entity["aliases"][0].strip() or mention
        for chance in (noise, noise / 3):
            mention = (
                (random.choice(changes)(mention, random).strip() or mention) if random.random() < chance else mention
            )
        facts = {
            key: (random.choice(entities) if random.random() < wrong else entity)["facts"].get(key, "") for key in shown
        }
        cells = [
            _as_written(key, value, style, random) if value and random.random() >= blank else ""
            for key, value in facts.items()
        ]
        rows.append([entity["id"] if by_id else mention, *cells])
    headers = [
        random.choice(HEADERS),
        *(key if style < 3 and key not in HEADERS else f"field {at}" for at, key in enumerate(shown)),
    ]
    ids = {entity["id"] for entity in listed}
    return kb, pl.DataFrame(rows, headers, orient="row"), [one["id"] if one["id"] in ids else None for one in chosen]


def tasks(kb, count, seed=0):
    random, groups = Random(seed), pools(kb)
    return (task(random.choice(groups), random) for _ in range(count))
