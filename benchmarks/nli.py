"""What the NLI model adds to the exact checks, on reference notes with injected errors.

    python benchmarks/nli.py VISITS [--slice audit] [--visits 40] [--model NAME]

Recall on injected errors says nothing about natural ones.
"""

import argparse
import asyncio
import time
from collections import defaultdict
from pathlib import Path
from random import Random

from evaluators.claims.exact import ExactChecks
from evaluators.claims.injection import Injected, inject
from evaluators.claims.nli import DEFAULT_MODEL, NliVerifier
from evaluators.lexicon import load_lexicon
from visits.notes import read_references
from visits.types import Slice


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--slice", type=Slice, default=Slice.AUDIT)
    parser.add_argument("--visits", type=int, default=40)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    options = parser.parse_args()
    lexicon, rng = load_lexicon(), Random(0)
    verifiers = (ExactChecks(lexicon), NliVerifier(lexicon, options.model))
    visits = [v for v in read_references(options.path) if v.slice is options.slice]
    flags = defaultdict(list)
    for visit in visits[: options.visits]:
        transcript = visit.transcript.text
        found = [await verifier.verify(visit.note, transcript) for verifier in verifiers]
        flags["untouched"] += [[not f.support.holds for f in fs] for fs in zip(*found, strict=True)]
        for kind in Injected:
            if made := inject(visit.note, transcript, kind, rng, lexicon):
                found = [await verifier.verify(made.note, transcript) for verifier in verifiers]
                flags[kind.value].append([not one[made.claim - 1].support.holds for one in found])
    print("| Claims | Count | Exact checks flag | With NLI |\n| --- | --- | --- | --- |")
    for kind, rows in flags.items():
        shares = " | ".join(f"{sum(one) / len(rows):.1%}" for one in zip(*rows, strict=True))
        print(f"| {kind} | {len(rows)} | {shares} |")

    start = time.process_time()
    for visit in visits[:3]:
        await verifiers[1].verify(visit.note, visit.transcript.text)
    print(f"\n{(time.process_time() - start) / len(visits[:3]):.1f} CPU-seconds a whole note")


if __name__ == "__main__":
    asyncio.run(main())
