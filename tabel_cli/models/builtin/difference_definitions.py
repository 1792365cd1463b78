"""The features of what differs between a mention and a candidate, which `differences.py` and `habits.py` compute.

The *form* is the candidate's name or alias whose letters are most like the mention's. Both are read into *tokens*
(`text/names.py`), which `alignment.py` pairs. An *extra* token has no partner and is no minor word; a *near* one has a
partner that differs. A feature of such tokens is the highest value among them, and 0 if there are none. Counts from the
*lexicon* (`lexicon.py`) and the KB are given as log(1 + count), and counts of tokens as their root.
"""

from tabel_cli.models.builtin.definitions import Feature, defined

_WHOLE = defined(
    "name",
    letters_cosine=("Similar letters", "The TF-IDF cosine of their runs of two and three Latin letters."),
    letters_of_mention=("Cell's letters in the name", "The share of the mention's runs that the form has, by weight."),
    letters_of_form=("Name's letters in the cell", "The share of the form's runs that the mention has, by weight."),
    letters_in_order=("Latin letters in order", "Their longest common subsequence, over their mean length."),
    sounds_in_order=("Sounds in order", "The same, with like-sounding and doubled letters merged."),
    consonants_in_order=("Consonants in order", "The same, without vowels."),
    same_reading=("Reads the same", "1 if all tokens are equal or joined, minor words aside."),
    all_matched=("No word left over", "1 if neither has an extra token."),
    equal_words=("Equal words", "The mention's tokens that are equal to their partner in meaning."),
    joined_words=("Joined or transliterated words", "Those with the same Latin letters, but for spaces."),
    acronym_words=("Words as initials", "Those that are an acronym of a run of the other's, or in such a run."),
    respelt_words=("Respelt words", "Those that sound as their partner does."),
    synonyms=("Known synonyms", "Those that stand for their partner in the lexicon's aliases."),
    typo_words=("Words one letter apart", "Those one edit away from their partner."),
    prefixes=("Words cut short", "Those that start their partner, or that it starts."),
    initial_words=("Words as one letter", "Those where one of the two is the other's first letter."),
    squeezed_words=("Words with letters left out", "Those where one has the other's letters in order."),
    alike_words=("Words a few letters apart", "Those that share most letters or sounds, or a stem."),
    compound_parts=("Ends of compounds", "Those that end their partner, or that it ends."),
    order_changes=("Words in another order", "The matched tokens whose partner stands before the last one's."),
    numbers_equal=("Equal numbers", "The mention's matched numbers, in digits or in letters."),
    numbers_reordered=("Numbers in another order", "1 if the matched numbers are not in the same order."),
    numbers_differ=("Another number", "1 if both have an extra number."),
    units_differ=("Another unit", "1 if both have an extra unit."),
    legal_forms_differ=("Another legal form", "1 if both have an extra legal form."),
    words_swapped=("Another word in a word's place", "The lesser of the two sides' `main_words`."),
    swap_parts_entities=("That swap parts entities", "The lexicon's siblings that differ by the first extra tokens."),
    swap_joins_aliases=("That swap is usual in aliases", "The lexicon's aliases that differ by them."),
    other_script=("Another script", "1 if they differ in having Chinese, vowelless or any non-Latin letters."),
    closest_is_alias=("Closest to an alias", "1 if the form is an alias."),
    closest_is_unqualified=("Closest to the bare name", "1 if the form is the name less its qualifier."),
    form_words=("Length of the name", "The form's tokens."),
    form_siblings=("Name has siblings", "The most names that differ from the form in one and the same token."),
)

_EXTRA = {
    "words": ("Unpaired words", "Its extra tokens."),
    "main_words": ("Main words", "Those that are no legal form, and follow no bracket or comma."),
    "minor_words": ("Minor words", "Its minor words without a partner."),
    "letters": ("Share of letters", "The share of its letters that are in extra tokens."),
    "number": ("A number", "1 for a number."),
    "small_number": ("A serial number", "1 for a number below 40 with no unit."),
    "unit": ("A unit", "1 for a unit after a number."),
    "sign": ("A sign", "1 for a sign such as + or #."),
    "negation": ("A negation", "1 for a word such as `non` or `without`."),
    "short": ("A short code", "(4 - its letters) / 3, unless it is a number, a legal form or Chinese."),
    "legal_form": ("A legal form", "1 for a legal form after the last matched token."),
    "bracketed": ("A word in brackets", "1 if it stands in brackets."),
    "before": ("A word in front", "1 for a main word before the first matched token."),
    "within": ("A word inside", "1 for a main word between matched tokens."),
    "after": ("A word at the end", "1 for a main word after the last matched token."),
    "rarest": ("A rare word", "10 less the lexicon's names that have it, down to 0."),
    "commonest": ("A common word", "The lexicon's names that have it."),
    "proper": ("A proper name", "By how much those outnumber the descriptions that have it in lower case."),
    "added_parts": ("A word that parts entities", "4 + the siblings that add it, less the aliases that do; 0 to 10."),
    "added_spares": ("A word that aliases drop", "The lexicon's aliases that add or drop it."),
    "seldom_spared": ("A word that is seldom dropped", "The names that have it, less those aliases."),
    "swap_parts": ("A word that siblings swap", "2 + the siblings that swap it, less the aliases that do; 0 to 10."),
    "in_kb": ("A word of the KB", "The KB's names that have it, up to 100."),
    "share_of_kb": ("A usual word of the KB", "The root of those, over the KB's forms + 10."),
    "added_in_kb": ("A word that parts the KB's entries", "The root of those that add it to another, over 1 + all."),
    "swapped_in_kb": ("A word that the KB's entries swap", "The same, of those with a sibling in its place."),
}


def _extras(side: str, where: str) -> list[Feature]:
    return [
        Feature(f"{side}_extra_{name}", "name", f"{label} only in the {where}", f"Of the {side}'s extra tokens. {rule}")
        for name, (label, rule) in _EXTRA.items()
    ]


# A near token is *cut* if it or its partner is an abbreviation, and otherwise *changed*, unless it is a synonym.
_NEAR = defined(
    "name",
    form_extra_siblings=("Differs where siblings do", "The names that differ from the form in just an extra token."),
    near_unlikeness=("Letters changed", "Of a changed token: the share of letters not in common."),
    near_shortness=("A short word changed", "Of a changed token: 1 / the longer one's letters."),
    near_first_letter=("First letter changed", "1 for a changed token with another first letter."),
    near_last_letter=("Last letter changed", "1 for a changed token with another last letter."),
    near_both_words=("Both are real words", "Of a changed token: the lexicon's uses of the rarer of the two."),
    near_both_named=("Both spellings are known", "1 for a changed token if the lexicon has met both, however seldom."),
    near_mention_unheard=("Cell's spelling is unknown", "1 for a changed token if it has met only the form's."),
    near_length_gap=("Letters added or dropped", "Of a changed token: the difference in length, up to 4."),
    near_mention_word=("Cell's spelling is a real word", "Of a changed token: the lexicon's uses of the mention's."),
    near_form_word=("Name's spelling is a real word", "Of a changed token: the lexicon's uses of the form's."),
    near_in_kb=("Cell's spelling is in the KB", "The KB's names that have the mention's token, unless it has a dot."),
    near_siblings=("Changed where siblings differ", "The names that differ from the form in just the partner."),
    near_parts_entities=("That change parts entities", "The lexicon's siblings that differ by the two tokens."),
    near_joins_aliases=("That change is usual in aliases", "The lexicon's aliases that differ by them."),
    near_dotted=("Abbreviated with a dot", "1 for a cut token with a dot."),
    near_cut_is_word=(
        "The short form is a real word",
        "The lexicon's uses of a cut token of 4 letters or more, with no dot.",
    ),
    near_cut_is_named=("The short form is known", "1 if the lexicon has met both it and its partner."),
    near_cut_keeps=("Little is cut off", "The share of letters that a cut token with no dot keeps."),
    near_cut_in_form=("The name is the short one", "1 if the form has the abbreviation."),
)
DIFFERENCES = _WHOLE + _extras("mention", "cell") + _extras("form", "name") + _NEAR

# A pair's *fit* is the mean of `letters_cosine`, `sounds_in_order` and the share of letters in matched tokens.
RIVALS = defined(
    "rivals",
    letters_lead=("Letters, against the best rival", "`letters_cosine`, less the highest of the other candidates."),
    fit_lead=("Fit, against the best rival", "The fit, less the highest of the other candidates."),
    close_rivals=("Rivals that fit as well", "log(1 + the other candidates within 0.08 of the best fit), up to 8."),
    rivals_read_the_same=("Rivals that read the same", "The same, of those with `same_reading`."),
    rivals_all_matched=("Rivals with no word left over", "The same, of those with `all_matched`."),
    rivals_with_all_words=(
        "Rivals with all the cell's words",
        "The same, of those with no extra token in the mention.",
    ),
)

# The column's *others* are its other distinct texts, each with its likeliest candidate.
MARKS = {"mention_extra": "Cell's extra word", "form_extra": "Name's extra word", "near": "Changed word"}
_RECURRING = {
    "recurs": ("recurs", "log(1 + the others with the same difference), up to 50"),
    "habit": ("is the column's habit", "Those, over 1 + the others that have the token"),
    "linked_habit": ("recurs in links", "The sum of their probabilities, over the same"),
}
SHARES = {
    "exact": ("reads the same", "`same_reading`"),
    "misspelt": ("is misspelt", "a respelt, mistyped or alike token"),
    "shortened": ("is abbreviated", "an abbreviation or an acronym"),
    "longer": ("adds words", "an extra token in the mention"),
    "shorter": ("drops words", "an extra token in the form"),
    "swapped": ("swaps words", "`words_swapped`"),
    "renumbered": ("differs in numbers", "an extra number"),
    "fit": ("fits", "the fit"),
    "cosine": ("has similar letters", "`letters_cosine`"),
    "score": ("is linked", "the last round's probability"),
}
HABITS = [
    *(
        Feature(f"{mark}_{name}", "column", f"{what} {label}", f"{rule}; the lowest among the pair's such differences.")
        for mark, what in MARKS.items()
        for name, (label, rule) in _RECURRING.items()
    ),
    *(
        Feature(
            f"column_{name}_share", "column", f"The column {label}", f"The others' sum of {rule}, over 1 + their count."
        )
        for name, (label, rule) in SHARES.items()
    ),
    *defined(
        "column",
        same_kind_share=(
            "The column differs in the same way",
            "The others with just the same kinds of difference, likewise.",
        ),
        same_kind_linked=("Such cells are linked", "The sum of their probabilities, over 1 + their count."),
    ),
]
