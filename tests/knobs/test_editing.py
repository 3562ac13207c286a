import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluators.claims.splitting import split_claims
from knobs.verifying.editing import edited


def without(note, word="warfarin"):
    return edited(note, {claim: "" for claim in split_claims(note) if word in claim.text})


@pytest.mark.parametrize(
    ("note", "left"),
    [
        ("Cough [1]. Takes warfarin [2]. No fever [3].", "Cough [1]. No fever [3]."),
        ("Takes warfarin. [2] Cough. [1]", "Cough. [1]"),
        ("Cough. Takes warfarin.\nNo fever.", "Cough.\nNo fever."),
        ("Cough.\nTakes warfarin.\n[2]\nNo fever.", "Cough.\nNo fever."),
        ("Plan: Start warfarin. Rest.", "Plan: Rest."),
        ("**Plan:** Start warfarin. Rest.", "**Plan:** Rest."),
        ("Cough.\nPlan: Start warfarin.\n- Rest", "Cough.\nPlan:\n- Rest"),
        ("## Plan\r\n- Rest\r\n- warfarin\r\n  - Fluids", "## Plan\r\n- Rest\r\n  - Fluids"),
        ("- Start warfarin. More warfarin. Rest.", "- Rest."),
        ("1. Rest\n2. **warfarin**\n3. Fluids", "1. Rest\n3. Fluids"),
        ("Cough.\n\nTakes warfarin.\n\nRest.", "Cough.\n\nRest."),
        ("**Start warfarin. Rest.**", "**Rest.**"),
        ("**Rest. Start warfarin.**", "**Rest.**"),
        ("On warfarin: stable.\nRest.", "Rest."),
        ("Cough.  \n\n\nRest. ", "Cough.  \n\n\nRest. "),
    ],
)
def test_dropping_a_claim_keeps_the_layout_and_the_other_citations(note, left):
    assert without(note) == left


CLAIMS = st.sampled_from(["Takes warfarin [2].", "Dry cough [1, 3].", "No fever. [4]", "Rest."])
BREAKS = st.sampled_from([" ", "\n", "\n\n", "\n- ", "\r\n1. ", "\n\n## Plan\n", "\n  * "])


@given(st.lists(st.tuples(BREAKS, CLAIMS), max_size=12))
def test_the_other_claims_are_left_as_they_were(parts):
    def read(note):
        return [(claim.text, claim.cites, claim.heading) for claim in split_claims(note)]

    note = "".join(gap + claim for gap, claim in parts)
    assert read(without(note)) == [claim for claim in read(note) if "warfarin" not in claim[0]]
