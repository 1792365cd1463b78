"""Take the table of units from Pint, which is too slow to load on every run."""

import pint

# Text is read in lower case, so each unit gets only the prefixes that cannot then be confused.
_PREFIXES = {
    "meter": "nano micro milli centi kilo",
    "gram": "micro milli kilo",
    "liter": "micro milli centi deci",
    "byte": "kilo mega giga tera",
    "watt": "kilo mega giga",
    "watt_hour": "kilo mega giga",
    "hertz": "kilo mega giga",
    "volt": "milli kilo",
    "ampere": "milli",
    "ampere_hour": "milli",
    "second": "milli",
    "pascal": "kilo mega",
    "calorie": "kilo",
    "joule": "kilo",
    "mole": "milli",
}
_PLAIN = (
    "inch foot yard mile ounce pound tonne gallon quart pint hectare acre minute hour day week month year horsepower "
    "bar psi ohm lumen knot mph kph km/h m/s m**2 km**2 cm**2 ft**2 mi**2 m**3 cm**3"
)
_ALSO = {"lbs": "lb", "hrs": "hr", "mins": "min", "mcg": "ug", "sqft": "ft**2", "sqmi": "mi**2", "sqkm": "km**2"}


def unit_table() -> dict[str, tuple[str, float]]:
    """For each spelling, what it measures and its size in SI units."""
    registry: pint.UnitRegistry = pint.UnitRegistry()
    spellings = {name: name for name in _PLAIN.split()} | _ALSO
    prefixed = [(prefix, unit) for unit, prefixes in _PREFIXES.items() for prefix in ("", *prefixes.split())]
    for prefix, unit in [*prefixed, *(("", name) for name in _PLAIN.split() if name.isalpha())]:
        known = registry._units[registry.get_name(unit)]
        words = [prefix + word for word in (known.name, *known.aliases) if len(word) > 2 or not prefix]
        plurals = [word + "es" * word.endswith("ch") for word in words] + [f"{word}s" for word in words if word[3:]]
        for spelling in (registry.get_symbol(prefix + unit), *words, *plurals):
            spellings.setdefault(spelling.casefold(), prefix + unit)
    table = {}
    for spelling, name in sorted(spellings.items()):
        size = registry.Quantity(1, name).to_base_units()
        if not set("_ ") & set(spelling):
            table[spelling.replace("**", "")] = (str(size.units), float(f"{size.magnitude:.10g}"))
    return table
