"""`bertscore` beside bert-score: equality and speed on notes that fit the model's window.

    python benchmarks/bertscore.py VISITS [--model NAME] [--notes 8]

Each reference note is scored against the next one.
"""

import argparse
import asyncio
import time
from pathlib import Path

from bert_score import BERTScorer

from evaluators.bertscore import LAYERS, BertScore
from evaluators.metric import Sample
from evaluators.schema import ScoringSection
from visits.notes import read_references


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--model", default="distilbert/distilbert-base-uncased")
    parser.add_argument("--notes", type=int, default=8)
    options = parser.parse_args()
    peer = BERTScorer(options.model, LAYERS[options.model.rpartition("/")[2]])
    settings = ScoringSection(bertscore_model=options.model)
    family, tokenizer = BertScore(settings), peer._tokenizer
    visits = [visit for visit in read_references(options.path) if visit.note]
    fit = [v for v in visits if len(tokenizer.encode(v.note)) <= tokenizer.model_max_length]
    print(f"bert-score cuts {len(visits) - len(fit)} of {len(visits)} reference notes short")
    pairs = list(zip(fit[::2], fit[1::2], strict=False))[: options.notes]
    samples = [Sample(visit, other.note) for visit, other in pairs]
    await family.score(samples[0], ["bertscore"])

    start = time.process_time()
    ours = [(await family.score(sample, ["bertscore"]))["bertscore"] for sample in samples]
    middle = time.process_time()
    theirs = peer.score([s.note for s in samples], [s.visit.note for s in samples])[2].tolist()
    ratio = (time.process_time() - middle) / (middle - start)
    gap = max(abs(one - 100 * other) for one, other in zip(ours, theirs, strict=True))
    print(f"largest difference {gap:.5f} points; {ratio:.2f} times bert-score's speed")
    print(f"{(middle - start) / len(samples):.2f} CPU-seconds a note")


if __name__ == "__main__":
    asyncio.run(main())
