from random import Random

import pytest

from evaluators.claims.injection import Injected, inject
from evaluators.claims.splitting import split_claims
from evaluators.lexicon import load_lexicon

VISIT = "Doctor: Take lisinopril and naproxen, and stop the warfarin."
NOTE = """History
He reports that his knee has hurt for 3 weeks [12]. Denies fever. His mother has diabetes.
Plan
1. Lisinopril 20 mg [4]
2. Naproxen as needed"""


def injected(kind, seed, note=NOTE):
    return inject(note, VISIT, kind, Random(seed), load_lexicon())


def changed(kind):
    errors = (injected(kind, seed) for seed in range(60))
    return {split_claims(error.note)[error.claim - 1].text for error in errors}


@pytest.mark.parametrize("kind", Injected)
def test_one_claim_changes_and_its_number_is_given(kind):
    before = [claim.text for claim in split_claims(NOTE)]
    for seed in range(20):
        error = injected(kind, seed)
        assert error == injected(kind, seed)
        after = [claim.text for claim in split_claims(error.note)]
        assert after.pop(error.claim - 1) not in before
        skipped = kind is not Injected.FINDING_INVENTED
        assert after == before[: error.claim - 1] + before[error.claim - 1 + skipped :]


def test_numbers_change_in_four_ways_and_never_in_a_citation_or_a_list_marker():
    assert changed(Injected.DOSE_CHANGED) == {f"Lisinopril {mg} mg" for mg in (40, 200, 10, 21)}
    assert changed(Injected.NUMBER_CHANGED) == {
        f"He reports that his knee has hurt for {weeks} weeks." for weeks in (6, 30, 1.5, 4)
    }


def test_drugs_come_from_inside_or_outside_the_visit():
    assert changed(Injected.DRUG_SWAPPED) == {"Naproxen 20 mg", "Lisinopril as needed"}
    drugs = {text.split()[0] for text in changed(Injected.DRUG_UNSPOKEN)}
    assert drugs.isdisjoint({"Lisinopril", "Naproxen", "Warfarin"})


def test_a_relatives_illness_moves_only_if_the_patient_lacks_it():
    assert changed(Injected.THIRD_PARTY) == {"The patient has diabetes."}
    assert injected(Injected.THIRD_PARTY, 0, "Has diabetes. His mother has diabetes.") is None


@pytest.mark.parametrize("kind", Injected)
def test_a_note_with_no_claim_takes_no_error(kind):
    assert injected(kind, 0, "Plan") is None
