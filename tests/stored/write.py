"""Write a workspace, an index and an adapted model into a new folder, with whichever tabel is on the Python path.

Run `PYTHONPATH=tests python tests/stored/write.py tests/stored/format-N` once for each new format, and commit the
result. `format-1` was written by commit 20ee6b4.
"""

import contextlib
import shutil
import sys
import tempfile
from pathlib import Path
from random import Random

import polars as pl
from safetensors.numpy import load_file, save_file
from worlds import EXAMPLES, names

from tabel_cli.cli import app
from tabel_cli.kb import embedding


def write_inputs(folder):
    """The example, and halls. `X Annex` is never the hall X, and decisions say so for the first half of them."""
    shutil.copytree(EXAMPLES, folder)
    halls = [f"{name} Hall" for name in names(Random(0), 80)]
    places = pl.read_csv(folder / "places.csv", infer_schema=False)
    pl.concat([places, pl.DataFrame({"id": halls, "name": halls})], how="diagonal").write_csv(folder / "places.csv")
    cells = [name + " Annex" * (at % 2) for at, name in enumerate(halls)]
    pl.DataFrame({"venue": cells}).write_csv(folder / "halls.csv")
    paris = " | ".join(pl.read_csv(folder / "trips.csv").row(1))
    decided = [(cell, None if at % 2 else cell, None) for at, cell in enumerate(cells[:40])]
    decided += [("Atlantis", "p10", None), ("Paris", "p01", None), ("Paris", "p02", paris)]
    pl.DataFrame(decided, dict.fromkeys(("mention", "entity_id", "row_text"), str), orient="row").write_csv(
        folder / "decided.csv"
    )


def small_embedding(folder):
    """An index holds a copy of the embedding. This one keeps only the pieces that the inputs have."""
    shutil.copytree(embedding.SHIPPED, folder)
    text = " ".join(path.read_text(encoding="utf-8") for path in Path("inputs").iterdir()).lower()
    pieces = (folder / "pieces.txt").read_text(encoding="utf-8").splitlines()
    kept = [at for at, piece in enumerate(pieces) if piece == "[UNK]" or piece.removeprefix("##") in text]
    (folder / "pieces.txt").write_text("".join(f"{pieces[at]}\n" for at in kept), encoding="utf-8")
    tensors = load_file(folder / "pieces.safetensors")
    save_file({name: tensor[kept] for name, tensor in tensors.items()}, folder / "pieces.safetensors")
    return folder


def main(out):
    out.mkdir()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(out):
        write_inputs(Path("inputs"))  # inside the workspace, so that their relative paths move with it
        whole = embedding.embedding_digest()
        embedding.embedding_digest = lambda folder: whole  # so that the shipped model accepts the small one
        embedding.SHIPPED = small_embedding(Path(scratch, "embedding"))
        for command in (
            "link inputs/trips.csv inputs/halls.csv --kb inputs/places.csv --out unadapted.parquet",
            "train builtin --decisions inputs/decided.csv --out model",
            "disambiguate --model model",
            "link-rows-cols --model model --threshold 0.5",
            "export links.parquet",
        ):
            app([*command.split(), "-w", "."], standalone_mode=False)
        shutil.rmtree("inputs")
        for path in Path().rglob("*.json*"):
            path.write_bytes(path.read_bytes().replace(bytes(Path.cwd()), b"/elsewhere"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
