"""Rebuild the models that tabel ships, in place."""

import curriculum
import data
import polars as pl

from tabel_cli.kb import embedding
from tabel_cli.models.builtin import training
from tabel_cli.models.saved import shipped

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"


def main():
    parser = data.parser(__doc__)
    parser.add_argument("--only", choices=["tables", "papers"], help="rebuild one of the two")
    parser.add_argument(
        "--embedding", action="store_true", help="distil the word-piece vectors first; use a new work folder"
    )
    arguments = parser.parse_args()
    if arguments.embedding:
        from tabel_cli.models.builtin.distil import distil

        distil(
            pl.read_parquet(arguments.data / "wiki" / "kb" / "*.parquet").sample(200_000, seed=0),
            TEACHER,
            embedding.SHIPPED,
        )
    if arguments.only != "papers":
        training.fit(curriculum.lessons(arguments)).save(shipped(papers=False))
    if arguments.only != "tables":
        workspace = ("--workspace", arguments.work / "sci")
        data.tabel("ingest", arguments.data / "sci" / "labelled", "--kb", arguments.data / "sci" / "kb", *workspace)
        data.tabel("train", "builtin", "--out", shipped(papers=True), *workspace)


if __name__ == "__main__":
    main()
