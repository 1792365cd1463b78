"""A prompt in a chat model's own template, after which the model's next words are its answer."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from jinja2 import TemplateError

from tabel_cli.errors import TabelError

Message = dict[str, str]


def prompt(tokenizer: Any, task: str, turns: Sequence[Message]) -> str:
    special = "|".join(map(re.escape, tokenizer.get_added_vocab())) or "$^"  # a cell may not end the turn
    first, *rest = (turn | {"content": re.sub(special, " ", turn["content"])} for turn in turns)
    text = ""
    with suppress(TemplateError):
        text = _rendered(tokenizer, [{"role": "system", "content": task}, first, *rest])
    if task not in text:  # the template has no system role
        try:
            text = _rendered(tokenizer, [first | {"content": f"{task}\n\n{first['content']}"}, *rest])
        except TemplateError as error:
            raise TabelError(f'the chat template of "{tokenizer.name_or_path}" refuses the prompt: {error}') from error
    # A model that cannot be told not to think is given its thoughts as finished.
    if text.rstrip().endswith("<think>"):
        return f"{text}\n</think>\n\n"
    if "</think>" in str(tokenizer.chat_template) and not text.rstrip().endswith("</think>"):
        return f"{text}<think>\n\n</think>\n\n"
    return text


def _rendered(tokenizer: Any, chat: list[Message]) -> str:
    return tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False, enable_thinking=False)
