"""The back ends that find a mention's candidates."""

from tabel_cli.errors import TabelError

BACKENDS = ("bm25f", "dense", "sources", "context", "elasticsearch")


def backend_names(backend: str) -> list[str]:
    names = [name.strip().lower() for name in backend.split("+")]
    for name in names:
        if name not in BACKENDS:
            raise TabelError(f'--backend: "{name}" is unknown; choose from {", ".join(BACKENDS)}, joined by +')
    return list(dict.fromkeys(names))
