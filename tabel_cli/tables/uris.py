"""One id as people write it: bare, as in `Q90`, or after a prefix, as in `http://www.wikidata.org/entity/Q90`."""

from urllib.parse import unquote

import polars as pl

WIKIDATA, WIKIPEDIA = "wikidata.org", "en.wikipedia.org/wiki/"  # as `site` gives them
# The title after a wiki's prefix may hold slashes.
_PREFIX = r"^(?:https?://[^/]+/(?:resource|page|wiki)/|https?://.*[/#]|(?:wd|dbr|dbpedia):)"


def _unbracketed(ids: pl.Expr) -> pl.Expr:
    return ids.str.replace(r"^<(https?://.*)>$", "$1").str.replace(r"^(https?://.*[^/])/$", "$1")


def has_prefix(ids: pl.Expr) -> pl.Expr:
    return ids.str.contains(r"^(?:<?https?://|(?:wd|dbr|dbpedia):)")


def prefix(ids: pl.Expr) -> pl.Expr:
    """Null for a bare id."""
    return _unbracketed(ids).str.extract(_PREFIX, 0)


def bare(ids: pl.Expr) -> pl.Expr:
    return _unbracketed(ids).str.replace(_PREFIX, "")


def site(ids: pl.Expr) -> pl.Expr:
    """Equal for the prefixes under which a bare id means the same thing. Null for a bare id."""
    plain = prefix(ids).str.replace(r"^https?://(www\.)?", "").str.replace(r"^(dbr|dbpedia):$", "dbpedia.org/")
    wikipedia = plain.str.replace(r"^dbpedia\.org/.*", WIKIPEDIA)
    wikipedia = wikipedia.str.replace(r"^(\w+)\.dbpedia\.org/.*", "$1.wikipedia.org/wiki/")
    return wikipedia.str.replace(r"^(wd:|wikidata\.org/.*)$", WIKIDATA)


def decoded(tails: pl.Series) -> pl.Series:
    """Without percent escapes."""
    escaped = tails.filter(tails.str.contains("%", literal=True)).unique()
    return tails.replace(escaped, pl.Series([unquote(tail) for tail in escaped], dtype=pl.String))
