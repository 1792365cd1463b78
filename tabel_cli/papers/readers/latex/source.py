"""The files of one paper, and its main document with every `\\input` filled in."""

import posixpath
import re
import tarfile
from pathlib import Path

from tabel_cli.errors import TabelError
from tabel_cli.files import damage_in, decoding, plain_name, reading, suffix
from tabel_cli.papers.readers.bundle import files_in
from tabel_cli.papers.readers.latex.hidden import shown, uncommented
from tabel_cli.papers.readers.latex.main_files import main_files
from tabel_cli.progress import log

MAX_CHARACTERS = 20_000_000  # of a document with its inputs and macros filled in
_ENDINGS = (".tex", ".bbl", ".bib", ".sty", ".tbl", ".ltx")
_INPUT = re.compile(
    r"\\(?:sub)?import\s*\{([^{}]*)\}\s*\{([^{}]*)\}|\\(?:input|include|subfile)(?:\s*\{([^{}]*)\}|\s+([\w./-]+))"
)


class Source:
    def __init__(self, path: Path, encoding: str) -> None:
        self.path, self._encoding = path, encoding
        self.name = re.sub(r"\.(tar|tgz|zip|tex)$", "", str(plain_name(path)), flags=re.IGNORECASE)
        self._main: str | None = None
        self._files: dict[str, bytes] = {}
        with damage_in(path):
            is_bundle = path.is_dir() or suffix(path) in (".tar", ".tgz", ".zip") or tarfile.is_tarfile(path)
        if is_bundle:
            self._files = files_in(path, _ENDINGS)
        else:
            self._main = path.name
            with reading(path) as stream:
                self._files = {path.name: stream.read(MAX_CHARACTERS + 1)}
        self._is_bundle = is_bundle
        self.papers: list[Path] = []  # the papers of a folder that holds several
        if is_bundle:
            self._main, *others = main_files(path, self._files)
            self.papers = [path / name for name in (self._main, *others)] if others else []

    def text(self, name: str) -> str | None:
        """A file, named as the main one would name it. A lone file may use those in and below its own folder."""
        name = posixpath.normpath(posixpath.join(posixpath.dirname(self._main or ""), name.strip().strip('"')))
        if not self._is_bundle and name not in self._files and name.lower().endswith(_ENDINGS) and "\0" not in name:
            file = (self.path.parent / name).resolve()
            if file.is_relative_to(self.path.parent.resolve()) and len(name) < 250 and file.is_file():
                self._files[name] = file.read_bytes()
        if name not in self._files:
            return None
        content = self._files[name] if name.endswith(".bib") else uncommented(self._files[name])
        with decoding(f"{self.path}: {name}" if self._is_bundle else self.path.parent / name, self._encoding):
            return shown(content.decode(self._encoding).removeprefix("\ufeff"))

    def beside_main(self, ending: str) -> str | None:
        return self.text(posixpath.splitext(posixpath.basename(self._main or ""))[0] + ending)

    def all_ending(self, ending: str) -> list[str]:
        folder = posixpath.dirname(self._main or "") or "."
        return [
            self.text(posixpath.relpath(name, folder)) or "" for name in sorted(self._files) if name.endswith(ending)
        ]

    def styles(self) -> str:
        """The author's own packages. A publisher's style is TeX programming, and is left alone."""
        names = re.findall(
            r"\\usepackage\s*\{([^{}]*)\}", self.beside_main(posixpath.splitext(self._main or "")[1]) or ""
        )
        found = (self._files.get(name.strip() + ".sty", b"@") for group in names for name in group.split(","))
        return "\n".join(uncommented(one).decode(self._encoding, "replace") for one in found if b"@" not in one)

    def document(self) -> str:
        room = MAX_CHARACTERS

        def filled(name: str, open_names: tuple[str, ...]) -> str:
            nonlocal room
            text = self.text(name if name.endswith(".tex") else name + ".tex") or self.text(name)
            if text is None or name in open_names or len(open_names) > 20:
                log.warning(
                    f'{self.path}: the input "{name}" is skipped, as it is not in the source or includes itself'
                )
                return ""
            room -= len(text) + 1000
            if room < 0:
                raise TabelError(f"{self.path}: the document has more than {MAX_CHARACTERS:,} characters")
            if open_names and "\\begin{document}" in text and "\\documentclass" in text:
                text = text.partition("\\begin{document}")[2].partition("\\end{document}")[0]
            return _INPUT.sub(
                lambda found: filled(
                    posixpath.join(*filter(None, found.groups()), "").rstrip("/"), (*open_names, name)
                ),
                text,
            )

        return filled(posixpath.basename(self._main or ""), ())
