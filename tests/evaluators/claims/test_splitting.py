from random import Random

import pytest

from evaluators.claims.splitting import MAX_CITES, split_claims


def texts(note):
    return [claim.text for claim in split_claims(note)]


def test_headings_and_markers_are_not_claims():
    claims = split_claims("## Family history\n- Mother: asthma\n\n**PLAN:**\n1. Rest.\n2) Fluids")
    assert [(claim.heading, claim.text) for claim in claims] == [
        ("Family history", "Mother: asthma"),
        ("PLAN", "Rest."),
        ("PLAN", "Fluids"),
    ]


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        (
            "Dr. Li gave 2.5 mg b.i.d. for pain. Rest.",
            ["Dr. Li gave 2.5 mg b.i.d. for pain.", "Rest."],
        ),
        ("Takes 5 mg. No rash.", ["Takes 5 mg.", "No rash."]),
        ("1. Gout. 2. Asthma. 3. Acne.", ["Gout.", "Asthma.", "Acne."]),
        ("Pain score? 7. Worse at night.", ["Pain score?", "7.", "Worse at night."]),
        ("Give [20] mg.", ["Give [20] mg."]),
    ],
)
def test_where_a_claim_ends(note, expected):
    assert texts(note) == expected


def test_a_wrapped_line_is_one_claim():
    note = "She has been well since the last visit and reports no\nfever."
    assert texts(note) == [note.replace("\n", " ")]


@pytest.mark.parametrize(
    "note",
    [
        "Rest [3, 4, 5]. Ice [9].",
        "Rest. [3-5] Ice. [9]",
        "Rest.[3][4][5] Ice.[9]",
        "Rest [S3-S5].\nIce.\n[9]",
    ],
)
def test_citations_stay_with_their_claim(note):
    found = [(claim.text, claim.cites) for claim in split_claims(note)]
    assert found == [("Rest.", (3, 4, 5)), ("Ice.", (9,))]


def test_a_vast_range_is_cut_short():
    assert len(split_claims("Rest [1-9999].")[0].cites) == MAX_CITES


@pytest.mark.parametrize(
    "line", ["# Takes warfarin", "DIABETES", "**Pneumonia:**", "Heart problems", "PLAN 20 MG"]
)
def test_looking_like_a_heading_hides_nothing(line):
    assert len(split_claims(f"{line}\nRest.")) == 2


def test_every_word_outside_a_heading_is_in_one_claim():
    rng = Random(0)
    parts = ["warfarin ", "Plan", ": ", "\n", "- ", "# ", "**", ". ", "[3] ", "1. ", "Dr. ", " "]
    for _ in range(1000):
        note = "".join(rng.choices(parts, k=20))
        claims = split_claims(note)
        written = " ".join(note[claim.start : claim.end] for claim in claims)
        assert written.count("warfarin") == note.count("warfarin")
        assert " ".join(texts(note)).count("warfarin") == note.count("warfarin")
