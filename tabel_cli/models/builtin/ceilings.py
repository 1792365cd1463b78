"""Evidence against a link that no other evidence may outweigh so far as to make it sure."""

from collections.abc import Callable

import numpy as np

from tabel_cli.kernels import Array

CEILING = 0.85
_TELLING = 2  # the row's net evidence, in log-odds
_OUTDONE = np.sqrt(4)  # by a rival's, as `attribute_behind_all` gives it
_HABIT = np.log1p(1.5)  # other cells with the same extra word
_SHORT_NAME, _LONG_NAME = np.sqrt([4.5, 8.5])  # tokens, as `form_words` gives them


def is_in_doubt(feature: Callable[[str], Array]) -> Array:
    """The row contradicts it or prefers a rival; or its name has another number, unit, sign or negation; or it is
    short, and has another word, or lacks one of the cell's that neither the column nor the row accounts for.

    A name with no word in common is not such a near miss: the cell may hold the entity's id, or a nickname.
    """
    opposed = sum(feature(f"{side}_extra_{kind}") for side in ("mention", "form") for kind in ("sign", "negation"))
    is_changed = (opposed + feature("numbers_differ") + feature("units_differ") > 0) & (
        feature("form_words") < _LONG_NAME
    )
    net = feature("attribute_net")
    is_longer = (
        (feature("mention_extra_main_words") > 0) & (feature("mention_extra_recurs") < _HABIT) & (net < _TELLING)
    )
    is_twin = ((feature("words_swapped") > 0) | is_longer) & (feature("form_words") < _SHORT_NAME)
    is_refuted = (net <= -_TELLING) | (feature("attribute_behind_all") >= _OUTDONE)
    return is_refuted | ((is_changed | is_twin) & (feature("mention_extra_letters") < 0.99))
