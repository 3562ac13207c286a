"""BERTScore F1, equal to bert-score's without idf or rescaling wherever that reads a whole note."""

from collections.abc import Collection

from evaluators.metric import Better, Family, Metric, Need, Sample, Scores
from evaluators.schema import ScoringSection
from visits.errors import InputError, Unscored

MAX_CHARACTERS = 50_000
"""Every token is set against every other, so time grows with the square of the length."""
_BLOCK = 512

LAYERS = {
    "bert-base-multilingual-cased": 9,
    "bert-base-uncased": 9,
    "bert-large-uncased": 18,
    "distilbert-base-multilingual-cased": 5,
    "distilbert-base-uncased": 5,
    "distilroberta-base": 5,
    "roberta-base": 10,
    "roberta-large": 17,
}
"""The layer that bert-score reads by default."""


class BertScore(Family):
    metrics = (
        Metric(
            "bertscore",
            "%",
            Better.HIGHER,
            frozenset({Need.NOTE, Need.REFERENCE_NOTE, Need.MODEL}),
            1,
            "F1 of tokens matched to the reference note's by their meaning in context",
        ),
    )

    def __init__(self, settings: ScoringSection) -> None:
        from engines.encoders import Encoder

        super().__init__(settings)
        name = settings.bertscore_model
        layer = settings.bertscore_layer or LAYERS.get(name.rpartition("/")[2])
        if layer is None:
            raise InputError(
                "no layer is known for this model; set `scoring.bertscore_layer`", name
            )
        self._encoder, self._layer = Encoder(name), layer
        config = self._encoder.config
        if layer > (depth := config.get("num_hidden_layers") or config.get("n_layers", layer)):
            raise InputError(f"`bertscore_layer` is {layer}, but the model has {depth}", name)
        self.fingerprint = {"weights": self._encoder.fingerprint, "layer": layer}

    async def score(self, sample: Sample, names: Collection[str]) -> Scores:
        assert sample.note and sample.visit.note
        return {"bertscore": await self._f1(sample.visit.note.strip(), sample.note.strip())}

    async def _f1(self, reference: str, note: str) -> float | Unscored:
        import numpy as np

        if max(len(reference), len(note)) > MAX_CHARACTERS:
            return Unscored(f"a note has more than {MAX_CHARACTERS:,} characters")
        wanted, in_reference = await self._encoder.embed(reference, self._layer)
        written, in_note = await self._encoder.embed(note, self._layer)
        if not (in_reference.any() and in_note.any()):
            return Unscored("the model finds no tokens in a note")
        wanted /= np.linalg.norm(wanted, axis=1, keepdims=True)
        written /= np.linalg.norm(written, axis=1, keepdims=True)
        # As in bert-score, a marker token may be a match but needs none of its own.
        recall = 0.0
        best = np.full(len(written), -1.0)
        for start in range(0, len(wanted), _BLOCK):
            cosines = wanted[start : start + _BLOCK] @ written.T
            recall += cosines.max(axis=1)[in_reference[start : start + _BLOCK]].sum()
            best = np.maximum(best, cosines.max(axis=0))
        recall, precision = recall / in_reference.sum(), best[in_note].mean()
        if min(recall, precision) <= 0:
            return 0.0
        return min(100.0, float(200 * precision * recall / (precision + recall)))
