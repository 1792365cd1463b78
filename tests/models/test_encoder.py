import pytest
import torch
import transformers

from tabel_cli import TabelError
from tabel_cli.models.neural.encoder import Encoder, Tokens, on_device
from tabel_cli.models.neural.loop import Checkpoints, Plan, train

SEQUENCES = [Tokens((2, *range(20, 20 + length), 3)) for length in (9, 1, 30, 9, 4, 1)]


@pytest.mark.parametrize("pooling", ["cls", "mean"])
def test_vectors_match_transformers_own(tiny_bert, pooling):
    bert = transformers.AutoModel.from_pretrained(tiny_bert)
    hidden = [bert(torch.tensor([one.ids])).last_hidden_state[0] for one in SEQUENCES]
    right = torch.stack([one[0] if pooling == "cls" else one.mean(0) for one in hidden])
    torch.testing.assert_close(Encoder(tiny_bert, pooling).encode(SEQUENCES), right, atol=0.04, rtol=0)


@pytest.mark.parametrize("pooling", ["cls", "mean"])
def test_eight_bit_vectors_stay_close_and_ignore_their_batch(tiny_bert, pooling, monkeypatch):
    monkeypatch.setattr("tabel_cli.models.neural.encoder.has_fast_int8", lambda device: True)
    exact, threads = Encoder(tiny_bert, pooling).eval()(SEQUENCES), torch.get_num_threads()
    encoder = Encoder(tiny_bert, pooling).for_prediction()
    assert not any(isinstance(part, torch.nn.Linear) for part in encoder.modules())
    together, alone = encoder.encode(SEQUENCES), torch.cat([encoder.encode([one]) for one in SEQUENCES])
    torch.testing.assert_close(together, exact, atol=0.01, rtol=0)
    torch.testing.assert_close(together, alone, atol=1e-3, rtol=0)
    assert torch.get_num_threads() == threads


def test_each_distinct_input_is_encoded_once_and_a_full_gpu_shrinks_the_batch(tiny_bert, monkeypatch):
    usual, pool, encoded = Encoder(tiny_bert, "mean").encode(SEQUENCES), Encoder._pool, []

    def cramped(self, sequences):
        if len(sequences) > 1:
            raise torch.OutOfMemoryError
        encoded.extend(sequences)
        return pool(self, sequences)

    monkeypatch.setattr(Encoder, "_pool", cramped)
    torch.testing.assert_close(Encoder(tiny_bert, "mean").encode(SEQUENCES), usual, atol=0.04, rtol=0)
    assert sorted(encoded) == sorted(set(SEQUENCES))


def test_no_kernel_is_fetched_from_the_hub(tiny_bert):
    assert not Encoder(tiny_bert, "mean").train().bert.use_kernels


@pytest.mark.parametrize("part", ["model", "optimiser", "validation"])
def test_a_gpu_that_no_smaller_batch_helps(tmp_path, monkeypatch, part):
    def full(*arguments):
        raise torch.OutOfMemoryError

    if part != "validation":
        monkeypatch.setattr(*((torch.nn.Linear, "to") if part == "model" else (torch.optim.AdamW, "step")), full)
    with pytest.raises(TabelError, match=f"no room for (the )?{part}"):
        module = on_device(torch.nn.Linear(1, 1), "cpu")
        plan, checkpoints = Plan("fit", 1, 1, 0.1, 0), Checkpoints(tmp_path, "run")
        train(module, lambda batch: module(torch.ones(1)).sum(), [1], plan, checkpoints, full)


def test_a_special_token_in_a_cell_stays_text(tiny_bert):
    encoder = Encoder(tiny_bert, "cls")
    assert encoder.tokenizer.sep_token_id not in encoder.tokenize(["a [SEP] b"])["a [SEP] b"]
