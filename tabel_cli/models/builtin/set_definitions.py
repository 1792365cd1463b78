"""The features of a candidate and the other mentions in a set, which `set_features.py` computes.

The others' likely entities form a *pool*, each with its probability; repeats of a text share one mention's weight. The
pool's *mass* is the sum of those weights plus a quarter, and a word's *support* is the weight of the entities that have
it, over the mass. The other terms are as in `cell_definitions.py`.
"""

from tabel_cli.models.builtin.definitions import Feature, columns_of, defined

OF_A_SET = defined(
    "",
    size=("other names", "log(1 + the other distinct mentions, up to 100)."),
    confidence=("other links are sure", "(the pool's weight + 0.5) / (the other distinct mentions + 1)."),
    same_pattern=("same words left out", "The root of the support for the same omitted words; all years are alike."),
    omitted_shared=("left-out words are shared", "The mean root of the omitted words' support as omitted words."),
    omitted_least_shared=("all left-out words are shared", "The lowest such root, or 0 if no word is omitted."),
    pattern_missed=("lacks the usual words", "The norm of the support for omitted words that its name lacks."),
    omitted_in_description=("left-out words describe others", "The mean root of their support in descriptions."),
    description_in_names=("description names others", "As `description_shared`, by support as omitted words."),
    name_in_description=("name describes others", "The mean root of the name's words' support in descriptions."),
    description_shared=("shared description", "The root of the sum over its words of squared rarity times support."),
    best_word=("best shared word", "The root of the largest term of that sum."),
    type_shared=("same type", "The root of the highest support for one of its types."),
    typed=("others have types", "The weight of the entities with a type, over the mass."),
    description_similarity=("similar description", "Its similarity to the others', summed by weight, over the mass."),
    name_similarity=("similar name", "Its similarity to the others', summed by weight, over the mass."),
    tightness=("others are alike", "The length of the weighted sum of their descriptions' vectors, over the mass."),
    popularity_gap=("more popular than others", "Its lead in popularity, summed by weight, over the mass."),
    name_fit=("others are named in full", "Twice their shared words over 1 + both lengths, by weight, over the mass."),
    same_entity=("linked elsewhere", "The entity's own weight in the pool, up to 1."),
)
S = columns_of(OF_A_SET)
FEATURES = [
    Feature(f"{scope}_set_{name}", group, f"In the {place}: {label}", definition)
    for scope, group, place in (
        ("column", "column", "column"),
        ("row", "row", "row"),
        ("table", "title", "other columns"),
    )
    for name, _, label, definition in OF_A_SET
]
