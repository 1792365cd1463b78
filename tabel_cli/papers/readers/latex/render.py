"""Parsed LaTeX as the text that it prints, with citations and bold type marked as S2abEL marks them."""

import logging
import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from pylatexenc import latex2text, latexwalker, macrospec

from tabel_cli.papers.readers import scripts
from tabel_cli.tables.table import citation

logging.getLogger("pylatexenc").setLevel(logging.ERROR)
_CITES = """cite citep citet citealp citealt citeauthor citeyear citeyearpar newcite shortcite Citet Citep citenum
    parencite textcite autocite footcite supercite citeA citeN"""
# By the form of their arguments: macros that print their last one, and macros that print nothing.
_LAST = {
    "{": "mbox hbox text textrm textsf texttt textsc textnormal emph underline uline mathrm mathbf mathcal "
    "mathsf boldsymbol bm sout hl colhead cutinhead sidehead textsubscript textsuperscript",
    "[{": "makecell thead shortstack Centerstack specialcell num tablenum",
    "[{{": "textcolor colorbox rotatebox parbox href bibinfo bibfield Block SI qty",
    "{[{": "scalebox raisebox",
    "*{{{": "resizebox multicolumn",
    "[{[{[{": "multirow",
}
_SILENT = {
    "[{": "color rowcolor cellcolor arrayrulecolor footnote tablefootnote tnote thanks "
    "SetCell SetCells SetRow SetColumn rowfont",
    "*{": "label vspace hspace phantom hphantom vphantom cline noalign hhline Xhline tablenotemark ref "
    "eqref autoref cref Cref bibliography bibliographystyle natexlab",
    "*[{": "includegraphics caption",
    "[": "toprule midrule bottomrule addlinespace hdashline footnotemark",
    "[{{": "rule setlength addtolength fontsize Xcline",
    "{{{": "specialrule",
}
_FORMS = {name: form for table in (_LAST, _SILENT) for form, names in table.items() for name in names.split()}
_PRINTS_NOTHING = {name for names in _SILENT.values() for name in names.split()}
_HEADINGS = ("section", "subsection", "subsubsection", "paragraph")
_RULES = re.compile(
    r"\\(?:cmidrule|cdashline)\s*(?:\[[^\]]*\])?\s*(?:\([^)]*\))?\s*\{[^}]*\}|\\[hv]skip\s*-?[\d.]+\s*[a-z]{2}"
    r"|(?:(?<=\\\\)|(?<=\\tabularnewline)|(?<=\\hline))\*?\s*"
    r"\[\s*[-+]?(?:[\d.,]+\s*(?:pt|e[xm]|[cm]m|in|bp|pc)|[\d.]*\\[a-z]+)\s*\]"
)
_SMALL = ("tiny", "scriptsize", "footnotesize", "small", "scriptstyle")
_XSPACE = "\ue00f"
_SIGNS = {"xspace": _XSPACE, "percent": "%", "nodata": "…", "textbackslash": "\\"} | dict.fromkeys(
    _SMALL, scripts.SMALL
)
_TABULARS = {
    "[{": "tabular longtable longtable* tblr longtblr talltblr booktabs tabu longtabu supertabular xtabular "
    "deluxetable deluxetable*",
    "{[{": "tabular* tabularx tabulary xltabular supertabular* xtabular*",
    "[{[": "NiceTabular",
    "{[{[": "NiceTabular* NiceTabularX",
}
TABULARS = {name: form for form, names in _TABULARS.items() for name in names.split()}


class Unreadable(Exception):
    pass


@cache
def _context() -> Any:
    context = latexwalker.get_default_latex_context_db()
    macros = _FORMS | dict.fromkeys(_CITES.split(), "*[[{")
    context.add_context_category(
        "tabel",
        prepend=True,
        macros=[macrospec.MacroSpec(name, form) for name, form in macros.items()],
        environments=[macrospec.EnvironmentSpec(name, form) for name, form in (TABULARS | {"minipage": "[{"}).items()],
    )
    return context


def parse(latex: str, *, strict: bool = False) -> list[Any]:
    latex = re.sub(r"(\\multirow\s*(?:\[\w\])?\s*\{[^{}]*\})\s*\*", r"\1{*}", _RULES.sub(" ", latex))
    try:
        return latexwalker.LatexWalker(latex, _context(), tolerant_parsing=not strict).get_latex_nodes()[0]
    except Exception as error:  # the parser fails in many ways on broken input
        raise Unreadable(str(getattr(error, "msg", type(error).__name__)).splitlines()[0]) from error


def arguments(node: Any) -> list[Any]:
    return list(node.nodeargd.argnlist) if node.nodeargd else []


class Renderer:
    def __init__(self, number: Callable[[str], int | None]) -> None:
        """`number` gives the reference that a key cites."""
        self._number = number
        self._symbols = latex2text.LatexNodes2Text()

    def prose(self, latex: str) -> str:
        try:
            return self.text(parse(latex), bold=False)
        except Unreadable:
            return ""

    def text(self, nodes: Iterable[Any], *, bold: bool = True) -> str:
        try:
            text = re.sub(rf"{_XSPACE}\s*(?=(?:</bold>)?[-.,:;!?)/'’{scripts.SUB}{scripts.SUP}])", "", self._all(nodes))
        except RecursionError as error:
            raise Unreadable("groups are nested too deeply") from error
        text = scripts.resolved(re.sub(f"{_XSPACE}(</bold>|)", r"\1 ", text))
        return re.sub(r"<bold>\s*</bold>" if bold else "</?bold>", "", text).strip()

    def _all(self, nodes: Iterable[Any]) -> str:
        return "".join(self._one(node) for node in nodes if node is not None)

    def _math(self, nodes: Iterable[Any]) -> str:
        return self._all(nodes).replace("_", scripts.SUB).replace("^", scripts.SUP)

    def _one(self, node: Any) -> str:
        if isinstance(node, latexwalker.LatexCharsNode):
            return node.chars
        if isinstance(node, latexwalker.LatexMathNode):
            return self._math(node.nodelist)
        if isinstance(node, latexwalker.LatexGroupNode):
            is_bold = any(getattr(child, "macroname", "") in ("bf", "bfseries") for child in node.nodelist)
            return f"<bold>{self._all(node.nodelist).strip()}</bold>" if is_bold else self._all(node.nodelist)
        if isinstance(node, latexwalker.LatexEnvironmentNode):
            return f" {self._all(node.nodelist)} "
        if isinstance(node, latexwalker.LatexMacroNode):
            name, last = node.macroname, arguments(node)[-1:]
            if name in _CITES.split():
                keys = re.findall(r"[^\s,{}]+", last[0].latex_verbatim()) if last and last[0] else []
                return "".join(f" {citation(number)}" for number in map(self._number, keys) if number)
            if name in _PRINTS_NOTHING or name in ("\\", "newline", "item", "newblock"):
                return " "
            if name in _SIGNS:
                return _SIGNS[name]
            if name in ("textsubscript", "textsuperscript"):
                return scripts.SUB + self._all(last) if name == "textsubscript" else scripts.raised(self._all(last))
            if name in ("SI", "qty"):
                return self._all(arguments(node)[1:])
            if name == "ensuremath":
                return self._math(last)
            if name == "textbf":
                return f"<bold>{self._all(last)}</bold>"
            if name in _HEADINGS:
                return f" {self._all(last).rstrip('.')}. "
            if name in _FORMS or name in ("textit", "textsl", "url"):
                return self._all(last)
        try:
            return self._symbols.node_to_text(node)
        except Exception:  # a symbol with arguments that it does not expect
            return " "
