"""How a mention's spelling compares with a candidate's names."""

from typing import NamedTuple

import numpy as np

from tabel_cli.kb.forms import ALIAS, ID, MAX_WORDS, UNQUALIFIED, initials
from tabel_cli.kb.index import Entities
from tabel_cli.kernels import Array, Texts, hash_span, step
from tabel_cli.models.builtin.cell_definitions import F
from tabel_cli.retrieval.queries import Queries

_TRIGRAMS = 8192
_TYPO, _SHORTENED, _INITIAL, _ABBREVIATED = 0.9, 0.8, 0.6, 0.5  # what an inexact word counts for


class Spelling(NamedTuple):
    """Scratch space, which holds the current mention."""

    letters: Array  # for each byte, a bit for each of its first 64 places in the mention
    trigrams: Array  # the last mention that had each
    used: Array  # the last pair that matched each
    mention_match: Array  # by word: how well it is matched
    form_match: Array
    partner: Array  # by word of the mention: the form's word


def new_spelling() -> Spelling:
    return Spelling(
        np.zeros(256, np.uint64),
        np.zeros(_TRIGRAMS, np.int32),
        np.zeros(_TRIGRAMS, np.int32),
        np.zeros(MAX_WORDS, np.float32),
        np.zeros(MAX_WORDS, np.float32),
        np.zeros(MAX_WORDS, np.int32),
    )


@step
def is_number(texts: Texts, word: int) -> bool:
    """The 0 of `8.0` is none, since `8` is the same version."""
    first = texts.chars[texts.edges[word]]
    return 48 <= first <= 57 and (first > 48 or texts.edges[word + 1] - texts.edges[word] > 1)


@step
def _trigram(chars: Array, at: int, first: int, last: int) -> int:
    before = chars[at - 1] if at > first else 0
    after = chars[at + 1] if at + 1 < last else 0
    return (before * 1021 + chars[at] * 131 + after * 7919) & (_TRIGRAMS - 1)


@step
def load_mention(words: Texts, mention: int, s: Spelling) -> None:
    first, last = words.edges[words.starts[mention]], words.edges[words.starts[mention + 1]]
    for byte in range(256):
        s.letters[byte] = 0
    for at in range(first, last):
        if at - first < 64:
            s.letters[words.chars[at]] |= np.uint64(1) << np.uint64(at - first)
        s.trigrams[_trigram(words.chars, at, first, last)] = mention + 1


@step
def _subsequence(chars: Array, first: int, last: int, length: int, s: Spelling) -> float:
    """The longest common subsequence as a share of both lengths, by Hyyrö's bit-parallel method."""
    state = ~np.uint64(0)
    last, length = min(last, first + 64), min(length, 64)
    for at in range(first, last):
        matches = state & s.letters[chars[at]]
        state = (state + matches) | (state - matches)
    common, state = 0, ~state
    while state:
        state &= state - np.uint64(1)
        common += 1
    return 2 * common / max(length + last - first, 1)


@step
def _nearness(left: Texts, i: int, right: Texts, j: int) -> float:
    """What two different words count for: a typo, a shortening, an initial, an abbreviation, or nothing."""
    a, b = left.edges[i], right.edges[j]
    a_size, b_size = left.edges[i + 1] - a, right.edges[j + 1] - b
    short, long = min(a_size, b_size), max(a_size, b_size)
    if left.chars[a] <= 57 or right.chars[b] <= 57:
        return 0.0
    head = tail = 0
    while head < short and left.chars[a + head] == right.chars[b + head]:
        head += 1
    while tail < short - head and left.chars[a + a_size - 1 - tail] == right.chars[b + b_size - 1 - tail]:
        tail += 1
    differing = long - head - tail
    swapped = differing == 2 and a_size == b_size and left.chars[a + head] == right.chars[b + head + 1]
    if long >= 4 and (differing == 1 or (swapped and left.chars[a + head + 1] == right.chars[b + head])):
        return _TYPO
    if head == short:
        return _INITIAL if short == 1 else _SHORTENED
    if (tail == short and short >= 3) or (long >= 7 and differing <= 2):
        return _SHORTENED
    if not head or short < 2:
        return 0.0
    found = 0
    for at in range(long):
        if found < short:
            x, y = (found, at) if a_size < b_size else (at, found)
            found += left.chars[a + x] == right.chars[b + y]
    return _ABBREVIATED if found == short else 0.0


@step
def mark_words(q: Queries, mention: int, mark: int, in_mention: Array) -> None:
    """`in_mention` gets `mark` for the mention's words, and its negative for words one typo away. 0 clears them."""
    words, variants = q.mentions, q.variants
    for at in range(words.starts[mention], words.starts[mention + 1]):
        for other in range(variants.starts[at], variants.starts[at + 1]):
            if in_mention[variants.items[other]] <= 0 and _nearness(words, at, variants, other) == _TYPO:
                in_mention[variants.items[other]] = -mark
        in_mention[words.items[at]] = mark


@step
def _closest_form(q: Queries, mention: int, kb: Entities, entity: int, in_mention: Array, s: Spelling, x: Array) -> int:
    words, forms = q.mentions, kb.forms
    first, last = words.edges[words.starts[mention]], words.edges[words.starts[mention + 1]]
    letters = hash_span(words.chars, first, last, -1) if last - first <= 8 else np.uint64(1)
    best, best_fit = kb.form_starts[entity], -1.0
    for form in range(kb.form_starts[entity], kb.form_starts[entity + 1]):
        same_spelling = kb.spellings[form, 0] == q.spellings[mention, 0]
        same_but_case = kb.spellings[form, 1] == q.spellings[mention, 1]
        if kb.kinds[form] == ID and not (same_but_case and q.names_id[mention]):
            continue
        start, end = forms.edges[forms.starts[form]], forms.edges[forms.starts[form + 1]]
        subsequence = 1.0 if same_but_case else _subsequence(forms.chars, start, end, last - first, s)
        shared = total = 0.0
        for at in range(forms.starts[form], forms.starts[form + 1]):
            rarity, mark = q.rarity[forms.items[at]], in_mention[forms.items[at]]
            total += rarity
            shared += rarity * ((mark > 0) + _TYPO * (mark < 0))
        words_fit = 2 * shared / (total + x[F.mention_rarity] + 1e-6)
        is_acronym = last - first <= 8 and (
            initials(forms, form, np.int64(0)) == letters or initials(forms, form, np.int64(1)) == letters
        )
        fit = max(subsequence + words_fit, 1.5 * is_acronym, 2.0 * (subsequence == 1)) + 0.5 * same_but_case
        fit += (
            0.1 * same_spelling - 0.2 * (kb.kinds[form] == ALIAS) * (subsequence < 1) - 0.15 * (kb.kinds[form] == ALIAS)
        )
        if fit > best_fit:
            best, best_fit = form, fit
            x[F.same_spelling], x[F.same_but_case], x[F.subsequence] = same_spelling, same_but_case, subsequence
            x[F.is_acronym] = is_acronym
    x[F.is_unqualified], x[F.is_alias] = kb.kinds[best] == UNQUALIFIED, kb.kinds[best] == ALIAS
    x[F.is_id] = kb.kinds[best] == ID
    return best


@step
def _align(words: Texts, mention: int, forms: Texts, form: int, s: Spelling) -> None:
    """Pair the words: the equal ones first, and then the near ones."""
    a, b = words.starts[mention], forms.starts[form]
    a_count, b_count = words.starts[mention + 1] - a, forms.starts[form + 1] - b
    for j in range(b_count):
        s.form_match[j] = 0
    for i in range(a_count):
        s.mention_match[i], s.partner[i] = 0, -1
        for j in range(b_count):
            if words.items[a + i] == forms.items[b + j] and (s.partner[i] < 0 or not s.form_match[j]):
                s.mention_match[i], s.partner[i] = 1, j
                if not s.form_match[j]:
                    s.form_match[j] = 1
                    break
    for i in range(a_count):
        for j in range(b_count if s.mention_match[i] < 1 else 0):
            nearness = _nearness(words, a + i, forms, b + j) if s.form_match[j] < 1 else 0.0
            if nearness > s.mention_match[i] + 1e-3 and (nearness == _SHORTENED or not s.form_match[j]):
                s.mention_match[i], s.partner[i] = nearness, j
        if s.partner[i] >= 0:
            s.form_match[s.partner[i]] = max(s.form_match[s.partner[i]], s.mention_match[i])


@step
def _codes(words: Texts, mention: int, forms: Texts, form: int, s: Spelling, x: Array) -> None:
    """Around a shared number, how far the letters agree, and whether they stop at the end of a word."""
    a, b = words.starts[mention], forms.starts[form]
    a_end, b_end = words.starts[mention + 1], forms.starts[form + 1]
    longest = 0
    for i in range(a, a_end):
        if not is_number(words, i) or s.mention_match[i - a] < 1:
            continue
        j = b + s.partner[i - a]
        left = right = 0
        while (
            words.edges[i] - left > words.edges[a]
            and forms.edges[j] - left > forms.edges[b]
            and words.chars[words.edges[i] - left - 1] == forms.chars[forms.edges[j] - left - 1]
            and left < 5
        ):
            left += 1
        while (
            words.edges[i] + right < words.edges[a_end]
            and forms.edges[j] + right < forms.edges[b_end]
            and words.chars[words.edges[i] + right] == forms.chars[forms.edges[j] + right]
            and right < 9
        ):
            right += 1
        length = left + right + 2 * (words.edges[i + 1] - words.edges[i])
        if length > longest:
            longest = length
            # The next word of each that the run does not finish: a short one is the code's own suffix.
            k, m = i, j
            while k < a_end and words.edges[k + 1] <= words.edges[i] + right:
                k += 1
            while m < b_end and forms.edges[m + 1] <= forms.edges[j] + right:
                m += 1
            a_suffix = k < a_end and words.edges[k + 1] - words.edges[k] <= 3 and s.mention_match[k - a] < 1
            b_suffix = m < b_end and forms.edges[m + 1] - forms.edges[m] <= 3 and s.form_match[m - b] < 1
            x[F.code_whole], x[F.code_clash] = not (a_suffix or b_suffix), a_suffix and b_suffix
    x[F.code_length] = min(longest, 20) / 10


@step
def compare_names(
    q: Queries, mention: int, kb: Entities, entity: int, pair: int, in_mention: Array, s: Spelling, x: Array
) -> None:
    """Fill in the features of the closest form. `s.mention_match` then says which of the mention's words it has."""
    form = _closest_form(q, mention, kb, entity, in_mention, s, x)
    words, forms = q.mentions, kb.forms
    if x[F.is_id] or (x[F.same_but_case] and words.starts[mention] == words.starts[mention + 1]):
        forms, form = words, mention  # it has no words of its own
    _align(words, mention, forms, form, s)
    a, b = words.starts[mention], forms.starts[form]
    a_count, b_count = words.starts[mention + 1] - a, forms.starts[form + 1] - b
    start, end, length = forms.edges[b], forms.edges[b + b_count], words.edges[a + a_count] - words.edges[a]
    same_letters = end - start == length
    for at in range(length if same_letters else 0):
        same_letters &= forms.chars[start + at] == words.chars[words.edges[a] + at]
    x[F.same_letters] = same_letters
    shared = 0
    for at in range(start, end):
        trigram = _trigram(forms.chars, at, start, end)
        shared += s.trigrams[trigram] == mention + 1 and s.used[trigram] != pair
        s.used[trigram] = pair
    x[F.trigram_dice] = 1.0 if same_letters else 2 * shared / max(length + end - start, 1)
    x[F.trigram_share] = 1.0 if same_letters else shared / max(length, 1)

    covered = exact = total = 1e-6
    previous, in_order = -1, True
    for i in range(a_count):
        if same_letters:
            s.mention_match[i] = 1
        match, rarity = s.mention_match[i], q.rarity[words.items[a + i]]
        total, covered, exact = total + rarity, covered + match * rarity, exact + (match == 1) * rarity
        if not match:
            x[F.rarest_extra_in_mention] = max(x[F.rarest_extra_in_mention], rarity)
            x[F.extra_in_mention] += 1
            x[F.number_extra_in_mention] = max(x[F.number_extra_in_mention], is_number(words, a + i))
        elif not same_letters:
            in_order &= s.partner[i] >= previous
            previous = s.partner[i]
            x[F.typos] += abs(match - _TYPO) < 0.01
            x[F.initials] += abs(match - _INITIAL) < 0.01
            x[F.shortenings] += abs(match - _SHORTENED) < 0.01 or abs(match - _ABBREVIATED) < 0.01
        x[F.number_matched] = max(x[F.number_matched], match == 1 and is_number(words, a + i))
    x[F.mention_covered], x[F.mention_exact], x[F.matched_rarity] = covered / total, exact / total, np.sqrt(covered)
    x[F.in_order] = in_order
    x[F.first_matched] = s.mention_match[0] if a_count else 1
    x[F.last_matched] = s.mention_match[a_count - 1] if a_count else 1
    covered = exact = total = 1e-6
    for j in range(b_count):
        if same_letters:
            s.form_match[j] = 1
        match, rarity = s.form_match[j], q.rarity[forms.items[b + j]]
        total, covered, exact = total + rarity, covered + match * rarity, exact + (match == 1) * rarity
        if not match:
            x[F.rarest_extra_in_form] = max(x[F.rarest_extra_in_form], rarity)
            x[F.extra_in_form] += 1
            x[F.number_extra_in_form] = max(x[F.number_extra_in_form], is_number(forms, b + j))
    x[F.form_covered], x[F.form_exact] = covered / total, exact / total
    x[F.form_first_matched] = s.form_match[0] if b_count else 1
    x[F.form_last_matched] = s.form_match[b_count - 1] if b_count else 1
    x[F.extra_in_mention], x[F.extra_in_form] = np.sqrt(x[F.extra_in_mention]), np.sqrt(x[F.extra_in_form])
    x[F.number_clash] = x[F.number_extra_in_mention] * x[F.number_extra_in_form]
    if x[F.number_matched] and not same_letters:
        _codes(words, mention, forms, form, s, x)
