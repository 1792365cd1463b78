"""What int8 costs in accuracy on `dev`, for the model of `rocel.py quick`. Both runs use the cached entity vectors."""

from unittest.mock import patch

import data

from tabel_cli.evaluation.links import link_metrics
from tabel_cli.evaluation.scoring import count
from tabel_cli.linker import Linker
from tabel_cli.models.neural import encoder
from tabel_cli.models.rocel.reranker import Reranker
from tabel_cli.models.saved import describe
from tabel_cli.stages.settings import Settings
from tabel_cli.training.recipe.examples import documents_in, labelled_of


def scored(arguments):
    folder, index = arguments.work / "rocel" / "quick" / "R-C" / "model", data.wiki_index(arguments)
    linker = Linker.of(index, Settings(), models={"link-rows-cols": Reranker(folder, describe(folder), "cpu")})
    labelled = labelled_of(documents_in(data.tables_of(arguments, "dev")), index, linker=linker)
    metrics = link_metrics(count(labelled, linker, "link-rows-cols"))
    return {key: metrics[key] for key in ("inkb_accuracy", "accuracy")}


if __name__ == "__main__":
    given = data.parser(__doc__).parse_args()
    rows = [{"row encoder": "default", **scored(given)}]
    with patch.multiple(encoder, has_fast_int8=lambda device: False, has_fast_bf16=lambda device: False):
        rows.append({"row encoder": "fp32", **scored(given)})
    data.show("precision", rows, given.work)
