from pathlib import Path

import polars as pl
import pytest
import torch
import transformers

from tabel_cli.models.neural.chat import prompt

TURNS = "{% for turn in messages %}{{ turn.role }}: {{ turn.content }}|{% endfor %}assistant:"
NO_SYSTEM = "{% if messages[0].role == 'system' %}{{ raise_exception('no such role') }}{% endif %}" + TURNS


@pytest.mark.parametrize(
    ("template", "text"),
    [
        (TURNS, "system: Pick.|user: Cork  |assistant:"),
        (NO_SYSTEM, "user: Pick.\n\nCork  |assistant:"),
        (TURNS.replace("messages", "messages if turn.role != 'system'"), "user: Pick.\n\nCork  |assistant:"),
        (TURNS + "{% if enable_thinking is false %}<think></think>{% endif %}", "|assistant:<think></think>"),
        (TURNS + "<think>", "|assistant:<think>\n</think>\n\n"),
        ("{# drops all before </think> #}" + TURNS, "|assistant:<think>\n\n</think>\n\n"),
    ],
)
def test_the_task_is_stated_and_the_answer_comes_next(tiny_bert, template, text):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_bert, chat_template=template)
    assert prompt(tokenizer, "Pick.", [{"role": "user", "content": "Cork [SEP]"}]).endswith(text)


def test_a_full_gpu_shrinks_the_batch_of_prompts(tabel, web, tiny_bert, monkeypatch):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_bert, chat_template=NO_SYSTEM)
    tokenizer.save_pretrained("chat")
    shape = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=len(tokenizer), **shape)).save_pretrained("chat")
    tabel("ingest", "tables.jsonl", "--kb", "kb.parquet")
    tabel("train", "llm", "--encoder", "chat", "--task", "rerank", "--out", "llm")
    names = pl.read_parquet("kb.parquet").select("name").head(7)
    names.write_csv("t.csv")
    asked, room = [], 0

    def cramped(self, input_ids, **options):
        if len(input_ids) > room:
            raise torch.OutOfMemoryError
        asked.append(len(input_ids))
        return input_ids

    monkeypatch.setattr(transformers.LlamaForCausalLM, "generate", cramped)
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")  # the model's folder was given by a relative path
    link = ("../t.csv", "--kb", "../kb.parquet", "--model", "../llm")
    assert "no room for even one prompt" in tabel.error("link", *link)
    room = 3
    assert len(tabel.link(*link)) == sum(asked) == 7
