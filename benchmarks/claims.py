"""How many injected errors the claim verifier catches, and how many untouched claims it flags.

    python benchmarks/claims.py VISITS... [--nli [MODEL]] [--risk FOLDER]

Each of VISITS is a table with transcripts and reference notes. FOLDER is MTS-Dialog's
`Correlation-Study`. Recall on injected errors says nothing about natural ones.
"""

import argparse
import asyncio
import csv
from collections import Counter
from pathlib import Path
from random import Random
from statistics import median
from time import process_time

from evaluators.agreement import auroc
from evaluators.claims.exact import ExactChecks
from evaluators.claims.injection import Injected, inject
from evaluators.claims.reading import read_speech
from evaluators.claims.risk import hallucination_risk
from evaluators.claims.splitting import split_claims
from evaluators.claims.types import Finding, Severity, Verifier
from evaluators.invented import find_invented
from evaluators.lexicon import load_lexicon
from evaluators.wilson import wilson
from visits.errors import Unscored
from visits.notes import read_references

Pairs = list[tuple[str, str]]
LEXICON = load_lexicon()


def share(count: int, total: int) -> str:
    if not (interval := wilson(count, total)):
        return "none"
    return f"{count / total:6.1%} of {total:4} ({interval[0]:.1%} to {interval[1]:.1%})"


async def findings_of(verifier: Verifier, note: str, transcript: str) -> list[Finding]:
    findings = await verifier.verify(note, transcript)
    if isinstance(findings, Unscored):
        raise SystemExit(findings.reason)
    return findings


async def measure(verifier: Verifier, pairs: Pairs, draws: int) -> None:
    """An error counts only if its claim was not flagged before, so a false flag earns nothing."""
    untouched: list[Finding] = []
    tried, caught = Counter[Injected](), Counter[Injected]()
    for index, (note, transcript) in enumerate(pairs):
        before = await findings_of(verifier, note, transcript)
        untouched += before
        for kind in Injected:
            rng = Random(f"{index} {kind}")
            drawn = (inject(note, transcript, kind, rng, LEXICON) for _ in range(draws))
            for error in dict.fromkeys(filter(None, drawn)):
                added = kind is Injected.FINDING_INVENTED
                if not added and not before[error.claim - 1].support.holds:
                    continue
                # Claims are verified one by one, so the others need not be read again.
                claim = split_claims(error.note)[error.claim - 1]
                alone = f"{claim.heading or ''}\n- {claim.text}"
                tried[kind] += 1
                after = await findings_of(verifier, alone, transcript)
                caught[kind] += any(not finding.support.holds for finding in after)
    print(f"\n{verifier.name}, {len(pairs)} notes")
    for kind in Injected:
        print(f"  {kind:22}{share(caught[kind], tried[kind])}")
    numbers = (Injected.DOSE_CHANGED, Injected.NUMBER_CHANGED)
    print(f"  {'all numbers':22}{share(*(sum(c[k] for k in numbers) for c in (caught, tried)))}")
    for name, count in {
        "untouched, flagged": sum(not finding.support.holds for finding in untouched),
        "untouched, major": sum(finding.severity is Severity.MAJOR for finding in untouched),
        "untouched, certain": sum(finding.certain for finding in untouched),
    }.items():
        print(f"  {name:22}{share(count, len(untouched))}")


def time_checks(pairs: Pairs) -> None:
    checks = ExactChecks(LEXICON)
    print("\nmedian CPU ms a note: new transcript, transcript seen before, invented_terms")
    for size in (1, 10):
        rows = []
        for start in range(0, len(pairs) - size + 1, size):
            note, transcript = map("\n".join, zip(*pairs[start : start + size], strict=True))
            read_speech.cache_clear()
            marks = [process_time()]
            for _ in range(2):
                checks.check(note, transcript)
                marks.append(process_time())
            find_invented(note, transcript, LEXICON)
            marks.append(process_time())
            rows.append([1000 * (marks[step + 1] - marks[step]) for step in range(3)])
        times = (f"{median(column):7.1f}" for column in zip(*rows, strict=True))
        print(f"  {size:2} visits long", *times)


def rank_natural_errors(folder: Path) -> None:
    def rows(pattern: str) -> list[dict[str, str]]:
        with next(folder.glob(pattern)).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    checks = ExactChecks(LEXICON)
    pairs = [(row["Automatic Summary"], row["Dialogue"]) for row in rows("*Summaries*.csv")]
    labels = [float(row["HallucinationRate"]) > 0 for row in rows("*Scores*.csv")]
    print(f"\nAUROC on natural errors, {sum(labels)} of {len(labels)} summaries")
    for name, scores in {
        "hallucination_risk": [hallucination_risk(*p, checks.check(*p), LEXICON) for p in pairs],
        "length": [len(note.split()) for note, _ in pairs],
    }.items():
        print(f"  {name:22}{auroc(scores, labels):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("visits", nargs="*", type=Path)
    parser.add_argument("--draws", type=int, default=8, help="errors of each kind in each note")
    parser.add_argument("--nli", nargs="?", const="cross-encoder/nli-deberta-v3-xsmall")
    parser.add_argument("--sample", type=int, default=20, help="notes for the NLI model")
    parser.add_argument("--risk", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    pairs = [
        (visit.note, visit.transcript.text)
        for path in options.visits
        for visit in read_references(path)
        if visit.note and visit.transcript
    ]
    if pairs and options.nli:
        from evaluators.claims.nli import NliVerifier

        sample = Random(0).sample(pairs, min(options.sample, len(pairs)))
        for verifier in (ExactChecks(LEXICON), NliVerifier(LEXICON, options.nli)):
            asyncio.run(measure(verifier, sample, options.draws))
    elif pairs:
        asyncio.run(measure(ExactChecks(LEXICON), pairs, options.draws))
        time_checks(pairs)
    if options.risk:
        rank_natural_errors(options.risk)


if __name__ == "__main__":
    main()
