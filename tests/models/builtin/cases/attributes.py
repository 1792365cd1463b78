"""The features of the row against the KB's attributes. The evidence of one attribute is log(m / u)."""

from math import log, sqrt

from models.builtin.cases.world import Case

KB = {
    "e-cherry": {"name": "Cherry", "colour": "red", "shape": "round", "size": "tiny", "taste": None},
    "e-cake": {"name": "Cake", "colour": "blue", "shape": "square", "size": "huge", "taste": "sweet"},
}
ROW = ["Cherry", "red", "flat", "tiny", "sweet"]
HEADERS = ["food", "colour", "shape", "size", "taste"]


def row(scores, **values):
    return Case([ROW], {(0, 0): scores}, values, headers=HEADERS, kb=KB)


# With no other row, m is its prior: 0.7 for the same value and 0.05 for a different one. For a value that one entity
# has, u is 0.3 over 40 + the entities with the attribute. For a different one, it is 32 + those that differ, over 42.
SAME, SAME_TASTE = log(0.7 / (0.3 / 42)), log(0.7 / (0.3 / 41))
UNLIKE_ONE, UNLIKE_BOTH = log(0.05 / (33 / 42)), log(0.05 / (34 / 42))
CHERRY, CAKE = 2 * SAME + UNLIKE_BOTH, SAME_TASTE + 2 * UNLIKE_ONE + UNLIKE_BOTH
# fmt: off
CASES = [
    row({"e-cherry": 0.5, "e-cake": 0.25}, attributes_matched=2, attributes_compared=sqrt(3), attributes_same=2 / 3,
        attributes_different=1 / 3, attribute_support=sqrt(2 * SAME), best_attribute=sqrt(SAME), attribute_net=CHERRY,
        attribute_conflict=sqrt(-UNLIKE_BOTH), row_identifies=CHERRY - log(22), attribute_behind=0),
    row({"e-cake": 0.5, "e-cherry": 0.25}, attribute_net=CAKE, attribute_conflict=sqrt(SAME_TASTE - CAKE),
        worst_attribute=sqrt(-UNLIKE_BOTH), row_identifies=0, attribute_behind=sqrt(CHERRY - CAKE)),
    row({"e-cake": 0.5, "e-cherry": 0.01}, attribute_behind=0, attribute_behind_all=sqrt(CHERRY - CAKE)),
    # The other row's link, at 0.8, joins a prior that is worth 3 rows. The headers need not agree.
    Case([["Cherry", "red"], ["Cake", "blue"]], {(0, 0): {"e-cherry": 0.9}, (1, 0): {"e-cake": 0.8}},
         {"attributes_matched": 1, "attribute_net": log((0.8 + 3 * 0.7) / (0.8 + 3) / (0.3 / 42))},
         headers=["food", "tint"], kb=KB),
]
# fmt: on
