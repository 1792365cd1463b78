"""What a saved model was trained on, and whether this tabel and an index can still give it that.

A new feature needs no new version. Renaming one does, with its entry in `RENAMED`. If a feature's values change, give
it a new name, or raise `OLDEST_VERSION` too, which refuses the models that users have trained.
"""

from pathlib import Path
from typing import Any

from tabel_cli.errors import TabelError
from tabel_cli.kb.index import Index

FEATURE_VERSION = 2
OLDEST_VERSION = 1

_OF_CELLS = {
    "rest_words": "omitted_words",
    "rest_rarity": "omitted_rarity",
    "rest_number": "omitted_number",
    "mention_in_facts": "mention_in_description",
    "number_in_facts": "number_in_description",
    "name_likeness": "name_similarity",
    "fact_likeness": "description_similarity",
    "rest_in_cell": "omitted_in_cell",
    "cell_in_facts": "cell_in_description",
    "rest_in_row": "omitted_in_row",
    "row_in_facts": "row_in_description",
    "row_likeness": "row_similarity",
    "rest_in_header": "omitted_in_header",
    "header_in_facts": "header_in_description",
    "header_likeness": "header_similarity",
    "header_name_likeness": "header_name_similarity",
    "rest_in_title": "omitted_in_title",
    "rest_unexplained": "omitted_unexplained",
    "title_in_facts": "title_in_description",
    "title_likeness": "title_similarity",
    "title_name_likeness": "title_name_similarity",
    "fact_words": "description_words",
    "claim_margin": "behind_other_mentions",
    "claim_lead": "ahead_of_other_mentions",
    "claimed_by_others": "chosen_by_others",
    "shared_claims": "shared_choices",
}
_OF_SETS = {
    "rest_shared": "omitted_shared",
    "rest_least_shared": "omitted_least_shared",
    "rest_in_facts": "omitted_in_description",
    "facts_in_names": "description_in_names",
    "name_in_facts": "name_in_description",
    "facts_shared": "description_shared",
    "best_fact": "best_word",
    "fact_likeness": "description_similarity",
    "name_likeness": "name_similarity",
}
# From version 1 to version 2.
RENAMED = (
    _OF_CELLS
    | {f"{old}_behind": f"{new}_behind" for old, new in _OF_CELLS.items()}
    | {
        f"{scope}_set_{old}": f"{scope}_set_{new}"
        for scope in ("column", "row", "table")
        for old, new in _OF_SETS.items()
    }
)


def provenance(embedding: str) -> dict[str, Any]:
    """For a model's manifest."""
    return {"feature_version": FEATURE_VERSION, "embedding": embedding}


def renames(folder: Path, manifest: dict[str, Any]) -> dict[str, str]:
    """Today's names for those of the model's features that have changed theirs."""
    version = manifest["feature_version"]
    if not OLDEST_VERSION <= version <= FEATURE_VERSION:
        advice = "upgrade tabel" if version > FEATURE_VERSION else "train it again"
        raise TabelError(f"{folder} uses features of version {version}, and this tabel has {FEATURE_VERSION}; {advice}")
    return RENAMED if version == 1 else {}


def check_embedding(embedding: str, index: Index | None) -> None:
    if index is not None and index.embedding_digest != embedding:
        raise TabelError(
            f"{index.folder.parent} was built with embedding {index.embedding_digest}, but the model was trained with"
            f" {embedding}; delete the index and build it again, or train the model again, whichever is older"
        )
