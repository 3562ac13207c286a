"""What the `lexicon` correction mends, what it breaks, and how long it takes.

    python benchmarks/correction.py DATA [--edits]

DATA holds primock57, primock57-asr, aci-bench and mts-dialog. The thresholds were chosen on every
other PriMock57 visit, so the rest are also shown by themselves. `--edits` lists each edit that
writes a term which the reference lacks.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

from evaluators.alignment import Reference
from evaluators.lexicon import load_lexicon
from evaluators.normalise import normalise
from evaluators.rate import Rate
from knobs.correcting.by_lexicon import LexiconCorrector
from knobs.correcting.vocabulary import Vocabulary
from visits.notes import read_references
from visits.recorded import read_folder
from visits.types import Transcript


def measure(name: str, pairs: list[tuple[Transcript, Transcript]], show: bool) -> None:
    lexicon, vocabulary = load_lexicon(), Vocabulary()
    corrector, total, unsaid, seconds = LexiconCorrector(vocabulary), Counter(), [], 0.0
    for truth, heard in pairs:
        started = time.process_time()
        corrected = corrector.correct(heard)
        seconds += time.process_time() - started
        reference, said = Reference(truth, lexicon), vocabulary.terms(normalise(truth.text))
        for when, transcript in ("raw", heard), ("corrected", corrected.transcript):
            for metric, rate in reference.align(transcript).rates.items():
                if isinstance(rate, Rate):
                    total[when, metric] += rate.errors
                    total[when, metric, "of"] += rate.total
        total.update(edits=len(corrected.edits), discarded=corrected.discarded)
        for edit in corrected.edits:
            drug = bool(vocabulary.drugs(normalise(edit.text)))
            total["drug edits"] += drug
            if not vocabulary.meaning(edit.text) <= said:
                total["unsaid"] += drug
                unsaid.append(f"{heard.text[edit.start : edit.end]} > {edit.text}")

    words = total["raw", "wer", "of"]
    missed = [total[when, "drug_miss"] for when in ("raw", "corrected")]
    print(
        f"{name}: {len(pairs)} visits, {words:.0f} words, {1000 * seconds / len(pairs):.0f} ms\n"
        f"  drug words missed {missed[0]:.0f} > {missed[1]:.0f},"
        f" WER {total['raw', 'wer'] / words:.2%} > {total['corrected', 'wer'] / words:.2%}\n"
        f"  {total['edits']} edits, {total['drug edits']} write a drug,"
        f" {total['unsaid']} one that the reference lacks; {total['discarded']} discarded"
    )
    if show and unsaid:
        print("  " + ", ".join(unsaid))


def main(data: Path, show: bool) -> None:
    sets = {name: read_references(data / name) for name in ("primock57", "aci-bench", "mts-dialog")}
    truths = {visit.id: visit.transcript for visit in sets["primock57"]}
    for folder in sorted(path for path in (data / "primock57-asr").iterdir() if path.is_dir()):
        heard = read_folder(folder, truths).transcripts
        pairs = [(truths[id], heard[id]) for id in sorted(heard)]
        measure(folder.name, pairs, show)
        measure(f"{folder.name}, held out", pairs[1::2], False)
    both = [v.recorded for v in sets["aci-bench"] if {"asr", "corrected"} <= v.recorded.keys()]
    measure("aci-bench, ASR", [(one["corrected"], one["asr"]) for one in both], show)
    for name in "primock57", "mts-dialog":
        measure(f"{name}, human", [(v.transcript, v.transcript) for v in sets[name]], show)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--edits", action="store_true")
    arguments = parser.parse_args()
    main(arguments.data, arguments.edits)
