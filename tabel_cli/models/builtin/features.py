"""The names of the built-in model's features, by the kind of evidence that each is.

Training, prediction and `explain` all go by these lists. A saved model names the features that it uses.
"""

from collections import namedtuple
from typing import Any


def _names(text: str) -> list[str]:
    return text.split()


# Of a mention and one candidate. `form` is the candidate's name or alias that is closest to the mention, and `rest`
# is the part of its name that the mention lacks.
PAIR = {
    "name": _names("""
        same_spelling same_but_case same_letters is_acronym is_unqualified is_alias is_id
        mention_covered form_covered mention_exact form_exact subsequence trigram_dice trigram_share
        rarest_extra_in_mention rarest_extra_in_form extra_in_mention extra_in_form matched_rarity
        number_matched number_extra_in_mention number_extra_in_form number_clash code_length code_whole code_clash
        first_matched last_matched form_first_matched form_last_matched in_order typos initials shortenings
        name_covered mention_in_name rest_words rest_rarity rest_number mention_in_facts number_in_facts
        name_likeness fact_likeness
        mention_words mention_length mention_rarity mention_digits mention_capitals mention_unknown
    """),
    "row": _names("""
        rest_in_cell cell_in_facts rest_in_row row_in_name row_in_facts row_best_cell row_whole_cells row_share
        row_year_matched row_year_missed row_likeness row_words cell_extra_words
    """),
    "column": _names("rest_in_header header_in_facts header_likeness header_name_likeness has_header"),
    "title": _names("""
        rest_in_title rest_unexplained title_in_name title_in_facts title_share title_year_matched title_year_missed
        title_likeness title_name_likeness is_page has_title
    """),
    "prior": _names("popularity aliases fact_words has_types is_qualified kb_size kb_described kb_aliased"),
}
# Features that are also given as their distance from the best candidate's.
CONTESTED = _names("""
    mention_covered form_covered trigram_dice matched_rarity code_length name_likeness mention_in_facts
    row_in_facts row_likeness title_in_facts title_likeness popularity
""")
_GROUP = {name: group for group, names in PAIR.items() for name in names}
_GROUP |= {f"{name}_behind": _GROUP[name] for name in CONTESTED}
_GROUP |= dict.fromkeys(_names("namesakes exact_namesakes full_matches namesake_popularity_behind"), "rivals")
CELL_FEATURES = list(_GROUP)

# Of a candidate and the likely entities of the other mentions in a set: its column, its row or its table.
SET = _names("""
    size confidence same_pattern rest_shared rest_least_shared pattern_missed rest_in_facts facts_in_names
    name_in_facts facts_shared best_fact type_shared typed fact_likeness name_likeness tightness popularity_gap
    name_fit same_entity
""")
for _scope, _group in (("column", "column"), ("row", "row"), ("table", "title")):
    _GROUP |= {f"{_scope}_set_{name}": _group for name in SET}
CLAIMS = _names(
    "repeats repeat_agreement claim_margin claim_lead claimed_by_others shared_claims distinct_choices kb_chosen"
)
ATTRIBUTES = _names("attributes_compared attribute_support attribute_conflict worst_attribute attribute_behind")
RIVALS = ["best_rival", "clear_choices"]
PROFILE = ["profile", "profile_behind", "profile_of_column"]
_GROUP |= dict.fromkeys(CLAIMS, "column") | dict.fromkeys(ATTRIBUTES, "row") | dict.fromkeys(RIVALS, "rivals")
_GROUP |= dict.fromkeys(PROFILE, "column")
TABLE_FEATURES = list(_GROUP)
GROUPS = _GROUP

# Column numbers by name, which kernels take as constants.
F: Any = namedtuple("F", CELL_FEATURES)(*range(len(CELL_FEATURES)))  # type: ignore[misc]
S: Any = namedtuple("S", SET)(*range(len(SET)))  # type: ignore[misc]
