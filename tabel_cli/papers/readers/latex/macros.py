"""Fill in the author's simple macros. This works on text, since a macro's body need not be well formed on its own."""

import re
from pathlib import Path

from tabel_cli.errors import TabelError
from tabel_cli.papers.readers.latex.source import MAX_CHARACTERS

_DEFINITION = re.compile(
    r"\\(?:(?:re)?newcommand|providecommand|DeclareRobustCommand)\*?\s*\{?\s*\\([A-Za-z@]+)\s*\}?\s*(?:\[(\d)\]\s*)?(?:\[([^\]]*)\]\s*)?(?=[{\\])"
    r"|\\[ge]?def\s*\\([A-Za-z@]+)\s*((?:#\d)*)\s*(?=\{)"
)
_KEPT = re.compile(
    r"[a-z]*cite[a-z]*|caption|title|bibitem|newblock|multi(?:row|column)|begin|end|(?:sub)*section|paragraph|url|input"
)
_USE = re.compile(r"\\(?:([A-Za-z]+)|.)")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_TOKEN = re.compile(r"\s*(\\[A-Za-z]+|\\?.|)", re.DOTALL)
_OPTION = re.compile(r"\s*\[([^\]]{0,300})\]")
_ACRONYM = re.compile(r"\\new(?:acronym|abbreviation)\s*(?:\[[^\]]*\])?\{([^{}]*)\}\s*\{([^{}]{1,100})\}")
_ACRONYM_USE = re.compile(r"\\(?:[Gg]ls(?:pl|xtrshort)?|acrshort)\*?\{([^{}]*)\}")
_DEPTH = 8
_LONGEST_ARGUMENT = 100_000


def argument(text: str, at: int) -> tuple[str, int]:
    """The braced group or single token at `at`, and where it ends."""
    token = _TOKEN.match(text, at)
    assert token
    depth = 0
    for brace in _BRACE.finditer(text, token.start(1), at + _LONGEST_ARGUMENT) if token[1] == "{" else ():
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return text[token.end() : brace.start()], brace.end()
    return ("", at) if token[1] in "{}" else (token[1], token.end())


def expanded(document: str, styles: str, path: Path) -> str:
    macros: dict[str, tuple[int, str | None, str]] = {}
    for text in (styles, document):
        kept, done = [], 0
        while found := _DEFINITION.search(text, done):
            kept.append(text[done : found.start()])
            body, done = argument(text, found.end())
            name = found[1] or found[4]
            if not _KEPT.fullmatch(name) and not re.search(rf"\\{name}(?![A-Za-z])|\\[A-Za-z]*@", body):
                macros[name] = int(found[2] or (found[5] or "").count("#")), found[3], body
    document = "".join([*kept, text[done:]])
    acronyms = dict(_ACRONYM.findall(document))
    document = _ACRONYM_USE.sub(lambda use: f"{{{acronyms.get(use[1], use[1])}}}", document)
    for _ in range(_DEPTH):
        pieces, done, size = [], 0, 0
        for use in _USE.finditer(document):
            if use[1] in macros and use.start() >= done:
                pieces.append(document[done : use.start()])
                body, done = _call(document, use.end(), *macros[use[1]])
                pieces.append(body)
                size += len(body) + len(pieces[-2])
                if size > MAX_CHARACTERS:
                    raise TabelError(f"{path}: its macros expand to more than {MAX_CHARACTERS:,} characters")
        if not pieces:
            break
        document = "".join([*pieces, document[done:]])
    return document


def _call(text: str, at: int, count: int, default: str | None, body: str) -> tuple[str, int]:
    values = []
    if default is not None:
        given = _OPTION.match(text, at)
        values, at = ([given[1]], given.end()) if given else ([default], at)
    while len(values) < count:
        value, at = argument(text, at)
        values.append(value)
    if body.count("#") * max(map(len, values), default=0) > MAX_CHARACTERS:
        return " " * (MAX_CHARACTERS + 1), at
    filled = re.sub(r"#([1-9])", lambda found: "".join(values[int(found[1]) - 1 :][:1]), body)
    return filled + " " * bool(re.search(r"\\[A-Za-z]+$", filled[-40:])), at
