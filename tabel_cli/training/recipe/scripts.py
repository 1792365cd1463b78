"""English names in the guise of other languages, of whose words the lexicon and the embedding know nothing."""

import re
import zlib
from collections.abc import Callable

_LATIN = "abcdefghijklmnopqrstuvwxyz"
_CYRILLIC = "а б к д е ф г х и й к л м н о п к р с т у в в кс и з"
_ARABIC = "ا ب ك د - ف غ ه ي ج ك ل م ن و ب ق ر س ت و ف و كس ي ز"


def _by_letter(letters: list[str]) -> Callable[[str], str]:
    table = {ord(old): new.strip("-") for old, new in zip(_LATIN, letters, strict=True)}
    table |= {ord(chr(old).upper()): new.upper() for old, new in table.items()}
    return lambda name: name.translate(table)


def han(name: str) -> str:
    """Each word becomes two or three characters, so a typo does not survive it."""

    def characters(word: re.Match[str]) -> str:
        code = zlib.crc32(word[0].strip().lower().encode())
        return "".join(chr(0x4E00 + (code >> 10 * at) % 1500) for at in range(2 + code % 5 // 4))

    return re.sub(r"[^\W\d]+ ?", characters, name)


cyrillic, arabic = _by_letter(_CYRILLIC.split()), _by_letter(_ARABIC.split())
cipher = _by_letter(list("ekfgihjlomnprsutvwbzacdxyq"))
GUISES = [cipher, cipher, cipher, cyrillic, arabic]
