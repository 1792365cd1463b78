"""Evidence against a link that no other evidence may outweigh so far as to make it sure."""

from collections.abc import Callable

import numpy as np

from tabel_cli.kernels import Array

CEILING = 0.85
_TELLING = 2  # the row's net evidence, in log-odds
_OUTDONE = np.sqrt(4)  # by a rival's, as `attribute_behind_all` gives it
_HABIT = np.log1p(1.5)  # other cells with the same extra word
_SHORT_NAME, _LONG_NAME = np.sqrt([4.5, 8.5])  # tokens, as `form_words` gives them


def is_near_miss(feature: Callable[[str], Array]) -> Array:
    """The name has another number, unit, sign, negation or, if it is short, word.

    A name with no word in common is not such a near miss: the cell may hold the entity's id, or a nickname.
    """
    opposed = sum(feature(f"{side}_extra_{kind}") for side in ("mention", "form") for kind in ("sign", "negation"))
    changes, words = opposed + feature("numbers_differ") + feature("units_differ"), feature("form_words")
    is_changed = ((changes > 0) & (words < _LONG_NAME)) | ((feature("words_swapped") > 0) & (words < _SHORT_NAME))
    return is_changed & _shares_words(feature)


def _shares_words(feature: Callable[[str], Array]) -> Array:
    return feature("mention_extra_letters") < 0.99


def is_in_doubt(feature: Callable[[str], Array]) -> Array:
    """A near miss; or the row speaks against it; or the cell adds a word to a short name, and nothing says why."""
    net = feature("attribute_net")
    is_refuted = (net <= -_TELLING) | (feature("attribute_behind_all") >= _OUTDONE)
    is_longer = (feature("mention_extra_main_words") > 0) & (feature("form_words") < _SHORT_NAME)
    is_explained = (feature("mention_extra_recurs") >= _HABIT) | (net >= _TELLING)
    return is_near_miss(feature) | is_refuted | (is_longer & _shares_words(feature) & ~is_explained)
