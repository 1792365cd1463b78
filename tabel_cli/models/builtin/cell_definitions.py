"""The features of a mention and one candidate, which `cell_features.py` computes.

The *form* is the candidate's name, alias or id that is closest to the mention. *Omitted* words are those of its name
that the mention lacks. Its *description* also holds its attributes and types. A word's *rarity* runs from 0 to about 1;
a text's is the sum over its words, and shares are by rarity. A word's *match* is 1 if it is equal, 0.9 for a typo, 0.8
if shortened, 0.6 for an initial and 0.5 for an abbreviation. A *similarity* is the cosine of two embeddings. The row,
header and title count without the mention's own words; the *title* includes the section and caption.
"""

from tabel_cli.models.builtin.definitions import Feature, columns_of, defined

_NAME = defined(
    "name",
    same_spelling=("Same spelling", "1 if the form is written exactly as the mention."),
    same_but_case=("Same but for case", "1 if the form and the mention are equal in lower case."),
    same_letters=("Same letters", "1 if they are equal without accents, case, spaces and punctuation."),
    is_acronym=("Acronym", "1 if the mention is the form's initials, with or without its minor words."),
    is_unqualified=("Name without its qualifier", "1 if the form is the name less a bracket, or up to a comma."),
    is_alias=("Alias", "1 if the form is an alias."),
    is_id=("Id", "1 if the form is the entity's id."),
    mention_covered=("Cell's words in the name", "The mean match of the mention's words, by rarity."),
    form_covered=("Name's words in the cell", "The mean match of the form's words, by rarity."),
    mention_exact=("Cell's words exactly in the name", "The share of the mention's words with a match of 1."),
    form_exact=("Name's words exactly in the cell", "The share of the form's words with a match of 1."),
    subsequence=("Letters in the same order", "The longest common subsequence of bytes, over their mean length."),
    trigram_dice=("Shared letter triples", "The byte trigrams in common, over the mean length."),
    trigram_share=("Cell's letter triples in the name", "The byte trigrams in common, over the mention's length."),
    rarest_extra_in_mention=("Rare word only in the cell", "The highest rarity of an unmatched word of the mention."),
    rarest_extra_in_form=("Rare word only in the name", "The highest rarity of an unmatched word of the form."),
    extra_in_mention=("Words only in the cell", "The root of the count of the mention's unmatched words."),
    extra_in_form=("Words only in the name", "The root of the count of the form's unmatched words."),
    matched_rarity=("Rarity of the shared words", "The root of the sum of match times rarity over the mention."),
    number_matched=("Same number", "1 if a number of the mention is in the form."),
    number_extra_in_mention=("Number only in the cell", "1 if a number of the mention is unmatched."),
    number_extra_in_form=("Number only in the name", "1 if a number of the form is unmatched."),
    number_clash=("Different numbers", "1 if both have an unmatched number."),
    code_length=("Shared code", "The equal bytes around a shared number, with its digits thrice, over 10; up to 2."),
    code_whole=("Whole code", "1 if neither has a short unmatched word after that run of bytes."),
    code_clash=("Different code endings", "1 if both have a short unmatched word after that run of bytes."),
    first_matched=("Cell's first word", "The match of the mention's first word."),
    last_matched=("Cell's last word", "The match of the mention's last word."),
    form_first_matched=("Name's first word", "The match of the form's first word."),
    form_last_matched=("Name's last word", "The match of the form's last word."),
    in_order=("Same word order", "1 if the matched words are in the same order in both."),
    typos=("Typos", "How many words of the mention are matched but for a typo."),
    initials=("Initials", "How many words of the mention are matched as initials."),
    shortenings=("Shortened words", "How many words of the mention are matched as shortened or abbreviated."),
    name_covered=("Full name in the cell", "The share of the entity's own name that the mention has exactly."),
    mention_in_name=("Cell in the full name", "The share of the mention that the entity's own name has exactly."),
    omitted_words=("Words left out", "The root of the count of the omitted words."),
    omitted_rarity=("Rarity of the words left out", "The root of the rarity of the omitted words."),
    omitted_number=("Number left out", "1 if an omitted number is not in the row, header or title either."),
    mention_in_description=(
        "Cell in the name or description",
        "The share of the mention that is matched, or in either.",
    ),
    number_in_description=(
        "Number in the description",
        "The unmatched numbers that the entity has elsewhere; up to 2.",
    ),
    name_similarity=("Cell resembles the name", "The similarity of the mention and the name."),
    description_similarity=("Cell resembles the description", "The similarity of the mention and the description."),
    mention_words=("Words in the cell", "The root of the count of the mention's words."),
    mention_length=("Length of the cell", "log(1 + the bytes of the mention's words)."),
    mention_rarity=("Rarity of the cell", "The root of the mention's rarity."),
    mention_digits=("Numbers in the cell", "The fraction of the mention's words that are numbers."),
    mention_capitals=("Cell in capitals", "1 if the mention has upper-case letters, and none in lower case."),
    mention_unknown=("Words that the KB lacks", "The fraction of the mention's words that no entity has."),
)
_ROW = defined(
    "row",
    omitted_in_cell=("Rest of the name in the cell", "The share of the omitted words in the mention's cell."),
    cell_in_description=("Rest of the cell fits", "The share of the cell's other words that the entity has."),
    omitted_in_row=("Rest of the name in the row", "The share of the omitted words in the row's other cells."),
    row_in_name=("Row in the name", "The root of the rarity of the other cells' words that are in the name."),
    row_in_description=("Row in the description", "The root of the rarity of those in the name or description."),
    row_best_cell=("Best cell of the row", "The root of the most that a cell has of found rarity times found share."),
    row_whole_cells=("Whole cells of the row", "How many other cells, of rarity over 0.2, the entity has in full."),
    row_share=("Share of the row", "The other cells' rarity that the entity has, over 0.1 more than all of it."),
    row_year_matched=("Same year in the row", "1 if another cell has a year that the entity has."),
    row_year_missed=("Other year in the row", "1 if the entity has a year, but lacks one that another cell has."),
    row_similarity=("Row resembles the description", "The similarity of the row's first 64 words and the description."),
    row_words=("Amount of text in the row", "log(1 + the rarity of the other cells)."),
    cell_extra_words=("Other words in the cell", "The root of the rarity of the cell's other words."),
)
_COLUMN = defined(
    "column",
    omitted_in_header=("Rest of the name in the header", "The share of the omitted words in the header."),
    header_in_description=(
        "Header in the description",
        "Its rarity that the entity has, over 0.1 more than all of it.",
    ),
    header_similarity=("Header resembles the description", "The similarity of the header and the description."),
    header_name_similarity=("Header resembles the name", "The similarity of the header and the name."),
    has_header=("Has a header", "1 if the header has a word."),
)
_TITLE = defined(
    "title",
    omitted_in_title=("Rest of the name in the title", "The share of the omitted words in the title."),
    omitted_unexplained=("Rest of the name nowhere", "The root of the omitted rarity in no row cell, header or title."),
    title_in_name=("Title in the name", "The root of the rarity of the title's words that are in the name."),
    title_in_description=("Title in the description", "The root of the rarity of those in the name or description."),
    title_share=("Share of the title", "The title's rarity that the entity has, over 0.1 more than all of it."),
    title_year_matched=("Same year in the title", "1 if the title has a year that the entity has."),
    title_year_missed=("Other year in the title", "1 if the entity has a year, but lacks one that the title has."),
    title_similarity=("Title resembles the description", "The similarity of the title and the description."),
    title_name_similarity=("Title resembles the name", "The similarity of the title and the name."),
    is_page=("The page's own subject", "1 if the name is the page title, but for case."),
    has_title=("Has a title", "1 if the title has a word."),
)
_PRIOR = defined(
    "prior",
    popularity=("Popularity", "log(entities / entities that are at least as popular)."),
    aliases=("Aliases", "log(1 + the entity's aliases, up to 20)."),
    description_words=("Length of the description", "log(1 + the description's words, up to 64)."),
    has_types=("Has a type", "1 if the entity has a type."),
    is_qualified=("Name has a qualifier", "1 if the name ends in a bracket, or has a part after a comma."),
    kb_size=("Size of the KB", "log10 of the count of entities, held between 100 and 2,000,000."),
    kb_described=("KB has descriptions", "1 if over a tenth of the entities have a description."),
    kb_aliased=("KB has aliases", "1 if over 2% of the entities have an alias."),
)
_RIVALS = defined(
    "rivals",
    namesakes=("Namesakes", "log(1 + the candidates with the same letters as the mention)."),
    exact_namesakes=("Exact namesakes", "log(1 + the candidates whose own name or id is the mention, but for case)."),
    full_matches=("Full matches", "log(1 + the candidates that match each word, with a mean over 0.55; up to 50)."),
    namesake_popularity_behind=("More popular namesake", "The highest popularity of a namesake, or 0, less its own."),
)
_OWN = {feature.name: feature for feature in _NAME + _ROW + _COLUMN + _TITLE + _PRIOR}
# These are also given as their distance from the best candidate's.
CONTESTED = (
    *("mention_covered", "form_covered", "trigram_dice", "matched_rarity", "code_length", "name_similarity"),
    *("mention_in_description", "row_in_description", "row_similarity", "title_in_description", "title_similarity"),
    "popularity",
)
_BEHIND = [
    Feature(f"{name}_behind", group, f"{label}, against the best", f"The candidates' highest `{name}`, less its own.")
    for name, group, label, _ in map(_OWN.__getitem__, CONTESTED)
]
FEATURES = [*_OWN.values(), *_BEHIND, *_RIVALS]
F = columns_of(FEATURES)
