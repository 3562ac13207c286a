from hypothesis import given
from hypothesis import strategies as st

from api.annotating import annotated
from api.differences import MAX_WORDS, Marked, only_in
from evaluators.claims.splitting import split_claims

WORDS = "no", "fever", "5", "mg", ". ", "\n", "[1]", "[2-9]", "[S3, 1]", "<b>", "é", "- "
notes = st.lists(st.sampled_from(WORDS), max_size=25).map(" ".join)


def marked(text, other, **options):
    return [text[start:end] for start, end in only_in(text, [other], **options)]


def test_a_changed_dose_or_negation_is_marked_and_mere_form_is_not():
    assert marked("Take 2.5 mg. No fever.", "Take 25 mg. Fever.") == ["2.5", "No"]
    assert marked("Glucose > 7", "Glucose < 7") == [">"]
    assert marked("**Dry cough** [3].", "dry cough") == []
    assert marked("Be brief!", "be brief.", exact=True) == ["Be", "!"]


def test_texts_past_the_limit_are_not_compared():
    assert only_in("word", ["word " * (MAX_WORDS + 1)]) is None


@given(notes, notes)
def test_both_sides_leave_the_same_words_unmarked(one, other):
    def shared(text, against):
        runs = Marked(text, only_in(text, [against], exact=True)).runs()
        return "".join("".join(run.split()) for run, is_marked in runs if not is_marked)

    assert shared(one, other) == shared(other, one)


@given(notes, notes)
def test_a_note_is_laid_out_whole_and_in_order(one, other):
    def note(text):
        found = {"severity": None, "evidence": [1, 99]}
        claims = [found | {"start": c.start, "end": c.end} for c in split_claims(text)]
        return {"note": text, "claims": claims, "heard": None, "config": {}}

    visit = {"transcript": [{"number": 1, "text": "Hello."}], "notes": [note(one), note(other)]}
    for laid_out in annotated(visit):
        pieces = laid_out["pieces"]
        assert "".join(text for piece in pieces for text, _ in piece.runs) == laid_out["note"]
        assert all(piece.claim["anchors"] == ["s1"] for piece in pieces if piece.claim)
