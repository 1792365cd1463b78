"""The features of how a pair's differences compare with its rivals', and with those of its column."""

from math import log

from models.builtin.cases.world import Case, letters_cosine, named, pair


def column(*links, **values):
    """Each link is a text, its one candidate and that one's probability. The values are the first's."""
    candidates = {(row, 0): {f"e:{name}": score} for row, (_, name, score) in enumerate(links)}
    return Case([[text] for text, _, _ in links], candidates, values, kb=named(*(name for _, name, _ in links)))


ABC = letters_cosine("abc", "ab", ["ab", "xy"])
BERN = letters_cosine("Bern City", "Bern", ["Oslo", "Bern", "Rome City"])
# fmt: off
RIVALS = [
    pair("abc", "ab", "xy", letters_lead=ABC, fit_lead=(ABC + 4 / 5 + 1) / 3, close_rivals=0),
    pair("abc", "xy", "ab", letters_lead=-ABC, close_rivals=log(2), rivals_all_matched=log(2)),
    pair("Boston Sox", "Boston Sox", "Boston-Sox", "B Sox", "Boston Sox Baseball Club", "Boston", close_rivals=log(2),
         rivals_read_the_same=log(2), rivals_all_matched=log(3), rivals_with_all_words=log(4), letters_lead=0),
]
# Of two other texts with the token, one has the same difference. A repeated text counts once, and never for itself.
HABITS = [
    column(("Oslo City", "Oslo", 0.5), ("Bern City", "Bern", 0.8), ("Rome City", "Rome City", 0.6),
           ("Bern City", "Bern", 0.8), ("Oslo City", "Oslo", 0.5),
           mention_extra_recurs=log(2), mention_extra_habit=1 / 3, mention_extra_linked_habit=0.8 / 3,
           form_extra_recurs=0, near_recurs=0, column_exact_share=1 / 3, column_longer_share=1 / 3,
           column_shorter_share=0, column_score_share=1.4 / 3, column_cosine_share=(BERN + 1) / 3,
           column_fit_share=((BERN + 8 / 12 + 3 / 4) / 3 + 1) / 3, same_kind_share=1 / 3, same_kind_linked=0.8 / 2),
    column(("Oslo", "Oslo City", 0.5), ("Bern", "Bern City", 0.8), ("Rome City", "Rome City", 0.6),
           form_extra_recurs=log(2), form_extra_habit=1 / 3, form_extra_linked_habit=0.8 / 3, mention_extra_recurs=0,
           column_shorter_share=1 / 3),
    column(("Oslo Univ", "Oslo University", 0.5), ("Bern Univ", "Bern University", 0.8), ("Rome Univ", "Rome Univ", 1),
           near_recurs=log(2), near_habit=1 / 3, near_linked_habit=0.8 / 3, column_shortened_share=1 / 3),
    column(("Oslo Old City", "Oslo", 0.5), ("Bern City", "Bern", 0.8), mention_extra_recurs=0),  # `Old` does not
    column(("Oslo", "Oslo", 0.5), ("Berm", "Bern", 0.8), ("North Rome", "West Rome", 0.1), ("Pier 3", "Pier 4", 0.1),
           column_misspelt_share=1 / 4, column_swapped_share=2 / 4, column_renumbered_share=1 / 4, column_exact_share=0,
           same_kind_share=0),
]
# fmt: on
CASES = RIVALS + HABITS
