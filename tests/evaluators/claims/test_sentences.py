from random import Random

import pytest

from evaluators.claims.retrieval import Retriever
from evaluators.claims.sentences import number_sentences, numbered
from evaluators.lexicon import load_lexicon


def texts(transcript):
    return [sentence.text for sentence in number_sentences(transcript)]


def test_sentences_are_numbered_across_turns_with_their_speakers():
    transcript = "Doctor: I am Dr. Li. Any fever?\nPatient: No.\nI take 2.5 mg."
    assert numbered(number_sentences(transcript)).splitlines() == [
        "[1] Doctor: I am Dr. Li.",
        "[2] Doctor: Any fever?",
        "[3] Patient: No.",
        "[4] Patient: I take 2.5 mg.",
    ]


@pytest.mark.parametrize(
    ("transcript", "expected"),
    [
        ("头疼吗？不疼。", ["头疼吗？", "不疼。"]),
        ("बुखार है। खांसी नहीं।", ["बुखार है।", "खांसी नहीं।"]),
        ("you take two . five of it . okay", ["you take two . five of it .", "okay"]),
        ("", []),
    ],
)
def test_other_scripts_and_detached_points(transcript, expected):
    assert texts(transcript) == expected


@pytest.mark.parametrize("unit", ["and then you take 20 mg of it ", "头疼", "x"])
def test_speech_without_stops_is_cut_into_short_pieces_and_loses_nothing(unit):
    transcript = unit * 900
    pieces = texts(transcript)
    assert max(map(len, pieces)) <= 320
    assert "".join(pieces).replace(" ", "") == transcript.replace(" ", "")
    assert not any(piece.endswith("20") for piece in pieces)


def test_spans_index_the_transcript_in_order():
    rng = Random(0)
    parts = ["Doctor: ", "[patient] ", "\n", "\r\n", " ", ". ", "? ", "no", "Dr", "2.5", "é", "。"]
    for _ in range(500):
        transcript = "".join(rng.choices(parts, k=25))
        done = 0
        for sentence in number_sentences(transcript):
            assert transcript[sentence.start : sentence.end] == sentence.text
            assert sentence.start >= done
            done = sentence.end


def test_retrieval_finds_a_question_with_its_answer_and_a_drug_by_any_name():
    sentences = number_sentences(
        "Doctor: Hello. Any fever?\nPatient: No. My knee hurts. I took Tylenol."
    )
    retriever = Retriever(sentences, load_lexicon())

    def found(claim):
        return sorted({one.number for passage in retriever.passages(claim) for one in passage})

    assert found("Denies fever.") == [2, 3]
    assert found("Paracetamol.") == [5]
    assert found("Plays the cello.") == []
