from tabel_cli.models.neural.encoder import Encoder
from tabel_cli.models.s2abel.inputs import LAYOUTS, Inputs

KINDS = ["s2abel-ctc", "s2abel-asm", "s2abel-dr", "s2abel-ed"]


def test_no_field_is_cut_away(tiny_bert):
    fields = {name: [20 + at] * (900 if at % 2 else 2) for at, name in enumerate(LAYOUTS["asm"])}
    tokens = Inputs(Encoder(tiny_bert, "mean"), None, 64).sequence("asm", fields)
    assert len(tokens.ids) == 64
    assert all(pair in zip(*tokens, strict=True) for pair in ((20 + at, at) for at in range(len(fields))))


def test_the_four_models_train_and_fill_their_slots(tabel, science, tiny_bert):
    tabel("ingest", science / "papers", "--kb", science / "kb")
    for kind in KINDS:
        options = "--encoder", tiny_bert, "--max-tokens", 96, "--rate", 0.005, "--negatives", 6
        options += "--epochs", 30 if kind == "s2abel-ctc" else 3
        assert "validation loss" in tabel("train", kind, *options, "--fold", "nli", "--out", kind).err
    models = [word for kind in KINDS for word in ("--model", kind)]
    metrics = tabel("evaluate", "--fold", "nli", "--stage", "disambiguate", *models, "--json").json
    assert metrics["typing_micro_f1"] > 95
    assert metrics["backends"]["dense"]["50"] > 95
    assert len(tabel.link(science / "papers", *models)) > 200
    assert "was trained on" in tabel.error("evaluate", "--fold", "qa", *models)
