"""Entities as people are shown them."""

from functools import cache
from typing import Any

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array

_LONGEST = 600  # characters of a description or a value
_BRIEF = 4  # attributes


def shortened(text: str, longest: int = _LONGEST) -> str:
    return text if len(text) <= longest else text[: longest - 1].rstrip() + "…"


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt()


def _without_markdown(source: str) -> str:
    def words(token: Any) -> str:
        is_text = token.type in ("text", "code_inline")
        return token.content if is_text else " " * token.type.endswith("break")

    blocks = (block.children or [] for block in _markdown().parse(source[: 4 * _LONGEST]))
    return " ".join(" ".join("".join(map(words, block)) for block in blocks).split())


def described(index: Index, entities: Array) -> list[dict[str, Any]]:
    """Each one's id, name, aliases, types, description and filled attributes."""
    found = index.take(entities, ["id", "name", "aliases", "types", "description", "attributes"]).to_dicts()
    for entity in found:
        description, types = entity["description"] or "", entity["types"] or []
        if {"method", "dataset"} & set(types):  # Papers with Code describes them in Markdown
            description = _without_markdown(description)
        values = zip(index.attributes, entity["attributes"] or [], strict=False)
        entity["attributes"] = {name: shortened(value) for name, value in values if value}
        entity |= {"description": shortened(description), "types": types, "aliases": entity["aliases"] or []}
    return found


def summary(entity: dict[str, Any]) -> str:
    """One line that tells an entity from its namesakes."""
    values = [f"{name}: {shortened(value, 60)}" for name, value in entity["attributes"].items()][:_BRIEF]
    about = shortened(entity["description"], 160) or ", ".join(entity["types"][:2])
    return " · ".join(filter(None, [about, *values]))
