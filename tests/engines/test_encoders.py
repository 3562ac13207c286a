import asyncio
import json
import sys

import pytest

from engines import encoders
from engines.encoders import Encoder
from visits.errors import InputError

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "[", "]", "sep", "cough", "fever", "no"]
WINDOW = 16


@pytest.fixture
def make(tmp_path, monkeypatch):
    """Saves a tiny model with random weights."""
    if not encoders.is_installed():
        pytest.skip("needs the torch extra")
    import torch
    import transformers

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def save(kind="BertForSequenceClassification", seed=0):
        config = transformers.BertConfig(
            vocab_size=len(WORDS),
            hidden_size=8,
            num_hidden_layers=2,
            num_attention_heads=1,
            intermediate_size=8,
            max_position_embeddings=WINDOW,
            initializer_range=0.5,
            id2label={0: "YES", 1: "NO"},
        )
        torch.manual_seed(seed)
        folder = tmp_path / "model"
        getattr(transformers, kind)(config).save_pretrained(folder)
        vocabulary = {word: number for number, word in enumerate(WORDS)}
        transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
        return folder

    return save


def classify(folder, *pairs):
    return asyncio.run(Encoder(str(folder)).classify(pairs))


def test_a_batch_gives_what_each_pair_gives_alone(make, monkeypatch):
    monkeypatch.setattr(encoders, "BATCH_TOKENS", 30)
    folder, pairs = make(), [("cough " * n, "no fever") for n in (3, 1, 9, 5)]
    together = classify(folder, *pairs)
    assert together == [pytest.approx(classify(folder, pair)[0], abs=1e-5) for pair in pairs]
    assert len({round(shares["yes"], 4) for shares in together}) == len(pairs)


def test_a_pair_past_the_window_is_not_cut(make):
    fits, too_long = classify(make(), *(("no", "cough " * n) for n in (WINDOW - 4, WINDOW - 3)))
    assert sum(fits.values()) == pytest.approx(1)
    assert too_long is None


@pytest.mark.parametrize(("text", "tokens"), [("cough " * 43, 43), ("[SEP]", 3), ("", 0)])
def test_every_token_is_embedded_as_text(make, text, tokens):
    vectors, own = asyncio.run(Encoder(str(make("BertForMaskedLM"))).embed(text, 1))
    assert vectors[own].shape == (tokens, 8)


def test_the_fingerprint_follows_the_weights(make):
    first, again, other = (Encoder(str(make(seed=seed))).fingerprint for seed in (0, 0, 1))
    assert first == again != other


def test_a_missing_classifier_is_not_filled_at_random(make):
    with pytest.raises(InputError, match="weights lack"):
        classify(make("BertForMaskedLM"), ("cough", "cough"))


def test_pickled_weights_are_refused(make):
    folder = make()
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="no safetensors file"):
        Encoder(str(folder))


def test_damaged_weights_are_named(make):
    folder = make()
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="damaged"):
        classify(folder, ("cough", "cough"))


def test_a_models_own_code_is_refused(make):
    folder = make()
    config = {"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="code of its own"):
        classify(folder, ("cough", "cough"))


def test_without_the_extra_the_install_command_comes_before_any_download(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert not encoders.is_installed()
    with pytest.raises(InputError, match=r"pip install .*\[torch\]"):
        Encoder("someone/model", notify=pytest.fail)
