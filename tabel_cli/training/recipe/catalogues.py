"""Made-up product catalogues. Two sellers word one product differently, and its siblings much alike."""

import string
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

import polars as pl

from tabel_cli.training.recipe.lists import Task

Product = dict[str, Any]
COLOURS = ["Black", "White", "Silver", "Red", "Blue", "Pink", "Green", "Gray"]
EDITIONS = ["Pro", "Standard", "Deluxe", "Premium", "Upgrade", "Home", "Plus", "Lite", "Academic", "Mini", "XL"]
UNITS = ["GB", " GB", "'", " inch", "W", " ml", "mm", " pack", "V", " kg"]


def _letters(random: Random, *sizes: int) -> str:
    return "".join(random.choices(string.ascii_uppercase, k=random.choice(sizes)))


def _products(count: int, words: list[str], brands: list[str], random: Random) -> list[Product]:
    brands = random.sample(brands, max(count // random.choice([8, 25]), 2))
    kinds = [
        (random.sample(words, random.randint(1, 3)), random.sample(words, 14), random.choice(UNITS))
        for _ in range(count // 15 + 2)
    ]
    coded = random.choice([0, 0.7, 1, 1])
    products: list[Product] = []
    while len(products) < count:
        brand, (kind, traits, unit) = random.choice(brands), random.choice(kinds)
        has_code = random.random() < coded
        line = random.sample(words, random.choice([0, 1] if has_code else [1, 2, 3]))
        prefix, number, suffix = (
            _letters(random, 0, 1, 2, 3, 4),
            random.choice([9, 99, 999, 9999]),
            _letters(random, 0, 0, 1, 2),
        )
        product: Product = {
            "brand": brand,
            "kind": kind,
            "traits": traits,
            "line": line,
            "unit": unit,
            "price": random.lognormvariate(4.5, 1),
        }
        product |= {
            "own": random.sample(traits, 4),
            "size": random.randint(1, 64),
            "colour": random.choice(COLOURS),
            "edition": "",
        }
        code: list[Any] = [prefix, random.randint(number // 2, 2 * number), suffix]
        for _ in range(random.choice([1, 1, 1, 2, 3, 5])):
            products.append(product | {"code": [code[0], str(code[1]), code[2]] if has_code else []})
            change = random.choice(["colour", "size", "edition", "own"] if has_code else ["size", "edition"])
            if change == "colour":
                colour = random.choice([one for one in COLOURS if one != product["colour"]])
                product, code = product | {"colour": colour}, [code[0], code[1], suffix + colour[:2].upper()]
            else:
                fresh = {
                    "size": product["size"] + random.randint(1, 9),
                    "edition": random.choice(EDITIONS),
                    "own": random.sample(traits, 4),
                }
                product = product | {change: fresh[change], "price": product["price"] * random.lognormvariate(0.2, 0.4)}
                code = [code[0], code[1] + random.choice([1, 2, 5, 10, 100]), code[2]]
    distinct = {(one["brand"], *one["line"], *one["code"], one["size"], one["edition"]): one for one in products}
    return list(distinct.values())


def _seller(words: list[str], random: Random) -> Callable[[Product], Product]:
    """A function that lists a product in one seller's manner."""
    keeps, extras, shows_code = random.choice([0.4, 0.7, 0.95]), random.choice([0, 1, 3]), random.choice([0.7, 0.9, 1])
    dashes, code_first, sku, spread = (
        random.choice([0, 0.6]),
        random.random() < 0.5,
        random.choice([0, 0.3]),
        random.choice([0.05, 0.3]),
    )
    case, noise = random.choice([str.title, str.title, str.lower, str.upper]), random.sample(words, 30)

    def listing(product: Product) -> Product:
        def some(chosen: list[str], share: float = keeps) -> list[str]:
            return [word if random.random() > 0.04 else word[:4] for word in chosen if random.random() < share]

        dash = random.choice("- ") if random.random() < dashes else ""
        code = dash.join(filter(None, product["code"][:2])) + "".join(some(product["code"][2:], 0.9))
        code = code if random.random() < shows_code else ""
        sure = 0.98 if not product["code"] else 0.6
        body = some(product["line"], sure) + some([f"{product['size']}{product['unit']}", product["edition"]], sure)
        body += (
            some(product["own"], keeps / 2)
            + some(product["kind"])
            + some([product["colour"]], 0.5 * bool(product["code"]))
        )
        body += random.sample(noise + product["traits"], random.randint(0, extras))
        brand = some([product["brand"]], 0.9)
        parts = (
            [*brand, code, *body]
            if code_first or random.random() < 0.1
            else [*brand, *body, *(["-", code] * bool(code))]
        )
        name = (
            " ".join(filter(None, [*parts, str(random.randrange(10**7)) * (random.random() < sku)])) or product["brand"]
        )
        told = [
            product["brand"],
            *product["own"],
            *product["kind"],
            product["colour"],
            *random.sample(words, random.choice([2, 30])),
        ]
        price = f"{product['price'] * random.lognormvariate(0, spread):.2f}" if random.random() < 0.7 else None
        description = " ".join([name] * (random.random() < 0.5) + some(told)) if random.random() < 0.75 else None
        return {"name": case(name), "description": description, "brand": product["brand"], "price": price}

    return listing


def tasks(kb: pl.DataFrame, count: int, seed: int = 0) -> Iterator[Task]:
    """Words come from the KB's descriptions, and brands from its one-word names."""
    random = Random(seed)
    found = (
        kb["description"].head(100_000).str.extract_all(r"\b[a-z]{4,11}\b").explode(empty_as_null=False).drop_nulls()
    )
    words = found.value_counts().sort("count", "description", descending=True)["description"][100:6000].to_list()
    brands = kb.filter(pl.col("name").str.contains(r"^[A-Za-z]{3,10}$"))["name"].to_list()
    for _ in range(count):
        products = _products(random.choice([15, 60, 200, 500, 1000]), words, brands, random)
        random.shuffle(products)
        listed = round(len(products) * random.choice([1, 1, 0.95, 0.8, 0.6, 0.4]))
        ours, theirs = _seller(words, random), _seller(words, random)
        columns = [[name for name in ("description", "brand", "price") if random.random() < 0.6] for _ in range(2)]
        schema = dict.fromkeys(("name", "description", "brand", "price"), pl.String)
        entities = pl.DataFrame(list(map(ours, products[:listed])), schema).select(
            "name", *columns[0], id="p" + pl.int_range(pl.len()).cast(str)
        )
        rows = round(len(products) * random.choice([0.1, 0.5, 1])) + 1
        numbers = range(len(products))
        chosen = (
            random.sample(numbers, min(rows, len(numbers)))
            if random.random() < 0.65
            else random.choices(numbers, k=rows)
        )
        table = pl.DataFrame([theirs(products[at]) for at in chosen], schema).select("name", *columns[1])
        yield Task(entities, table, [[f"p{at}"] * (at < listed) for at in chosen])
