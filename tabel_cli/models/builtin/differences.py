"""What differs between a mention and a candidate's closest name, and what such a difference means: in English at large,
in this KB, and in this column."""

from typing import NamedTuple

import numpy as np

from tabel_cli.kb.forms import ALIAS, UNQUALIFIED
from tabel_cli.kb.index import Index
from tabel_cli.kb.names import KBNames
from tabel_cli.kernels import Array, Lists, starts_of
from tabel_cli.models.builtin import alignment as how
from tabel_cli.models.builtin import lexicon as lex
from tabel_cli.models.builtin.alignment import Side, align
from tabel_cli.models.builtin.difference_definitions import DIFFERENCES
from tabel_cli.retrieval.letters import Mentions, closest, mention_names
from tabel_cli.tables.shard import Shard
from tabel_cli.text import names as flag
from tabel_cli.text.names import Names, mixed

Features = dict[str, Array]
_NUMERIC = flag.NUMBER | flag.NUMERAL
_COUNTED = {
    "joined_words": how.JOINED,
    "acronym_words": how.ACRONYM,
    "respelt_words": how.RESPELT,
    "synonyms": how.SYNONYM,
    "typo_words": how.TYPO,
    "prefixes": how.PREFIX,
    "initial_words": how.INITIAL,
    "squeezed_words": how.SQUEEZED,
    "alike_words": how.ALIKE,
    "compound_parts": how.PART,
}


MARK = np.dtype(
    [
        ("token", "u8"),  # its key, told apart by its side
        ("difference", "u8"),  # a key that a column can tally; 0 for a token that is matched exactly
        ("kind", "u1"),  # of the difference: a position in `MARKS`
    ]
)
COLUMNS = {feature.name: at for at, feature in enumerate(DIFFERENCES)}


class Differences(NamedTuple):
    features: Array  # (pairs, features)
    marks: Lists  # by pair: the tokens of both names

    def take(self, pairs: Array) -> "Differences":
        return Differences(self.features[pairs], self.marks.take(pairs))

    def named(self) -> Features:
        return dict(zip(COLUMNS, self.features.T, strict=True))


def _most(owners: Array, count: int, traits: Features) -> Features:
    """For each pair, the highest value of each trait among its tokens; 0 where it has none."""
    lists = Lists.grouped(owners, owners, count)
    return dict(
        zip(traits, lists.reduce(np.maximum, np.stack(list(traits.values()), axis=1, dtype=np.float32)).T, strict=True)
    )


def _extras(names: Names, side: Side, kb: KBNames, name: str) -> tuple[Features, Array]:
    """The features of one side's unmatched tokens, and their places."""
    lists, count = names.lists, len(names.starts) - 1
    owners, sizes, every = lists.owners, np.diff(names.edges) - 1, names.tokens["flags"]
    # No word is minor in `Lafayette, LA`, `A. Smith` or `Hepatitis A vaccine`, but one is in `Beatles, The`.
    is_code = (lists.ranks == lists.lengths[owners] - 1) & (sizes < 3) | (sizes == 1) & (lists.ranks > 0)
    is_minor = (every & (flag.MINOR | flag.DOTTED) == flag.MINOR) & ~is_code
    is_extra = side.how == how.EXTRA
    places = np.flatnonzero(is_extra & ~is_minor)
    tokens, pairs, ranks = names.tokens[places], owners[places], lists.ranks[places]
    flags, english, own = tokens["flags"], lex.lexicon().words.find(tokens["key"]).T, kb.words.find(tokens["key"]).T
    matched = np.where(is_extra, -1, lists.ranks)
    last, first = (
        lists.reduce(np.maximum, matched, -1)[pairs],
        lists.reduce(np.minimum, np.where(is_extra, 999, matched))[pairs],
    )
    is_aside = flags & (flag.BRACKETED | flag.AFTER_COMMA) > 0
    is_legal = (flags & (flag.LEGAL | flag.UNIT) == flag.LEGAL) & (ranks > last)  # not `2 kg`
    is_main = ~is_aside & ~is_legal
    parts = english[lex.ADDED_IN_SIBLINGS] - english[lex.ADDED_IN_ALIASES]
    traits = {
        "number": flags & _NUMERIC > 0,
        "small_number": (flags & _NUMERIC > 0)
        & (tokens["amount"] < 40)
        & (np.roll(every, -1)[places] & flag.UNIT == 0),
        "unit": flags & flag.UNIT > 0,
        "sign": flags & flag.SIGN > 0,
        "negation": (flags & flag.NEGATION > 0) & ((flags & flag.DOTTED == 0) | (sizes[places] > 2)),  # not `No. 5`
        "short": np.where((flags & (_NUMERIC | flag.HAN) > 0) | is_legal, 0, (4 - sizes[places]).clip(0) / 3),
        "legal_form": is_legal,
        "bracketed": flags & flag.BRACKETED > 0,
        "before": is_main & (ranks < first),
        "within": is_main & (ranks > first) & (ranks < last),
        "after": is_main & (ranks > last),
        "rarest": 10 - english[lex.IN_NAMES].clip(0, 10),
        "commonest": english[lex.IN_NAMES],
        "proper": (english[lex.IN_NAMES] - english[lex.IN_PROSE]).clip(0),
        "added_parts": (parts + 4).clip(0, 10) * ~is_legal,
        "added_spares": english[lex.ADDED_IN_ALIASES],
        "seldom_spared": (english[lex.IN_NAMES] - english[lex.ADDED_IN_ALIASES]).clip(0),
        "swap_parts": (english[lex.SWAPPED_IN_SIBLINGS] - english[lex.SWAPPED_IN_ALIASES] + 2).clip(0, 10),
        "in_kb": np.log1p(own[0].clip(0, 100)),
        "share_of_kb": np.sqrt(own[0] / (len(kb.kinds) + 10)),
        "added_in_kb": np.sqrt(own[1] / (own[0] + 1)),
        "swapped_in_kb": np.sqrt(own[2] / (own[0] + 1)),
    }
    if name == "form":
        traits["siblings"] = np.log1p(tokens["siblings"].clip(0, 50).astype(np.float32))
    features = _most(pairs, count, traits) | {
        "words": np.sqrt(np.bincount(pairs, minlength=count)),
        "main_words": np.sqrt(np.bincount(pairs, is_main, count)),
        "minor_words": np.sqrt(np.bincount(owners, is_extra & is_minor, count)),
        "letters": np.bincount(pairs, sizes[places], count) / (np.bincount(owners, sizes, count) + 1e-6),
    }
    return {f"{name}_extra_{trait}": values for trait, values in features.items()}, places


def _near(left: Names, right: Names, ours: Side, kb: KBNames) -> tuple[Features, Array]:
    """The features of the tokens that are matched, but not exactly, and their places in `left`."""
    count, places = len(left.starts) - 1, np.flatnonzero(ours.how >= how.RESPELT)
    kinds, partners, words = ours.how[places], ours.partner[places], lex.lexicon().words
    a, b = left.tokens[places], right.tokens[partners]
    a_size, b_size = (np.diff(names.edges)[at] - 1 for names, at in ((left, places), (right, partners)))
    a_known, b_known = (words.find(one["key"])[:, [lex.IN_NAMES, lex.IN_PROSE]].max(axis=1) for one in (a, b))
    a_named, b_named = (lex.lexicon().is_named(one["key"]) | (known > 0) for one, known in ((a, a_known), (b, b_known)))
    together = lex.lexicon().pairs.find(a["key"] + b["key"]).T
    is_cut = (kinds == how.PREFIX) | (kinds == how.SQUEEZED) | (kinds == how.INITIAL)
    is_dotted = np.where(a_size < b_size, a["flags"], b["flags"]) & flag.DOTTED > 0
    is_changed, is_bare = ~is_cut & (kinds != how.SYNONYM), is_cut & ~is_dotted & (kinds != how.INITIAL)
    traits = {
        "unlikeness": is_changed * (1 - ours.likeness[places]),
        "shortness": is_changed / np.maximum(a_size, b_size),
        "first_letter": is_changed & (left.chars[left.edges[places]] != right.chars[right.edges[partners]]),
        "last_letter": is_changed
        & (left.chars[left.edges[places + 1] - 2] != right.chars[right.edges[partners + 1] - 2]),
        "both_words": is_changed * np.minimum(a_known, b_known),
        "both_named": is_changed & a_named & b_named,
        "mention_unheard": is_changed & ~a_named & b_named,
        "length_gap": is_changed * np.abs(a_size - b_size).clip(0, 4),
        "mention_word": is_changed * a_known,
        "form_word": is_changed * b_known,
        "in_kb": ~is_dotted * np.log1p(kb.words.find(a["key"])[:, 0].clip(0, 100)),
        "siblings": np.log1p(b["siblings"].clip(0, 50).astype(np.float32)),
        "parts_entities": together[lex.IN_SIBLINGS],
        "joins_aliases": together[lex.IN_ALIASES],
        "dotted": is_cut & is_dotted,
        "cut_is_word": is_bare * np.where(a_size < b_size, a_known, b_known) * (np.minimum(a_size, b_size) > 3),
        "cut_is_named": is_bare & a_named & b_named & (np.minimum(a_size, b_size) > 3),
        "cut_keeps": is_bare * ours.likeness[places],
        "cut_in_form": is_cut & (a_size > b_size),
    }
    return {
        f"near_{trait}": values for trait, values in _most(left.lists.owners[places], count, traits).items()
    }, places


def _first(names: Names, places: Array) -> Array:
    """For each name, the key of its first token among `places`, or 0."""
    keys = np.zeros(len(names.starts) - 1, np.uint64)
    keys[names.lists.owners[places[::-1]]] = names.tokens["key"][places[::-1]]
    return keys


def _with_qualifiers(left: Names, kb: KBNames, forms: Array, cosines: Array) -> Array:
    """A bare name gives way to the whole one, if that has more of the mention's tokens."""
    pairs = np.flatnonzero((kb.kinds[forms] == UNQUALIFIED) & (cosines < 0.999))
    if len(pairs):
        twice, names = left.take(np.tile(pairs, 2)), kb.letters.owned[kb.letters.owners[forms[pairs]]]
        matches = align(twice, kb.forms.take(np.append(forms[pairs], names)), lex.lexicon().synonyms)[0].how
        is_matched = (matches > 0) & (twice.tokens["flags"] & flag.MINOR == 0)
        bare, whole = twice.lists.reduce(np.add, is_matched.astype(int)).reshape(2, -1)
        forms = forms.copy()
        forms[pairs] = np.where(whole > bare, names, forms[pairs])
    return forms


def _differences(mentions: Mentions, kb: KBNames, candidates: Lists) -> Differences:
    found, count = closest(mentions.spelt, kb, candidates), len(candidates.items)
    left = mentions.names.take(candidates.owners)
    forms = _with_qualifiers(left, kb, found.forms, found.cosines)
    right = kb.forms.take(forms)
    ours, theirs, wholes = align(left, right, lex.lexicon().synonyms)
    (a, a_extra), (b, b_extra) = _extras(left, ours, kb, "mention"), _extras(right, theirs, kb, "form")
    near, near_places = _near(left, right, ours, kb)
    owners, their_owners = left.lists.owners, right.lists.owners
    kinds = np.bincount(owners * how.KINDS + ours.how, minlength=count * how.KINDS).reshape(count, how.KINDS)
    matched = np.flatnonzero(ours.how)
    is_back = (np.diff(ours.partner[matched]) < 0) & (np.diff(owners[matched]) == 0)
    numbers = matched[left.tokens["flags"][matched] & _NUMERIC > 0]
    is_number_back = (np.diff(ours.partner[numbers]) < 0) & (np.diff(owners[numbers]) == 0)
    scripts = [names.lists.reduce(np.bitwise_or, names.tokens["flags"]) for names in (left, right)]
    is_swap = (a["mention_extra_words"] > 0) & (b["form_extra_words"] > 0)
    swap = lex.lexicon().pairs.find(_first(left, a_extra) + _first(right, b_extra)).T * is_swap
    has_extras = a["mention_extra_words"] + b["form_extra_words"] > 0
    features = {
        "letters_cosine": found.cosines,
        "letters_of_mention": found.of_mention,
        "letters_of_form": (found.cosines**2 / (found.of_mention + 1e-6)).clip(0, 1),
        "letters_in_order": wholes[:, 0],
        "sounds_in_order": wholes[:, 1],
        "consonants_in_order": wholes[:, 2],
        "same_reading": ~has_extras & (kinds[:, how.ACRONYM :].sum(axis=1) == 0) & (kinds.sum(axis=1) > 0),
        "all_matched": ~has_extras,
        "equal_words": np.sqrt(kinds[:, how.EQUAL]),
        **{name: np.sqrt(kinds[:, kind]) for name, kind in _COUNTED.items()},
        "order_changes": np.sqrt(np.bincount(owners[matched[1:]], is_back, count)),
        "numbers_equal": np.sqrt(np.bincount(owners[numbers], minlength=count)),
        "numbers_reordered": np.bincount(owners[numbers[1:]], is_number_back, count) > 0,
        "numbers_differ": a["mention_extra_number"] * b["form_extra_number"],
        "units_differ": a["mention_extra_unit"] * b["form_extra_unit"],
        "legal_forms_differ": a["mention_extra_legal_form"] * b["form_extra_legal_form"],
        "words_swapped": np.minimum(a["mention_extra_main_words"], b["form_extra_main_words"]),
        "swap_parts_entities": swap[lex.IN_SIBLINGS],
        "swap_joins_aliases": swap[lex.IN_ALIASES],
        "other_script": (scripts[0] ^ scripts[1]) & (flag.FOREIGN | flag.VOWELLESS | flag.HAN) > 0,
        "closest_is_alias": kb.kinds[forms] == ALIAS,
        "closest_is_unqualified": kb.kinds[forms] == UNQUALIFIED,
        "form_words": np.sqrt(right.lists.lengths),
        "form_siblings": np.log1p(
            right.lists.reduce(np.maximum, right.tokens["siblings"]).clip(0, 50).astype(np.float32)
        ),
    }
    marks = np.zeros(len(owners) + len(their_owners), MARK)
    keys = marks["token"] = np.concatenate([left.tokens["key"], mixed(right.tokens["key"])])
    for kind, places in enumerate((a_extra, b_extra + len(owners), near_places)):
        marks["difference"][places], marks["kind"][places] = keys[places], kind
    marks["difference"][near_places] += keys[ours.partner[near_places] + len(owners)]
    by_pair = Lists.members(np.concatenate([owners, their_owners]), count)
    features |= a | b | near
    matrix = np.array([features[name] for name in COLUMNS], np.float32).T
    return Differences(matrix, Lists(by_pair.starts, marks[by_pair.items]))


class Compared:
    """A shard's pairs of a text and an entity. Each is compared once, however many mentions and rounds have it."""

    def __init__(self, shard: Shard, index: Index) -> None:
        self._mentions, self._kb = shard.derive(mention_names), index.names
        self._keys = np.zeros(0, np.int64)
        self._known = Differences(np.zeros((0, len(COLUMNS)), np.float32), Lists(starts_of([]), np.zeros(0, MARK)))

    def of(self, candidates: Lists) -> Differences:
        keys = (self._mentions.texts[candidates.owners] << 32) + candidates.items
        new = np.setdiff1d(keys, self._keys)
        if len(new):
            lists = Lists.grouped(new >> 32, new & 0xFFFFFFFF, len(self._mentions.spelt.keys))
            parts = [self._known, _differences(self._mentions, self._kb, lists)]
            lengths, marks = (
                np.concatenate([getattr(one.marks, name) for one in parts]) for name in ("lengths", "items")
            )
            self._known = Differences(np.concatenate([one.features for one in parts]), Lists(starts_of(lengths), marks))
            self._keys = np.concatenate([self._keys, new])
        order = self._keys.argsort()
        return self._known.take(order[self._keys[order].searchsorted(keys)])
