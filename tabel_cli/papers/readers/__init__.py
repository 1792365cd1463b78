"""Readers of papers."""

import re
from pathlib import Path

from tabel_cli.files import reading, suffix

PDF_ADVICE = (
    "tabel does not read PDF. Give the paper's LaTeX source or arXiv's HTML, which keep its tables whole; or turn it "
    "into TEI with a GROBID server: curl -F input=@paper.pdf localhost:8070/api/processFulltextDocument > paper.tei.xml"
)
_SIGNS = {
    "tei": ((".xml",), rb"<TEI\b"),
    "jats": ((".xml", ".nxml", ".jats"), rb"(?s)<!DOCTYPE (article|pmc-articleset)\b|<article\b.*<front\b"),
    "latexml": ((".html", ".htm", ".xhtml"), rb"""class=["']?ltx_(page_main|document)"""),
}


def marked_up_format(path: Path) -> str | None:
    """Which kind of paper an XML or HTML file holds, if any."""
    signs = {format: sign for format, (endings, sign) in _SIGNS.items() if suffix(path) in endings}
    if not signs:
        return None
    with reading(path) as stream:
        start = stream.read(1 << 20)  # a saved page may start with its styles
    return next((format for format, sign in signs.items() if re.search(sign, start)), None)
