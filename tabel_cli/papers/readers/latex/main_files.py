"""Which of the documents in a folder or an archive are papers?"""

import re
from pathlib import Path, PurePosixPath

from tabel_cli.errors import TabelError
from tabel_cli.papers.readers.latex.hidden import uncommented
from tabel_cli.progress import log

_PART = re.compile(rb"\\documentclass\s*(?:\[[^\]]*\])?\s*\{(standalone|subfiles)\}")
_INPUT = re.compile(rb"\\(?:input|include|subfile)\s*\{(?:\./)?([^{}]*?)(?:\.tex)?\}")
_TEMPLATE_TITLE = re.compile(
    rb"(?is)\\(?:icml)?title\s*(?:\[[^\]]*\])?\{[^}]{0,100}(?:(formatting|submission|author)s?\s+(instructions|guidelines)"
    rb"|(instructions|guidelines)\s+for[^}]{1,50}(authors?|proceedings|submissions)|(latex|paper|conference)\W+template"
    rb"|bare demo|name of the title)"
)
_MAIN = re.compile(r"(?i)main|ms|paper|manuscript|article")
_SECONDARY = re.compile(r"(?i)(?<![a-z])(template|sample|rebuttal|response|cover|supp|appendix)")


def main_files(path: Path, files: dict[str, bytes]) -> list[str]:
    """An archive holds one paper. A folder holds several, unless one file is plainly its main one."""
    texts = {name: uncommented(content) for name, content in sorted(files.items()) if name.lower().endswith(".tex")}
    if not texts:
        raise TabelError(f"{path}: holds no .tex file")
    inputs = {
        name: {str(PurePosixPath(name).parent / f"{one.decode(errors='replace')}.tex") for one in _INPUT.findall(text)}
        for name, text in texts.items()
    }
    included = set().union(*(own - {name} for name, own in inputs.items()))
    whole = [
        name
        for name, text in texts.items()
        if (b"\\begin{document}" in text or b"\\documentclass" in text) and not _PART.search(text)
    ]
    documents = [name for name in whole if name not in included] or whole

    def standing(name: str) -> tuple[bool, ...]:
        file = PurePosixPath(name)
        is_main = len(file.parts) == min(name.count("/") for name in texts) + 1 and bool(_MAIN.fullmatch(file.stem))
        has_bbl = not path.is_dir() and name[:-4] + ".bbl" in files  # arXiv wants one for the main file
        return not _TEMPLATE_TITLE.search(texts[name]), is_main, not _SECONDARY.search(file.stem), has_bbl

    best = max(map(standing, documents or texts))
    chosen = [name for name in documents or texts if standing(name) == best]
    if not (path.is_dir() and documents):
        chosen = [max(chosen, key=lambda name: sum(len(texts.get(one, b"")) for one in (name, *inputs[name])))]
    if skipped := [name for name in documents if name not in chosen]:
        read = f"{chosen[0]} is read as the paper" if len(chosen) == 1 else f"{len(chosen)} papers are read"
        log.warning(f"{path}: {read}, and not {', '.join(skipped)}; name such a file to read it")
    return chosen
