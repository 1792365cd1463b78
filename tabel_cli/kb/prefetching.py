"""Load some entities into the cache before a kernel reads them.

An entity's parts lie far apart, and each is found through the last. So each pass takes all the entities one step on.
"""

from tabel_cli.kb.index import Entities
from tabel_cli.kernels import Array, prefetch, step


@step
def prefetch_names(kb: Entities, entities: Array, first: int, last: int, spelt: bool) -> None:
    forms = kb.forms
    for at in range(first, last):
        prefetch(kb.form_starts, entities[at])
        prefetch(kb.popularity, entities[at])
    for at in range(first, last):
        name = kb.form_starts[entities[at]]
        prefetch(forms.starts, name)
        prefetch(kb.kinds, name)
        if spelt:
            prefetch(kb.spellings, name)
    for at in range(first, last):
        word = forms.starts[kb.form_starts[entities[at]]]
        prefetch(forms.items, word)
        if spelt:
            prefetch(forms.edges, word)
            prefetch(forms.edges, word + 8)
    for at in range(first, last if spelt else first):
        prefetch(forms.chars, forms.edges[forms.starts[kb.form_starts[entities[at]]]])


@step
def prefetch_vector(vectors: Array, entity: int) -> None:
    vector = vectors[entity]
    for axis in range(0, len(vector), 64):
        prefetch(vector, axis)


@step
def prefetch_descriptions(kb: Entities, entities: Array, first: int, last: int, typed: bool) -> None:
    """`typed` adds the types and the name's vector."""
    for at in range(first, last):
        prefetch(kb.descriptions.starts, entities[at])
        prefetch_vector(kb.description_vectors, entities[at])
        if typed:
            prefetch(kb.types.starts, entities[at])
            prefetch_vector(kb.name_vectors, entities[at])
    for at in range(first, last):
        prefetch(kb.descriptions.items, kb.descriptions.starts[entities[at]])
        prefetch(kb.descriptions.items, kb.descriptions.starts[entities[at]] + 16)
