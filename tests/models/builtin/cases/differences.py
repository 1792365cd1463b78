"""The features of what differs between two names."""

from math import log, sqrt

from models.builtin.cases.world import Case, pair


def extra(longer, shorter, others=(), **values):
    """The same extra tokens in the mention, and in the name. The KB has both names."""
    return [
        pair(text, name, others=[text, *others], **{f"{side}_extra_{key}": value for key, value in values.items()})
        for side, text, name in (("mention", longer, shorter), ("form", shorter, longer))
    ]


# `ab` has 5 runs of letters. `abc` has 3 of them, and 4 that the KB lacks.
KNOWN, NEW = (1 + log(21 / 4)) ** 2, (1 + log(21 / 3)) ** 2
SHARE = 3 * KNOWN / (3 * KNOWN + 4 * NEW)
# fmt: off
WHOLE = [
    pair("abc", "ab", letters_of_mention=SHARE, letters_of_form=3 / 5, letters_cosine=sqrt(SHARE * 3 / 5)),
    pair("Berta", "Perla", letters_in_order=3 / 5, sounds_in_order=3 / 5, consonants_in_order=2 / 3, all_matched=0),
    pair("Jannik", "Yanick", letters_in_order=4 / 6, sounds_in_order=1, respelt_words=1, same_reading=0, all_matched=1),
    pair("Henry the 8th", "Henry VIII", same_reading=1, equal_words=sqrt(2), numbers_equal=1, form_words=sqrt(2),
         numbers_differ=0, order_changes=0, closest_is_alias=0, closest_is_unqualified=0, other_script=0),
    pair("Cola 0.5 l", "Cola 500 ml", same_reading=1, equal_words=sqrt(3), units_differ=0),
    pair("Water Filter", "Waterfilter", joined_words=sqrt(2), same_reading=1, equal_words=0),
    pair("Москва", "Moskva", other_script=1, joined_words=1, same_reading=1),
    pair("John Quentin Adams", "JQ Adams", acronym_words=sqrt(2), same_reading=0, all_matched=1),
    pair("JQ Adams", "John Quentin Adams", acronym_words=1, form_extra_words=0),
    pair("Bill Gates", "William Gates", synonyms=1, near_joins_aliases=2, near_unlikeness=0, words_swapped=0),
    pair("J Smith", "John Smith", initial_words=1, prefixes=0, near_cut_keeps=0),
    pair("Mgmt", "Management", squeezed_words=1, near_cut_keeps=4 / 10, near_cut_is_named=0),
    pair("Economics", "Economy", alike_words=1, typo_words=0, near_unlikeness=3 / 9, near_length_gap=2),
    pair("Filter", "Waterfilter", compound_parts=1, near_length_gap=4),
    pair("Smith John", "John Smith", order_changes=1, same_reading=1, numbers_reordered=0),
    pair("Gate 3 Row 7", "Gate 7 Row 3", numbers_reordered=1, numbers_equal=sqrt(2), order_changes=sqrt(2)),
    pair("Henry VII", "Henry VIII", numbers_differ=1, typo_words=0, numbers_equal=0),
    pair("Tablet 5 mg", "Tablet 5 ml", units_differ=1, numbers_differ=0),
    pair("Acme GmbH", "Acme Ltd", legal_forms_differ=1, words_swapped=0),
    pair("North Dakota", "South Dakota", others=["East Dakota"], words_swapped=1, swap_parts_entities=3,
         swap_joins_aliases=0.5, form_siblings=log(2), form_extra_siblings=log(2)),
    pair("Lafayette, LA", "Lafayette, IN", same_reading=0, all_matched=0),
    pair("DE", "AL", same_reading=0, words_swapped=1),
    pair("A. Smith", "Y. Smith", same_reading=0, words_swapped=1),
    pair("Hepatitis A vaccine", "Hepatitis B vaccine", words_swapped=1),
    pair("Beatles, The", "Beatles", same_reading=1),
    pair("Paris", "Paris (Texas)", closest_is_unqualified=1, form_words=1, same_reading=1),
    pair("Paris Texas", "Paris (Texas)", closest_is_unqualified=0, form_words=sqrt(2), same_reading=1),
    Case([["Bombay"]], {(0, 0): {"e": 0.5}}, {"closest_is_alias": 1, "letters_cosine": 1},
         kb={"e": {"name": "Mumbai", "aliases": ["Bombay"]}}),
]
EXTRAS = [
    *extra("North Dakota", "Dakota", ["South Dakota", "North Star", "Lone Star"], words=1, main_words=1, letters=5 / 11,
           before=1, within=0, after=0, short=0, rarest=4, commonest=6, proper=4, added_parts=6, added_spares=1,
           seldom_spared=5, swap_parts=5.5, in_kb=log(3), share_of_kb=sqrt(2 / 15), added_in_kb=sqrt(1 / 3),
           swapped_in_kb=sqrt(2 / 3)),
    *extra("Apollo 11", "Apollo", number=1, small_number=1, after=1, before=0, short=0, rarest=10, commonest=0),
    *extra("Apollo 440", "Apollo", number=1, small_number=0),
    *extra("Rice 2 kg", "Rice", unit=1, legal_form=0, small_number=0, words=sqrt(2), short=2 / 3),
    *extra("C++", "C", sign=1),
    *extra("Non-Hodgkin", "Hodgkin", negation=1),
    *extra("Symphony No. 5", "Symphony 5", negation=0, words=1),
    *extra("Vitamin B Complex", "Vitamin Complex", short=1, within=1, after=0),
    *extra("Vitamin A", "Vitamin", words=1, minor_words=0),
    *extra("Bank of Rome", "Bank Rome", minor_words=1, words=0, letters=0),
    *extra("Acme GmbH", "Acme", legal_form=1, words=1, main_words=0, added_parts=0),
    *extra("Paris (Texas) Hall", "Paris Hall", bracketed=1, words=1, main_words=0, within=0),
]
NEAR = [
    pair("Iran", "Iraq", others=["Iran Air"], typo_words=1, near_unlikeness=1 / 4, near_shortness=1 / 4,
         near_first_letter=0, near_last_letter=1, near_mention_word=3, near_form_word=4, near_both_words=3,
         near_both_named=1, near_mention_unheard=0, near_length_gap=0, near_in_kb=log(2), near_parts_entities=2,
         near_joins_aliases=0.75, near_siblings=0),
    pair("Ortland Hall", "Portland Hall", others=["Salem Hall", "Dover Hall"], near_first_letter=1, near_last_letter=0,
         near_mention_unheard=1, near_both_named=0, near_length_gap=1, near_siblings=log(3), near_in_kb=0),
    pair("Port", "Portland", prefixes=1, near_cut_is_word=2.5, near_cut_is_named=1, near_cut_keeps=1 / 2, near_dotted=0,
         near_cut_in_form=0, near_unlikeness=0),
    pair("Portland", "Port.", near_dotted=1, near_cut_in_form=1, near_cut_keeps=0, near_cut_is_word=0),
]
# fmt: on
CASES = WHOLE + EXTRAS + NEAR
