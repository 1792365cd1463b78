"""The ways in which people write the same name differently."""

import re
import string
from collections.abc import Callable
from random import Random

from anyascii import anyascii

from tabel_cli.text.numbers import NUMERALS

Change = Callable[[str, Random], str]
_MINOR = {"of", "the", "and", "for", "in", "de", "on", "&"}
_TITLES = ["The", "The", "Dr", "Mr.", "Mrs", "Prof.", "City of", "Town of", "Republic of", "Kingdom of", "State of"]
_NOTES = ["(new)", "(old)", "*", "Group", "(HQ)", "[1]", "(closed)", "(1902-1977)", ", 1951-", "(UK)", ", USA"]
LEGAL_FORMS = [
    ["Inc", "Inc.", ", Inc.", "Incorporated"],
    ["Ltd", "Ltd.", "Limited"],
    ["Pty Ltd", "Pty. Limited"],
    ["LLC", "L.L.C.", ", LLC"],
    ["Corp", "Corp.", "Corporation"],
    ["Co", "Co.", "Company", "& Co."],
    ["GmbH", "G.m.b.H.", "GmbH & Co. KG"],
    ["plc", "PLC", "p.l.c."],
    ["S.A.", "SA"],
    ["B.V.", "BV"],
    ["AG"],
]
# A unit, other ways to write it, and a larger unit with their ratio.
MEASURES = [
    ("ml", ["mL", "millilitres"], "L", 1000),
    ("g", ["grams"], "kg", 1000),
    ("mg", ["milligram"], "g", 1000),
    ("mm", ["millimetres"], "cm", 10),
    ("m", ["metres", "meters"], "km", 1000),
    ("W", ["watt"], "kW", 1000),
    ("GB", ["gigabytes"], "TB", 1000),
    ("oz", ["ounces"], "lb", 16),
]
_SPELLINGS = ["ph f", "c k", "k c", "i y", "y i", "j y", "w v", "v w", "ou u", "u ou", "u oo", "sh sch", "z s", "kh h"]
_SPELLINGS += ["ch tch", "e ae", "o ou", "ll l", "s ss", "t th", "i ee", "q k", "x ks", "a e", "er re", "ts z"]


def typo(name: str, random: Random) -> str:
    places = [at for at in range(len(name)) if name[at].isalpha() and (name[at - 1].isalpha() or random.random() < 0.1)]
    if len(name) < 4 or not places:
        return name
    at, letter = max(random.choice(places), 1), random.choice(string.ascii_lowercase)
    edits = ["", letter, name[at] + random.choice([letter, name[at]])]
    swapped = name[: at - 1] + name[at] + name[at - 1] + name[at + 1 :]
    return (
        swapped
        if random.random() < 0.25 and name[at - 1].isalpha()
        else name[:at] + random.choice(edits) + name[at + 1 :]
    )


def folded(name: str, random: Random) -> str:
    umlauts = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue", "ø": "oe"})
    return anyascii(name.translate(umlauts) if random.random() < 0.6 else name)


def respelt(name: str, random: Random) -> str:
    """As another language would transcribe it."""
    fitting = [pair.split() for pair in _SPELLINGS if pair.split()[0] in name[1:]]
    old, new = random.choice(fitting) if fitting else ("", "")
    return name[:1] + name[1:].replace(old, new, 1)


def recased(name: str, random: Random) -> str:
    return random.choice([name.lower(), name.upper(), name.title()])


def inverted(name: str, random: Random) -> str:
    *first, last = name.split()
    return (
        f"{last}{random.choice([',', ',', ''])} {' '.join(first)}" if 1 <= len(first) <= 3 and last.isalpha() else name
    )


def initialled(name: str, random: Random) -> str:
    *first, last = name.split()
    if not 1 <= len(first) <= 2 or not name.replace(" ", "").isalpha():
        return name
    letters = [word[0] for word in first]
    initials = random.choice(
        [". ".join(letters) + ".", ". ".join(letters) + ".", "".join(letters), ".".join(letters) + "."]
    )
    if len(first) == 2 and random.random() < 0.25:
        initials = f"{first[0]} {letters[1]}."
    return random.choice([f"{initials} {last}", f"{initials} {last}", f"{last}, {initials}", f"{last} {initials}"])


def acronym(name: str, random: Random) -> str:
    """Of the whole name, or of all but its last word."""
    words = [word for word in name.split() if word.lower() not in _MINOR]
    kept = words[-1:] * (random.random() < 0.3)
    letters = "".join(word[0] for word in words[: len(words) - len(kept)]).upper()
    return " ".join([letters, *kept]) if len(words) >= 3 and "".join(words).isalpha() else name


def _cut(word: str, random: Random, dot: str) -> str:
    if len(word) < 5 or not word.isalpha():
        return word
    consonants = word[0] + re.sub("[aeiou]", "", word[1:])
    squeezed = [consonants[:3] + word[-1], consonants, consonants[:4], word[:3] + word[-1]]
    prefixes = [word[:size] for size in (3, 4, 4, 5, 6) if size < len(word) - 1]
    return random.choice(prefixes if random.random() < (0.9 if dot else 0.55) else squeezed) + dot


def shortened(name: str, random: Random) -> str:
    words, dot = name.split(), random.choice(["", "."])
    for at in range(len(words) - 1, 0, -1):
        words[at], before = _cut(words[at], random, dot), words[at]
        if words[at] != before and random.random() < 0.6:
            break
    return " ".join(words)


def abbreviated(name: str, random: Random) -> str:
    """Nearly every word, as in a reference or on a bank statement."""
    words, dot = [word for word in name.split() if word.lower() not in _MINOR], random.choice(["", "."])
    shares = [0.3, *[0.8] * len(words)]
    cut = (
        _cut(word, random, dot) if random.random() < share else word for word, share in zip(words, shares, strict=False)
    )
    return " ".join(cut) if len(words) >= 3 else name


def dropped(name: str, random: Random) -> str:
    words = name.split()
    at = random.choice([len(words) - 1, random.randrange(len(words))])
    return " ".join(words[:at] + words[at + 1 :]) if len(words) >= 3 and words[at].isalpha() else name


def extended(name: str, random: Random) -> str:
    return random.choice([f"{random.choice(_TITLES)} {name}", *[f"{name} {random.choice(_NOTES)}"] * 2])


def other_legal_form(name: str, random: Random) -> str:
    """The same form written otherwise, or none; or one for a name that has none."""
    for spellings in sorted(LEGAL_FORMS, key=lambda spellings: -len(spellings[0])):
        for one in sorted(spellings, key=len, reverse=True):
            if name.endswith(f" {one}"):
                return f"{name.removesuffix(one)}{random.choice([*spellings, '', ''])}".strip()
    return f"{name} {random.choice(random.choice(LEGAL_FORMS))}"


def repunctuated(name: str, random: Random) -> str:
    if re.search(r"[-.,'&]", name) and not re.search(r"\d[.,]\d", name):
        return re.sub(r"[-.,']", random.choice(["", " "]), name).replace("&", "and")
    at = random.randrange(len(name))
    if " " not in name and 3 < at < len(name) - 3 and name.isalpha():
        return f"{name[:at]} {name[at:]}"
    return re.sub(r"(?<!\d) | (?!\d)", random.choice(["", "-"]), name, count=1)


def renumbered(name: str, random: Random) -> str:
    """The same number or quantity, written otherwise."""
    for unit, spellings, larger, ratio in MEASURES:
        if found := re.search(rf"([\d.]*\d) ?{unit}\b", name):
            amount, space = float(found[1]), random.choice(["", " "])
            ways = [f"{amount / ratio:g}{space}{larger}", f"{amount:g}{space}{random.choice([unit, *spellings])}"]
            return name.replace(found[0], random.choice([*ways, f"{amount:.2f} {unit}", ways[1].replace(".", ",")]))
    words = name.split()
    for at, word in enumerate(words[1:], 1):
        value = int(word) if word.isdecimal() else NUMERALS.get(word.lower())
        if ways := [one.title() for one, number in NUMERALS.items() if number == value and one.isascii()]:
            words[at] = random.choice([*ways, str(value)])
    return " ".join(words)


CHANGES: list[Change] = [
    *(typo, typo, folded, respelt, recased, recased, inverted, initialled, acronym, shortened, abbreviated, dropped),
    *(extended, other_legal_form, repunctuated, renumbered),
]
