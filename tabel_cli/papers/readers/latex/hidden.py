"""Remove what TeX would not print: comments, listings and the branches of conditionals that are never taken."""

import re

_COMMENT = re.compile(
    rb"\\(?:verb\*?|lstinline)(?P<mark>[^\sa-zA-Z*\[{])(?P<verbatim>[^\n]{0,300}?)(?P=mark)"
    rb"|(?P<kept>\\url\{[^}\n]*\}|\\.)|%[^\n]*(?:\n(?![ \t]*\n)[ \t]*)?"
)
_ESCAPES = {b"\\": rb"\textbackslash{}", b"~": rb"\textasciitilde{}", b"^": rb"\textasciicircum{}"}
_HIDDEN = re.compile(r"\\begin\{(comment|verbatim|lstlisting|minted)\}.*?(?:\\end\{\1\}|\Z)", re.DOTALL)
# `\iff` is a symbol, and tests such as `\ifthenelse{…}` have no `\fi`.
_CONDITIONAL = re.compile(
    r"\\\\|\\newif\s*\\[A-Za-z@]+|\\let\s*\\[A-Za-z@]+\s*=?\s*\\[A-Za-z@]+"
    r"|\\(iffalse|iftrue|else|fi|if(?!f\b)[A-Za-z@]*(?![A-Za-z@]*\{))(?![A-Za-z@])"
)


def uncommented(content: bytes) -> bytes:
    """`\\verb` becomes ordinary text here, as it may hold a `%`."""

    def kept(found: re.Match[bytes]) -> bytes:
        if found["verbatim"] is None:
            return found["kept"] or b""
        escaped = re.sub(rb"[\\~^#$%&_{}]", lambda sign: _ESCAPES.get(sign[0], b"\\" + sign[0]), found["verbatim"])
        return b"{" + escaped + b"}"

    return _COMMENT.sub(kept, content.replace(b"\r\n", b"\n"))


def shown(text: str) -> str:
    """Only `\\iffalse` and `\\iftrue` are decided. Of any other conditional, both branches stay."""
    text = _HIDDEN.sub("", text)
    pieces, done, hiding = [], 0, 0
    taken: list[bool | None] = []  # for each open conditional, whether its present branch is
    for found in _CONDITIONAL.finditer(text):
        if not found[1] or not (taken or found[1].startswith("if")):
            continue
        pieces.append("" if hiding else text[done : found.start()] + " ")
        done = found.end()
        last = None if found[1].startswith("if") else taken.pop()
        if found[1] != "fi":
            taken.append({"iffalse": False, "iftrue": True, "else": None if last is None else not last}.get(found[1]))
            hiding += taken[-1] is False
        hiding -= last is False
    return "".join([*pieces, "" if hiding else text[done:]])
