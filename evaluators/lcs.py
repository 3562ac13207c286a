"""The union of longest common subsequences behind ROUGE-Lsum, in bit-parallel form.

All the reference's lines lie side by side in one integer, a bit a word, each above a guard bit that
stops carries. One addition then advances a column of every line's table at once (Hyyrö's
recurrence), and one subtraction walks every line back through that column. Of the many longest
subsequences, the walk picks the one that rouge-score picks, on which the score depends.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

_MIRRORED_BYTES = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def union_hits(reference: Sequence[Sequence[str]], note: Sequence[Sequence[str]]) -> int:
    """The reference's words that lie on a subsequence shared with a line of the note.

    A word counts no more often than the note has it.
    """
    size = (sum(map(len, reference)) + len(reference)) // 8 + 1

    def mirror(bits: int) -> int:
        # Carries only run upwards, and the walk back must search downwards.
        return int.from_bytes(bits.to_bytes(size, "little").translate(_MIRRORED_BYTES), "big")

    counts = Counter(chain.from_iterable(note))
    places: dict[str, int] = {}
    bit, guards, ends = 1, 0, 0
    for line in reference:
        guards |= bit
        for word in line:
            bit <<= 1
            if word in counts:
                places[word] = places.get(word, 0) | bit
        ends |= bit
        bit <<= 1
    everything = bit - 1
    words = everything ^ guards
    mirrored = {word: mirror(bits) for word, bits in places.items()}
    ends = mirror(ends)
    first_column = mirror(guards)

    union = 0
    for line in note:
        flat = words  # set where the table does not rise from the row above
        rises, columns = first_column, []
        for word in line:
            if matched := flat & places.get(word, 0):
                flat = ((flat + matched) | (flat - matched)) & words
                rises = mirror(everything ^ flat)
            columns.append((rises, mirrored.get(word, 0)))
        rows = ends
        for rises, matches in reversed(columns):
            stops = rises | matches
            rows = stops & ~(stops - rows)
            if hits := rows & matches:
                union |= hits
                rows += hits
    return sum(min((union & bits).bit_count(), counts[word]) for word, bits in mirrored.items())
