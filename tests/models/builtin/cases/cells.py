"""The features of a mention and its table."""

from math import log, log1p, sqrt

from models.builtin.cases.world import CUBS, CUBS_NAME, SIZE, SOX, UNKNOWN, cell, cosine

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
# fmt: on
CASES = NAMES + CONTEXT + PRIORS + RIVALS
