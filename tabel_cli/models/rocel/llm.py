"""The paper's language-model baseline: show a table and a mention, and let the model name or pick the entity."""

import html
import json
import re
import string
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import unquote

import numpy as np
import polars as pl
import torch
import transformers

from tabel_cli.errors import TabelError
from tabel_cli.kb.index import Index
from tabel_cli.kernels import Lists
from tabel_cli.models.labelled import LabelledShard
from tabel_cli.models.neural.chat import Message, prompt
from tabel_cli.models.neural.encoder import choose_device, has_fast_bf16, on_device, pretrained, pretrained_model
from tabel_cli.models.options import Training
from tabel_cli.models.protocols import Scored
from tabel_cli.models.rocel.serialise import Mention, mentions_of
from tabel_cli.models.saved import save_model
from tabel_cli.progress import track
from tabel_cli.tables.shard import Shard

KIND = "llm"
PAPER = {"encoder": "meta-llama/Meta-Llama-3-8B-Instruct", "batch_size": 8}
_CHOICES, _EXAMPLES = 10, 3
_CELL_CHARACTERS, _COLUMNS = 80, 6  # of a cell, and to each side of the mention
_TASKS = {
    "generate": "Reply with the title of the encyclopedia article about the marked mention, and nothing else.",
    "rerank": "Reply with the letter of the option that the marked mention refers to, and nothing else.",
}


def table_text(mention: Mention, layout: str, table_format: str) -> str:
    escape = html.escape if table_format == "html" else str
    cells = [cell for cell in mention.around(layout) if abs(cell[1] - mention.col) <= _COLUMNS]
    texts = {cell: escape(" ".join(mention.cell(*cell).split())[:_CELL_CHARACTERS]) for cell in cells}
    texts[mention.row, mention.col] = f"<MENTION> {escape(mention.text[: 3 * _CELL_CHARACTERS])} </MENTION>"
    rows, cols = (sorted({cell[axis] for cell in cells}) for axis in (0, 1))
    headers = [escape(mention.header(col)[:_CELL_CHARACTERS] or f"column {col + 1}") for col in cols]
    grid = [[texts.get((row, col), "") for col in cols] for row in rows]
    if table_format == "json":
        return "\n".join(json.dumps(dict(zip(headers, row, strict=True)), ensure_ascii=False) for row in grid)
    if table_format == "markdown":
        lines = ([cell.replace("|", "\\|") for cell in row] for row in [headers, ["---"] * len(cols), *grid])
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)
    if table_format == "html":
        tagged = (
            "".join(f"<{tag}>{cell}</{tag}>" for cell in row)
            for tag, own in (("th", [headers]), ("td", grid))
            for row in own
        )
        return "<table>" + "".join(f"<tr>{row}</tr>" for row in tagged) + "</table>"
    return " | ".join(
        "; ".join(f"{header}: {cell}" for header, cell in zip(headers, row, strict=True) if cell) for row in grid
    )


def _question(mention: Mention, choices: pl.DataFrame, options: Training) -> Message:
    lines = [f"Caption: {mention.metadata[:300]}", "Table:", table_text(mention, options.layout, options.table_format)]
    if options.task == "rerank":
        described = zip(string.ascii_uppercase, choices.iter_rows(), strict=False)
        lines += ["Options:", *(f"{letter}. {name}: {(text or '')[:100]}" for letter, (name, text) in described)]
    return {"role": "user", "content": "\n".join(lines)}


def _choices(shard: Shard) -> Lists:
    candidates = Lists.of(shard["retrieve"]["candidates"])
    return candidates.where(candidates.ranks < _CHOICES)


def fit(shards: Iterable[LabelledShard], given: Training, out: Path) -> None:
    """Nothing is trained. The folder keeps the prompt, with three worked examples from the labelled tables."""
    options, examples = given.or_else(**PAPER), list[Message]()
    options.check_without(())
    pretrained(transformers.AutoTokenizer, options.encoder)
    for labelled in shards:
        choices, mentions = _choices(labelled.shard), mentions_of(labelled.shard)
        right = np.flatnonzero(labelled.is_right(choices)).tolist()
        for pair in Random(options.seed).sample(right, min(_EXAMPLES - len(examples) // 2, len(right))):
            at, rank = choices.owners[pair], int(choices.ranks[pair])
            entities = labelled.index.take(choices.between(at, at + 1).items, ["name", "description"])
            answer = string.ascii_uppercase[rank] if options.task == "rerank" else entities["name"][rank]
            examples += [_question(mentions[at], entities, options), {"role": "assistant", "content": answer}]
        if len(examples) == 2 * _EXAMPLES:
            break
    save_model(out, KIND, {"options": options.to_json(), "examples": examples}, {})


def entities_named(answers: Sequence[str], index: Index) -> list[int]:
    """The first entity with each answer as its name or id, or -1. A Wikipedia address counts as its title."""
    lines = (unquote((answer.strip().splitlines() or [""])[0].rpartition("/wiki/")[2]) for answer in answers)
    titles = [line.strip("\"'* ").replace("_", " ").lower() for line in lines]
    wanted, numbers, first = {*titles, *(title.removesuffix(".") for title in titles)} - {""}, dict[str, int](), 0
    for batch in index.batches(["name", "id"]):
        for column in batch.select(pl.all().str.replace_all("_", " ").str.to_lowercase()):
            for at in column.is_in(list(wanted)).arg_true():
                numbers.setdefault(column[at], first + at)
        first += len(batch)
    return [numbers.get(title, numbers.get(title.removesuffix("."), -1)) for title in titles]


class LanguageModel:
    threshold = 0.5  # an answer scores 1, which is no probability

    def __init__(self, folder: Path, manifest: dict[str, Any], device: str) -> None:
        self.options = Training.from_json(manifest["options"])
        self._examples: list[Message] = manifest["examples"]
        self._device, name = choose_device(device), self.options.encoder
        self._tokenizer = pretrained(transformers.AutoTokenizer, name, padding_side="left")
        if not self._tokenizer.chat_template:
            raise TabelError(f'"{name}" is not a chat model: it has no chat template')
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        dtype = torch.bfloat16 if has_fast_bf16(self._device) else torch.float32
        self._model = on_device(pretrained_model(transformers.AutoModelForCausalLM, name, dtype), device)
        self._batch_size = self.options.batch_size

    def _answers(self, questions: list[Message]) -> list[str]:
        """To as many of the first questions as fit the device."""
        while True:
            batch = questions[: self._batch_size]
            texts = [prompt(self._tokenizer, _TASKS[self.options.task], [*self._examples, own]) for own in batch]
            prompts = self._tokenizer(texts, add_special_tokens=False, padding=True, return_tensors="pt")
            length = 4 if self.options.task == "rerank" else 24
            try:
                inputs = {name: prompts[name].to(self._device) for name in ("input_ids", "attention_mask")}
                replies = self._model.generate(**inputs, max_new_tokens=length, do_sample=False)
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise TabelError("the GPU has no room for even one prompt; use --device cpu") from None
                self._batch_size = len(batch) // 2
            else:
                replies = replies[:, prompts["input_ids"].shape[1] :]
                return self._tokenizer.batch_decode(replies, skip_special_tokens=True)

    def link(self, shard: Shard, index: Index) -> Scored:
        choices, mentions, answers = _choices(shard), mentions_of(shard), list[str]()
        entities = index.take(choices.items, ["name", "description"])
        questions = [
            _question(one, entities[choices.starts[at] : choices.starts[at + 1]], self.options)
            for at, one in enumerate(mentions)
        ]
        with track("ask", len(questions), "mentions") as advance:
            while len(answers) < len(questions):
                answers += (batch := self._answers(questions[len(answers) : len(answers) + self._batch_size]))
                advance(len(batch))
        if self.options.task == "generate":
            found = Lists.padded(np.array(entities_named(answers, index))[:, None])
        else:
            letters = (re.match(r"\W*([A-Z])(?:$|[^\w ]|\s*$)", answer) for answer in answers)
            ranks = np.array([string.ascii_uppercase.index(letter[1]) if letter else -1 for letter in letters])
            found = choices.where(choices.ranks == ranks[choices.owners])
        return Scored(found, np.ones(len(found.items), np.float32))


load = LanguageModel
