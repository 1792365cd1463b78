"""The features of the other mentions' likely links."""

from math import log, sqrt

from models.builtin.cases.world import BEARS, CUBS, CUBS_NAME, SIZE, Case, cosine

# fmt: off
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
CASES = SETS + CHOICES
