"""tabel against its peers on `wikilinks-r`, all in one run on the same cores."""

from random import Random

import data
import numpy as np
import peers
import polars as pl
from matplotlib.figure import Figure

from tabel_cli.evaluation.links import gold_ranks
from tabel_cli.kernels import Lists, starts_of
from tabel_cli.retrieval import bm25f
from tabel_cli.stages.retrieve import search
from tabel_cli.tables.shard import Shard
from tabel_cli.training.recipe.examples import documents_in, labelled_of

SET, K, SAMPLE = "wikilinks-r", 50, 512
BERT_LARGE = "google-bert/bert-large-uncased"


def quality(labelled, candidates):
    ranks = gold_ranks(labelled, candidates)[labelled.answers.lengths > 0]
    return {"recall@50": round(100 * np.mean(ranks < K), 1), "inkb_accuracy": round(100 * np.mean(ranks == 0), 1)}


def retrieval(labelled, kb):
    """The peers get each distinct mention once. Every time is the best of a few runs, with the index in memory."""
    mentions = labelled.shard.mentions["mention"]
    distinct, which = mentions.unique().sort(), (mentions.rank("dense") - 1).to_numpy().astype(np.int64)

    def best(work):
        return min((data.timed(work) for _ in range(3)), key=lambda run: run[1])

    runs = {"tabel retrieve": best(lambda: search("bm25f", Shard(labelled.shard.frames), labelled.index, K, None))}
    found, seconds = best(lambda: bm25f.search(labelled.index, distinct, K)[0])
    runs["tabel, plain BM25F"] = found.take(which), seconds
    for name, peer in (("tantivy", peers.tantivy_search), ("bm25s", peers.bm25s_search)):
        hits, seconds = peer(kb, distinct.to_list(), K)
        runs[name] = Lists(starts_of(list(map(len, hits))), np.concatenate(hits).astype(np.int32)).take(which), seconds
    hits, seconds = peers.rapidfuzz_scan(kb, distinct.to_list())
    runs["rapidfuzz"] = Lists.padded(hits[which, None]), seconds
    return [
        {"system": name, "seconds": round(seconds, 2), **quality(labelled, found)}
        for name, (found, seconds) in runs.items()
    ]


def row_inputs(labelled, encoder, count):
    """RoCEL's inputs for the first `count` mentions of some tables."""
    from tabel_cli.models.options import Training
    from tabel_cli.models.rocel.serialise import Serialiser, mentions_of

    mentions = mentions_of(labelled.shard)
    mentions = [
        one for at in Random(0).sample(range(0, len(mentions) - 32, 32), count // 32) for one in mentions[at : at + 32]
    ]
    serialiser = Serialiser(encoder, Training(max_tokens=32), mentions)
    return [serialiser.row(mention)[0] for mention in mentions]


def inference(labelled, name, count):
    import torch

    from tabel_cli.models.neural.encoder import Encoder

    encoder = Encoder(name, "cls").for_prediction()
    inputs = row_inputs(labelled, encoder, count)
    encoder.encode(inputs[:32])
    ours, seconds = data.timed(lambda: encoder.encode(inputs))
    theirs, plain = peers.plain_encoder_loop(name, [one.ids for one in inputs])
    rates = {"plain fp32, mentions/s": round(count / plain, 1), "tabel, mentions/s": round(count / seconds, 1)}
    cosine = float(torch.cosine_similarity(ours, theirs).min())
    return {"encoder": name, **rates, "ratio": round(plain / seconds, 2), "lowest cosine": round(cosine, 4)}


def plot(rows, mentions, out):
    figure = Figure(figsize=(6.4, 3.8), dpi=110, layout="constrained")
    axes = figure.subplots()
    for row in rows:
        point, is_ours = (mentions / row["seconds"], row["inkb_accuracy"]), row["system"].startswith("tabel")
        axes.scatter(*point, color="C0" if is_ours else "0.4")
        axes.annotate(row["system"], point, (0, 6), textcoords="offset points", ha="center", fontsize=8)
    axes.set(xscale="log", xlabel="mentions/s", ylabel="inkb_accuracy", title=SET)
    axes.margins(0.2)
    figure.savefig(out)


def link(arguments):
    """The median of three runs."""
    work = arguments.work
    job = "link", data.tables_of(arguments, SET), "--kb", work / "wiki-index", "--out", work / "links.csv"
    return sorted((data.tabel(*job, "-w", data.fresh(work / SET)) for _ in range(3)), key=lambda run: run[1])[1]


def quick(arguments):
    labelled = labelled_of(documents_in(data.tables_of(arguments, SET)), data.wiki_index(arguments))
    _, seconds, peak = link(arguments)
    yield {"system": "tabel link", "seconds": round(seconds, 1), "peak GB": round(peak, 2)}
    kb = pl.read_parquet(arguments.data / "wiki" / "kb" / "*.parquet")
    seconds = peers.rapidfuzz_scan(kb, labelled.shard.mentions["mention"].unique().to_list())[1]
    yield {"system": "rapidfuzz", "seconds": round(seconds, 1)}


def main():
    parser = data.parser(__doc__)
    parser.add_argument("--quick", action="store_true", help="only time link and rapidfuzz")
    arguments = parser.parse_args()
    if arguments.quick:
        data.show("link and rapidfuzz", list(quick(arguments)), arguments.work)
        return
    work, index, tables = arguments.work, arguments.work / "wiki-index", data.tables_of(arguments, SET)
    runs = {
        "index": data.tabel("index", arguments.data / "wiki" / "kb", "--out", data.fresh(index), "-w", work / "index")
    }
    runs["link"] = link(arguments)
    runs["--help"] = data.tabel("--help")
    costs = [
        {"command": name, "seconds": round(seconds, 2), "peak GB": round(peak, 2)}
        for name, (_, seconds, peak) in runs.items()
    ]
    data.show("commands", costs, work)

    labelled = labelled_of(documents_in(tables), data.wiki_index(arguments))
    mentions, kb = len(labelled.shard.mentions), pl.read_parquet(arguments.data / "wiki" / "kb" / "*.parquet")
    # This goes first: after bm25s has run in a process, PyTorch's plain loop is twenty times slower.
    encoders = [inference(labelled, data.MINILM, 8 * SAMPLE), inference(labelled, BERT_LARGE, SAMPLE)]
    data.show("transformer inference", encoders, work)
    rows, metrics = retrieval(labelled, kb), data.evaluated(work / SET)
    rows.append(
        {"system": "tabel link", "seconds": round(runs["link"][1], 2), "inkb_accuracy": metrics["inkb_accuracy"]}
    )
    seconds = round(mentions / encoders[1]["plain fp32, mentions/s"])
    rows.append({"system": "RoCEL (the paper's accuracy)", "seconds": seconds, "inkb_accuracy": 84.4})
    data.show("peers", [row | {"mentions/s": round(mentions / row["seconds"])} for row in rows], work)
    plot([row for row in rows if "plain" not in row["system"]], mentions, work / "results" / "accuracy-and-speed.png")


if __name__ == "__main__":
    main()
