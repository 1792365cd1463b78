"""Other tools on the same job, each set up as its own documentation suggests, on two threads."""

import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
from data import timed

THREADS = 2


def _names(kb):
    return kb.select(pl.concat_str("name", pl.col("aliases").list.join(" "), separator=" ", ignore_nulls=True))[:, 0]


def tantivy_search(kb, mentions, k):
    """BM25 over names and aliases. Returns each mention's entity numbers, and the seconds of searching."""
    import tantivy

    schema = tantivy.SchemaBuilder()
    schema.add_text_field("names", tokenizer_name="folded", index_option="freq")
    schema.add_unsigned_field("number", fast=True)
    schema = schema.build()
    analyzer = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    analyzer = analyzer.filter(tantivy.Filter.lowercase()).filter(tantivy.Filter.ascii_fold()).build()
    with tempfile.TemporaryDirectory() as folder:
        index = tantivy.Index(schema, folder)
        index.register_tokenizer("folded", analyzer)
        writer = index.writer(1_000_000_000, 1)  # one segment, whose document numbers are the KB's
        for names in _names(kb):
            writer.add_document(tantivy.Document(names=names))
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
        searcher = index.searcher()
        assert searcher.num_segments == 1

        def search(mention):
            terms = [tantivy.Query.term_query(schema, "names", word, "freq") for word in analyzer.analyze(mention)]
            query = tantivy.Query.boolean_query([(tantivy.Occur.Should, term) for term in terms])
            return [address.doc for _, address in searcher.search(query, k, count=False).hits]

        def search_all():
            with ThreadPoolExecutor(THREADS) as pool:
                parts = pool.map(
                    lambda part: list(map(search, part)),
                    [mentions[at : at + 500] for at in range(0, len(mentions), 500)],
                )
                return [hits for part in parts for hits in part]

        return min((timed(search_all) for _ in range(3)), key=lambda run: run[1])


def bm25s_search(kb, mentions, k):
    import bm25s

    retriever = bm25s.BM25(backend="numba")
    retriever.index(bm25s.tokenize(_names(kb).to_list(), show_progress=False), show_progress=False)

    def search_all():
        words = [one or [""] for one in bm25s.tokenize(mentions, return_ids=False, show_progress=False)]
        return retriever.retrieve(words, k=k, n_threads=THREADS, show_progress=False).documents.tolist()

    return min((timed(search_all) for _ in range(2)), key=lambda run: run[1])  # the first run compiles


def rapidfuzz_scan(kb, mentions):
    """The best name for each mention by `ratio`, the quickest of its scorers, and the seconds that this took."""
    from rapidfuzz import fuzz, process, utils

    names = [utils.default_process(name) for name in kb["name"]]
    queries = [utils.default_process(mention) for mention in mentions]
    blocks = [queries[at : at + 256] for at in range(0, len(queries), 256)]
    return timed(
        lambda: np.concatenate(
            [
                process.cdist(block, names, scorer=fuzz.ratio, dtype=np.uint8, workers=THREADS).argmax(axis=1)
                for block in blocks
            ]
        )
    )


def plain_encoder_loop(name, inputs, batch_size=32):
    """The usual transformers loop in fp32, over token ids in their own order. Returns [CLS] vectors and seconds."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name, dtype=torch.float32).eval()

    @torch.inference_mode()
    def encode():
        batches = (inputs[at : at + batch_size] for at in range(0, len(inputs), batch_size))
        padded = (tokenizer.pad({"input_ids": list(map(list, batch))}, return_tensors="pt") for batch in batches)
        return torch.cat([model(**batch).last_hidden_state[:, 0] for batch in padded])

    return timed(encode)


def letter_tfidf(kb, mentions):
    """Each mention's best id and its cosine, by TF-IDF of the 2- and 3-grams of names and aliases."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    names = kb.select("id", "name")
    if "aliases" in kb.columns:
        names = names.vstack(kb.select("id", name=pl.col("aliases").str.split("|")).explode("name"))
    names = names.drop_nulls()
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 3), strip_accents="unicode", dtype=np.float32)
    known, asked = vectorizer.fit_transform(names["name"]).T.tocsr(), vectorizer.transform(mentions)
    blocks = ((asked[at : at + 256] @ known).toarray() for at in range(0, len(mentions), 256))
    best, cosines = map(np.concatenate, zip(*((one.argmax(axis=1), one.max(axis=1)) for one in blocks), strict=True))
    return names["id"][best], cosines
