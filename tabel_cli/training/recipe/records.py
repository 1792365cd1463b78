"""The attributes of made-up lists, and how a table words them."""

import re
from random import Random
from typing import Any

from tabel_cli.training.recipe.variants import shortened, typo

_REGIONS = ["North", "South", "East", "West", "Central", "Coast", "Highlands", "Islands", "Lakes", "Valley"]


def attributes_of(entity: dict[str, Any], words: list[str], spread: float, random: Random) -> dict[str, str]:
    """Its real ones, which its description lists, and some invented ones. `spread` is the list's extent in degrees."""
    real = dict(re.findall(r"(?<=\. )([a-z ]+): (.+?)\.(?= [a-z ]+: |$)", entity["description"] or ""))
    return real | {
        "zip": f"{random.randrange(100_000):05}",
        "since": f"{random.randint(1900, 2020)}-{random.randint(1, 12):02}-{random.randint(1, 28):02}",
        "price": f"{random.lognormvariate(4, 1.2):.2f}",
        "region": random.choice(_REGIONS),
        "street": f"{random.choice(words)} {random.choice(['Street', 'Road', 'Place', 'Avenue'])}",
        "house": str(int(random.expovariate(0.02)) + 1),
        "town": words[int(len(words) * random.random() ** 3)],
        "place": f"{10 + spread * random.random():.5f}, {20 + spread * random.random():.5f}",
    }


def as_written(key: str, value: str, style: int, slips: float, random: Random) -> str:
    """A table has one `style` throughout, and a share of `slips`."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        value = [value, value[:4], "/".join(reversed(value.split("-")))][style % 3]
    elif key == "price":
        value = f"{float(value) * random.lognormvariate(0, [0, 0.08, 0.3][style % 3]):.2f}"
    elif key == "place":
        return ", ".join(f"{float(part) + random.gauss(0, 3e-4):.{3 + style % 3}f}" for part in value.split(","))
    elif key == "region":
        value = [value, value[0] + value[2].upper(), f"R{_REGIONS.index(value)}"][style % 3]
    elif style % 2:
        value = value.split(",")[0]
    if random.random() >= slips or not value.strip():
        return value
    digits = [at for at, character in enumerate(value) if character.isdecimal()]
    if digits:
        at = random.choice(digits)
        return value[:at] + str(random.randrange(10)) + value[at + 1 :]
    return random.choice([typo, typo, shortened])(value, random)
