"""Evidence against a link that no other evidence may outweigh so far as to make it sure."""

from collections.abc import Callable

import numpy as np

from tabel_cli.kernels import Array

CEILING = 0.85
_CONTRADICTED = -2  # the row's net evidence, in log-odds
_SHORT_NAME, _LONG_NAME = np.sqrt([4.5, 8.5])  # tokens, as `form_words` gives them


def is_in_doubt(feature: Callable[[str], Array]) -> Array:
    """The row contradicts it, or its name has another number, unit, sign, negation or, if it is short, word.

    A name with no word in common is not such a near miss: the cell may hold the entity's id, or a nickname.
    """
    opposed = sum(feature(f"{side}_extra_{kind}") for side in ("mention", "form") for kind in ("sign", "negation"))
    is_changed = (opposed + feature("numbers_differ") + feature("units_differ") > 0) & (
        feature("form_words") < _LONG_NAME
    )
    is_twin = (feature("words_swapped") > 0) & (feature("form_words") < _SHORT_NAME)
    return (feature("attribute_net") <= _CONTRADICTED) | (
        (is_changed | is_twin) & (feature("mention_extra_letters") < 0.99)
    )
