"""Write a workspace, an index and a model into a new folder. Run it once for each new format, and commit the result."""

import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

from safetensors.numpy import load_file, save_file

from tabel_cli.cli import app
from tabel_cli.kb import embedding

EXAMPLES = Path(__file__).parents[2] / "examples"


def small_embedding(folder):
    """An index holds a copy of the embedding. This one keeps only the pieces that the example has."""
    shutil.copytree(embedding.SHIPPED, folder)
    text = " ".join(path.read_text(encoding="utf-8") for path in EXAMPLES.iterdir()).lower()
    pieces = (folder / "pieces.txt").read_text(encoding="utf-8").splitlines()
    kept = [at for at, piece in enumerate(pieces) if piece == "[UNK]" or piece.removeprefix("##") in text]
    (folder / "pieces.txt").write_text("".join(f"{pieces[at]}\n" for at in kept), encoding="utf-8")
    tensors = load_file(folder / "pieces.safetensors")
    save_file({name: tensor[kept] for name, tensor in tensors.items()}, folder / "pieces.safetensors")
    return folder


def main(out):
    out.mkdir()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(out):
        embedding.SHIPPED = small_embedding(Path(scratch, "embedding"))
        inputs = shutil.copytree(EXAMPLES, Path("inputs"))  # inside the workspace, so that no absolute path is stored
        (inputs / "decided.csv").write_text("mention,entity_id\nAtlantis,p10\n")
        for command in (
            "ingest inputs/trips.csv --kb inputs/places.csv",
            "train builtin --decisions inputs/decided.csv --out model",
            "link-rows-cols --model model --threshold 0.5",
            "export links.parquet",
        ):
            app([*command.split(), "-w", "."], standalone_mode=False)
        shutil.rmtree(inputs)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
