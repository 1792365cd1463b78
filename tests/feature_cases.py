"""Each feature's right values on small inputs, worked out by hand. To test a new feature, add a `Case` to `CASES`.

Every word's rarity is 1, but for those in `RARITY`.
"""

from dataclasses import dataclass, field
from functools import cache
from math import log, log1p, sqrt

import numpy as np
from safetensors.numpy import load_file

from tabel_cli.kb.embedding import SHIPPED

RARITY = {"old": 0.5}
UNKNOWN = "zzqx"  # the one word that the KB lacks
KB = {
    "e-sox": {"name": "Boston Red Sox", "aliases": ["BoSox"], "description": "baseball 1901", "types": ["team"]},
    "e-city": {"name": "Boston", "description": "city"},
    "e-fallen": {"name": "Fallen"},
    "e-album": {"name": "Fallen (album)"},
    "e-camera": {"name": "Canon EOS 450D"},
    "e-cubs": {"name": "2009 Chicago Cubs season", "description": "baseball record", "types": ["season"]},
    "e-bears": {"name": "2010 Chicago Bears season", "description": "football record chicago", "types": ["season"]},
}  # the most popular first
SIZE = len(KB) + 1  # one more entity holds the cases' other words
# Profiles, each as the value of its first 16 axes and of its next 16.
PROFILES, EXPECTED_PROFILE = {"e-cubs": (10, 0), "e-bears": (6, 8)}, (2, 4)


@dataclass
class Case:
    """`candidates` has each mention's, best first, by its (row, col). `values` are those of the pair `at`."""

    rows: list[list[str]]
    candidates: dict[tuple[int, int], dict[str, float]]
    values: dict[str, float]
    at: int = 0
    headers: list[str] = field(default_factory=list)
    title: str = ""
    mention: str | None = None  # where the first is not its whole cell


def cell(text, *entities, row=(), header="", title="", mention=None, **values):
    """One mention, and the values of its first candidate."""
    scores = {entity: 0.5 / rank for rank, entity in enumerate(entities, 1)}
    return Case([[text, *row]], {(0, 0): scores}, values, 0, [header], title, mention)


@cache
def _vectors():
    tensors, pieces = load_file(SHIPPED / "pieces.safetensors"), (SHIPPED / "pieces.txt").read_text("utf-8")
    return dict(zip(pieces.split("\n"), tensors["vectors"] * tensors["scales"][:, None], strict=False))


def cosine(*texts):
    """Of two texts whose words are each one piece."""
    left, right = (sum(_vectors()[word].astype(float) for word in text.split()) for text in texts)
    return left @ right / np.linalg.norm(left) / np.linalg.norm(right)


SOX, CUBS, BEARS = "baseball 1901 team", "baseball record season", "football record chicago season"
CUBS_NAME = "2009 chicago cubs season"
# fmt: off
NAMES = [
    cell("Boston Red Sox", "e-sox", same_spelling=1, same_but_case=1, same_letters=1, is_acronym=0, is_alias=0, is_id=0,
         is_unqualified=0, subsequence=1, trigram_dice=1, in_order=1, matched_rarity=sqrt(3), mention_words=sqrt(3),
         mention_length=log1p(12), mention_capitals=0, name_similarity=1, omitted_words=0, typos=0, number_matched=0,
         description_similarity=cosine("boston red sox", SOX)),
    cell("BOSTON RED SOX", "e-sox", same_spelling=0, same_but_case=1, mention_capitals=1),
    cell("Bóstonred-Sox", "e-sox", same_but_case=0, same_letters=1, mention_covered=1, form_covered=1),
    cell("BRS", "e-sox", is_acronym=1, same_letters=0),
    cell("BoSox", "e-sox", is_alias=1, same_spelling=1, name_covered=0),
    cell("e-sox", "e-sox", is_id=1, mention_covered=1),
    cell("Fallen", "e-album", is_unqualified=1, is_qualified=1, form_covered=1, name_covered=1 / 2, mention_in_name=1),
    cell("Boston Sox", "e-sox", subsequence=18 / 21, trigram_dice=14 / 21, trigram_share=7 / 9, mention_exact=1,
         form_exact=2 / 3, extra_in_mention=0, extra_in_form=1),
    cell("Old Sox", "e-sox", mention_covered=1 / 1.5, form_covered=1 / 3, rarest_extra_in_mention=0.5,
         rarest_extra_in_form=1, extra_in_mention=1, extra_in_form=sqrt(2), first_matched=0, last_matched=1,
         form_first_matched=0, mention_rarity=sqrt(1.5), omitted_words=sqrt(2), omitted_rarity=sqrt(2)),
    cell("Sox Bostn R", "e-sox", in_order=0, typos=1, initials=1, shortenings=0, first_matched=1, last_matched=0.6,
         form_first_matched=0.9, form_last_matched=1, mention_covered=2.5 / 3, mention_exact=1 / 3),
    cell("Bos Red Sox", "e-sox", shortenings=1, first_matched=0.8, typos=0),
    cell("Bstn Red Sox", "e-sox", shortenings=1, first_matched=0.5),
    cell("EOS-450D", "e-camera", number_matched=1, mention_digits=1 / 3, code_length=1.3, code_whole=1, code_clash=0,
         number_clash=0, omitted_number=0),
    cell("EOS 450X", "e-camera", code_length=1.2, code_whole=0, code_clash=1),
    cell("EOS 500D", "e-camera", number_matched=0, number_extra_in_mention=1, number_extra_in_form=1, number_clash=1,
         omitted_number=1, code_length=0),
    cell("Boston 1901", "e-sox", mention_in_name=1 / 2, mention_in_description=1, number_in_description=1,
         number_extra_in_mention=1, number_clash=0, mention_unknown=0),
    cell(f"Boston {UNKNOWN}", "e-sox", mention_unknown=1 / 2, mention_in_description=1 / 2),
]
CONTEXT = [
    cell("Cubs", "e-cubs", omitted_unexplained=sqrt(3), has_header=0, has_title=0, row_words=0, is_page=0,
         row_year_missed=0, title_year_missed=0, cell_extra_words=0),
    cell("Cubs season old", "e-cubs", mention="Cubs", omitted_in_cell=1 / 3, cell_in_description=1 / 1.5,
         cell_extra_words=sqrt(1.5), omitted_unexplained=sqrt(2), omitted_in_row=0, row_in_name=0),
    cell("Cubs", "e-cubs", row=["Chicago baseball", "2009 old", "", "1999 Cubs"], omitted_in_row=2 / 3,
         omitted_in_cell=0, omitted_unexplained=1, omitted_number=0, row_in_name=sqrt(2), row_in_description=sqrt(3),
         row_best_cell=sqrt(2), row_whole_cells=1, row_share=3 / 4.6, row_year_matched=1, row_year_missed=1,
         row_words=log1p(4.5), row_similarity=cosine("cubs chicago baseball 2009 old 1999 cubs", CUBS)),
    cell("Cubs", "e-cubs", row=["2009", "2009"], row_year_matched=1, row_year_missed=0, row_whole_cells=2),
    cell("Boston", "e-city", row=["1999"], row_year_missed=0),  # it has no year of its own
    cell("Cubs", "e-cubs", row=["old"] * 3000 + ["Chicago"], omitted_in_row=1 / 3, row_in_name=1, row_whole_cells=1),
    cell("Cubs", "e-cubs", row=["Chicago"] * 100, row_whole_cells=40),
    cell("Cubs", "e-cubs", header="old season record", has_header=1, omitted_in_header=1 / 3,
         header_in_description=2 / 2.6, header_similarity=cosine("old season record", CUBS),
         header_name_similarity=cosine("old season record", CUBS_NAME)),
    cell("Cubs", "e-cubs", title="Chicago record 1999", has_title=1, omitted_in_title=1 / 3, title_in_name=1,
         title_in_description=sqrt(2), title_share=2 / 3.1, title_year_matched=0, title_year_missed=1, is_page=0,
         title_similarity=cosine("chicago record 1999", CUBS),
         title_name_similarity=cosine("chicago record 1999", CUBS_NAME)),
    cell("Cubs", "e-cubs", title="2009 Chicago Cubs Season", is_page=1, title_year_matched=1, title_year_missed=0),
]
PRIORS = [
    cell("Boston", "e-sox", popularity=log(SIZE), aliases=log(2), description_words=log(4), has_types=1, is_qualified=0,
         kb_size=2, kb_described=1, kb_aliased=1),
    cell("Fallen", "e-fallen", popularity=log(SIZE / 3), aliases=0, description_words=0, has_types=0),
]
RIVALS = [
    cell("Boston Red Sox", "e-city", "e-sox", row=["baseball 1901"], title="baseball team",
         mention_covered_behind=2 / 3, form_covered_behind=0, trigram_dice_behind=1 - 10 / 18,
         matched_rarity_behind=sqrt(3) - 1, mention_in_description_behind=2 / 3, popularity_behind=log(2),
         name_similarity_behind=1 - cosine("boston red sox", "boston"),
         row_in_description_behind=sqrt(2), title_in_description_behind=sqrt(2),
         row_similarity_behind=cosine("boston red sox baseball 1901", SOX)
         - cosine("boston red sox baseball 1901", "city"),
         title_similarity_behind=cosine("baseball team", SOX) - cosine("baseball team", "city")),
    cell("Boston", "e-sox", "e-city", form_covered_behind=2 / 3, mention_covered_behind=0, namesakes=log(2),
         full_matches=log(3), namesake_popularity_behind=-log(2)),
    cell("EOS 450D", "e-city", "e-camera", code_length_behind=1.3),
    cell("Fallen", "e-album", "e-fallen", "e-city", namesakes=log(3), exact_namesakes=log(2), full_matches=log(3),
         namesake_popularity_behind=log(4 / 3)),
]
# Beside one other link of probability 0.75, a set's mass is 1.
ROOT = sqrt(0.75)
BESIDE_BEARS = dict(  # noqa: C408
    size=log(2), confidence=1.25 / 2, same_pattern=ROOT, omitted_shared=2 * ROOT / 3, omitted_least_shared=0,
    pattern_missed=0.75, omitted_in_description=2 * ROOT / 3, name_in_description=2 * ROOT / 4,
    description_shared=sqrt(1.5), description_in_names=ROOT, best_word=ROOT, type_shared=ROOT, typed=0.75,
    description_similarity=0.75 * cosine(CUBS, BEARS), tightness=0.75, popularity_gap=0.75 * log(7 / 6),
    name_similarity=0.75 * cosine(CUBS_NAME, "2010 chicago bears season"), name_fit=0.75 * 2 / 6, same_entity=0,
)
BESIDE_CUBS = {"same_entity": 0.75, "omitted_least_shared": ROOT, "pattern_missed": 0, "popularity_gap": 0}
SETS = [
    Case([["Cubs", other], [other, other]], {(0, 0): {"e-cubs": 0.5}, place: {entity: 0.75}},
         {f"{scope}_set_{name}": value * (scope in scopes) for scope in ("column", "row", "table")
          for name, value in values.items()})
    for place, scopes in (((1, 0), ["column"]), ((0, 1), ["row", "table"]), ((1, 1), ["table"]))
    for other, entity, values in (("Bears", "e-bears", BESIDE_BEARS), ("Cubs team", "e-cubs", BESIDE_CUBS))
]
COLUMN = (
    [["Cubs"], ["cubs"], ["Bears"]],
    {(0, 0): {"e-cubs": 0.6, "e-bears": 0.2}, (1, 0): {"e-cubs": 0.4}, (2, 0): {"e-cubs": 0.25}},
)
CHOICES = [
    Case(*COLUMN, {"repeats": log(2), "repeat_agreement": 0.4, "ahead_of_other_mentions": log(1.5 * 3),
                   "behind_other_mentions": 0, "chosen_by_others": 0.25, "shared_choices": 0.5 / 2.45,
                   "best_rival": 0.2, "clear_choices": 6 / 8,
                   "distinct_choices": 5 / 7, "kb_chosen": 1 / (SIZE + 20)}),
    Case(*COLUMN, {"best_rival": 0.6, "ahead_of_other_mentions": 7.614, "chosen_by_others": 0}, at=1),  # -1.386 + 9
    Case(*COLUMN, {"repeats": 0, "behind_other_mentions": log(1.5 * 3), "chosen_by_others": 1, "best_rival": 0}, at=3),
    Case([["Cubs"]], {(0, 0): {"e-cubs": 0.5, "e-bears": 0.5}},
         {"profile": 320 / 256, "profile_behind": (704 - 320) / 256, "profile_of_column": 2 / sqrt(5)}),
]
# fmt: on
CASES = NAMES + CONTEXT + PRIORS + RIVALS + SETS + CHOICES
