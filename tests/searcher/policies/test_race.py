import copy
import json
import math

import numpy as np
import pytest

from evaluators.metric import Better
from evaluators.paired import Difference
from knobs.space import Move
from searcher.budget import Budget
from searcher.goal import Guardrail, Result
from searcher.guarding import Check, check_guardrails
from searcher.policies.plain import Plain
from searcher.policies.race.policy import Race
from searcher.states import Outcome, Purpose, Reason
from searcher.trial import Idea
from tests.searcher.policies.nights import (
    accepted,
    chance,
    log_of,
    night_of,
    noisy,
    ranged,
    run,
)
from visits.errors import Unscored

HARM = Guardrail("harm", Better.LOWER)
SIZES = [4, 2, 2, 3]


def two_gains(config):
    return 5 * (config[0] == 2) + 4 * config[1] - 3 * config[2] - 2 * (config[3] > 0)


def reasons(night):
    return [trial.reason for trial in night.trials]


@pytest.mark.parametrize("lookahead", [1, 63])
def test_it_finds_the_gains_one_knob_and_one_whole_test_slice_at_a_time(lookahead):
    night = night_of(SIZES, lookahead=lookahead)
    asks = run(night, noisy(two_gains))
    assert night.incumbent == (2, 1, 0, 0)
    before = night.space.baseline
    for trial in accepted(night):
        assert sum(a != b for a, b in zip(before, trial.config, strict=True)) == 1
        assert night.knows([before, trial.config], night.cohort.test)
        assert trial.evidence["validation"]["difference"] > 0
        assert trial.evidence["test"]["difference"] >= 0
        before = trial.config
    assert all(ask.purpose is Purpose.TRIAL for ask in asks if ask.visit in night.cohort.test)


def test_it_reaches_the_best_config_sooner_than_the_plain_rule():
    costs = {Race: 0, Plain: 0}
    for policy in costs:
        for seed in range(3):
            night = night_of(SIZES, seed=seed)
            run(night, noisy(two_gains, seed=seed), policy)
            costs[policy] += accepted(night)[-1].spent
    assert costs[Race] < costs[Plain] / 1.5


def test_test_scores_change_nothing_before_the_first_decision_that_differs():
    score = noisy(two_gains)
    nights = [night_of(SIZES) for _ in range(3)]
    usual = run(nights[0], score)
    wild = run(nights[1], lambda c, v: score(c, v) + (v >= 40) * 100 * two_gains(c))
    assert wild == usual
    refusing = run(nights[2], lambda c, v: score(c, v) - (v >= 40) * 100 * c[1])
    refused = next(t for t in nights[2].trials if t.reason == Reason.TEST_REGRESSED)
    assert refusing[: refused.seen] == usual[: refused.seen]
    assert nights[2].incumbent[1] == 0


@pytest.mark.parametrize("lookahead", [1, 7, 63])
def test_a_new_policy_object_at_any_point_decides_the_same(lookahead):
    def score(config, visit):
        if chance(5, visit, *config).random() < 0.01:
            return Unscored("cut off")
        harm = float(chance(4, visit, *config).poisson(0.1 + config[1]))
        return {"score": noisy(two_gains)(config, visit), "harm": harm}

    def forget():
        twin.memory = json.loads(json.dumps(twin.memory))
        return rng.random() < 0.15

    options = {"rails": [HARM], "lookahead": lookahead, "ideas": [Idea(Move(3, 1))]}
    night, twin = (night_of([*SIZES, ranged()], 16, 16, **options) for _ in range(2))
    rng = chance(lookahead)
    assert run(night, score) == run(twin, score, swap=forget)
    assert log_of(night) == log_of(twin)


@pytest.mark.parametrize("evaluations", [None, 5, 30, 70, 110, 150, 230])
@pytest.mark.parametrize("lookahead", [1, 63])
def test_it_keeps_to_a_budget_finishes_each_test_run_and_stays_ended(evaluations, lookahead):
    night = night_of(SIZES, evaluations=evaluations, lookahead=lookahead)
    run(night, noisy(two_gains))
    assert night.spent <= (evaluations or 1000)
    for trial in night.trials:
        tested = set(night.evidence.of(trial.config)) & set(night.cohort.test)
        assert len(tested) in (0, 40)
    ended = copy.deepcopy(log_of(night))
    night.fill(Race())
    assert not night.pending
    assert log_of(night) == ended


def test_more_budget_takes_up_the_trial_that_ran_out():
    night = night_of([2], evaluations=60)
    run(night, noisy(lambda config: 9 * config[0]))
    assert reasons(night) == [Reason.BUDGET]
    night.budget = Budget(evaluations=200)
    run(night, noisy(lambda config: 9 * config[0]))
    assert night.incumbent == (1,)


@pytest.mark.parametrize("trials", [1, 3, 6])
def test_a_budget_of_trials_gives_that_many(trials):
    night = night_of(SIZES, trials=trials)
    run(night, noisy(lambda config: -3 * sum(config)))
    assert len(night.trials) == trials


@pytest.mark.parametrize("visits", [5, 20, 200])
@pytest.mark.parametrize("sd", [0, 0.5])
def test_a_clear_gain_in_a_tiny_search_is_accepted_quickly(visits, sd):
    night = night_of([2], visits, 5)
    run(night, noisy(lambda config: 10 * config[0], sd))
    assert night.incumbent == (1,)
    assert night.spent <= 30


def test_a_clear_loss_in_a_tiny_search_is_rejected():
    night = night_of([2], 10, 10)
    run(night, noisy(lambda config: -10 * config[0]))
    assert reasons(night) == [Reason.NO_GAIN]


def test_a_gain_on_validation_alone_is_refused_by_test():
    night = night_of([2], 10, 10)
    run(night, lambda config, visit: 50 + config[0] * (5 if visit < 10 else -5))
    assert reasons(night) == [Reason.TEST_REGRESSED]


@pytest.mark.parametrize("visits", [6, 20, 80])
def test_a_gain_that_harms_a_guardrail_is_vetoed_once(visits):
    def score(config, visit):
        harm = float(config[0] and visit % 2)
        return {"score": 50 + 9 * config[0] + 2 * config[1], "harm": harm}

    night = night_of([2, 2], visits, visits, rails=[HARM])
    run(night, score)
    assert night.incumbent == (0, 1)
    assert [t.reason for t in night.trials if t.move.knob == 0] == [Reason.GUARDRAIL]


def test_a_first_search_with_few_visits_and_a_small_budget_mostly_accepts_a_change():
    found = 0
    for seed in range(20):
        night = night_of([5, 2, 2], 20, 18, evaluations=220, seed=seed)
        run(night, noisy(lambda config: 8 * (config[0] == 3), 13 / math.sqrt(2), seed))
        found += night.incumbent[0] == 3
    assert found >= 16


@pytest.mark.parametrize(("factor", "offset"), [(2.0**-7, 0), (1024, 0), (1, -1e6)])
def test_the_scale_of_the_scores_changes_no_decision(factor, offset):
    score, night, twin = noisy(two_gains), night_of(SIZES), night_of(SIZES)
    assert run(night, score) == run(twin, lambda c, v: score(c, v) * factor + offset)


@pytest.mark.parametrize(
    "draw",
    [
        lambda gain, rng: gain + 2 * rng.standard_t(1.5),
        lambda gain, rng: float(rng.poisson(3 + gain / 2)),
        lambda gain, rng: float(rng.random() < 0.35 + gain / 15),
        lambda gain, rng: float(gain),
    ],
    ids=["heavy tails", "counts", "pass or fail", "no noise"],
)
def test_it_finds_the_gains_whatever_the_noise(draw):
    night = night_of(SIZES, 80, 80)
    run(night, lambda config, visit: draw(two_gains(config), chance(visit, *config)))
    assert night.incumbent[:2] == (2, 1)


def test_a_value_that_only_prevents_rare_disasters_is_found():
    def score(config, visit):
        rng = chance(visit, *config)
        return rng.normal(50, 1) - 60 * (rng.random() < 0.08 and not config[1])

    night = night_of([3, 2, 2], 150, 150)
    run(night, score)
    assert night.incumbent[1] == 1


@pytest.mark.parametrize("score", [lambda c, v: 7.0, lambda c, v: v / 3], ids=["all", "by visit"])
def test_constant_scores_end_the_search_early_with_nothing_accepted(score):
    night = night_of(SIZES, 200, 200)
    run(night, score)
    assert not accepted(night)
    assert night.spent < 200


def test_it_seldom_accepts_when_nothing_matters():
    nights = [night_of(SIZES, seed=seed) for seed in range(20)]
    for night in nights:
        run(night, noisy(lambda config: 0, seed=night.seed))
    assert sum(bool(accepted(night)) for night in nights) <= 3


def test_many_visits_of_few_patients_are_not_taken_for_many_patients():
    def false_gains(patients):
        count = 0
        for seed in range(15):
            night = night_of([3, 2], 60, 60, patients=patients, seed=seed)
            score = noisy(lambda config: 0, seed=seed)
            run(night, lambda c, v, score=score: score(c, v // 12) + chance(v, *c).normal(0, 0.3))
            count += sum(trial.evidence["test"] is not None for trial in night.trials)
        return count

    assert false_gains([visit // 12 for visit in range(120)]) <= false_gains(None) / 3


@pytest.mark.parametrize("sd", [0, 2])
@pytest.mark.parametrize("best", [0.13, 0.62])
def test_the_smooth_optimum_of_a_range_is_found(sd, best):
    night = night_of([ranged("x"), ranged("rate", 1e-4, 1, log=True)], 60, 60)

    def numbers(config):
        x, rate = map(float, night.space.names(config).values())
        return x, 1 + math.log10(rate) / 4

    def gain(config):
        x, rate = numbers(config)
        return -30 * abs(x - best) ** 1.5 - 40 * (rate - 0.4) ** 2

    run(night, noisy(gain, sd))
    assert numbers(night.incumbent) == pytest.approx((best, 0.4), abs=0.12)


def test_a_range_with_few_steps_ends():
    night = night_of([ranged("n", 1, 3, step=1)], 10, 10)
    run(night, lambda config, visit: float(night.space.names(config)["n"]))
    assert night.space.names(night.incumbent) == {"n": "3"}


def test_the_users_ideas_come_first_and_each_has_a_real_trial():
    ideas = [Idea(Move(2, 1), "a hunch"), Idea(Move(1, 1), "another"), Idea(Move(0, 1))]
    night = night_of(SIZES, ideas=ideas)
    run(night, noisy(two_gains))
    first = night.trials[:3]
    assert [Idea(trial.move, trial.why) for trial in first] == ideas
    assert [trial.reason for trial in first[:2]] == [Reason.NO_GAIN, None]
    assert all(trial.evidence["validation"]["visits"] >= 16 for trial in first)


@pytest.mark.parametrize("lookahead", [1, 63])
def test_an_excluded_combination_never_runs(lookahead):
    rule = {0: frozenset({2}), 1: frozenset({1})}
    night = night_of(SIZES, excluded=[rule], lookahead=lookahead)
    asks = run(night, noisy(two_gains))
    assert all(ask.config[:2] != (2, 1) for ask in asks)
    assert two_gains(night.incumbent) >= 4


def test_carried_over_evidence_is_not_paid_for_again():
    first, second = night_of([12, 2, 2]), night_of([12, 2, 2], seed=1)
    score = noisy(lambda config: 3 * (config[0] == 7))
    run(first, score)
    for config, visit, result in first.evidence.validation_log:
        second.learn(config, visit, result)
    run(second, score)
    assert second.incumbent[0] == first.incumbent[0] == 7
    assert accepted(second)[0].spent <= 80 + 16 < accepted(first)[0].spent


def test_a_move_that_changes_nothing_is_noticed_and_free():
    night, score = night_of([2], 30, 30), noisy(lambda config: 0)
    run(night, lambda config, visit: Result(score((0,), visit), signature=str(visit)))
    assert night.trials[0].sentence.startswith("It changes nothing")
    assert night.spent == len(night.evidence.of((0,))) <= 30


def test_a_value_that_cannot_run_fails_and_does_not_hide_the_gains():
    def score(config, visit):
        broken = config[2] or visit % 10 == 0
        return Unscored("crashed") if broken else noisy(two_gains)(config, visit)

    night = night_of(SIZES)
    asks = run(night, score)
    assert night.incumbent == (2, 1, 0, 0)
    assert [t.outcome for t in night.trials if t.move.knob == 2] == [Outcome.FAILED]
    assert sum(ask.config[2] for ask in asks) < 40


def test_it_keeps_a_wide_server_busy_across_decisions():
    night, depths = night_of([8, 2, 2, 3], 80, 80, lookahead=63), []
    run(night, lambda c, v: depths.append(len(night.pending)) or noisy(two_gains)(c, v))
    assert np.min(depths[: accepted(night)[-1].seen]) >= 63


@pytest.mark.parametrize("policy", [Race, Plain])
def test_every_value_ends_with_an_estimate_an_interval_and_an_outcome(policy):
    night = night_of(SIZES)
    assert {e.difference for e in policy().estimates(night)} == {None}
    score = noisy(two_gains, seed=1)
    run(night, lambda c, v: score(c, v) + (v >= 40) * 100 * two_gains(c), policy)
    estimates = {estimate.move: estimate for estimate in policy().estimates(night)}
    assert list(estimates) == list(night.space.moves(night.space.baseline))
    truths = {move: two_gains(move.on(night.space.baseline)) for move in estimates}
    assert sum(e.low < truths[move] < e.high for move, e in estimates.items()) >= 6
    assert all(0 < estimate.visits <= 40 for estimate in estimates.values())
    assert estimates[Move(0, 2)].outcome is Outcome.ACCEPTED
    assert estimates[Move(2, 1)].reason == Reason.NO_GAIN


@pytest.mark.parametrize("seed", range(40))
def test_any_small_night_ends_in_order(seed):
    rng = chance(seed)

    def pick(*options):
        return options[rng.integers(len(options))]

    knobs = [pick(1, 2, 2, 3, 6, ranged(f"x{i}", step=pick(None, 0.5))) for i in range(pick(1, 3))]
    validation, test, failing, sd = pick(1, 3, 9, 20), pick(1, 9), pick(0, 0, 0.1, 0.9), pick(0, 3)
    night = night_of(
        knobs,
        validation,
        test,
        rails=pick([], [HARM], [Guardrail("harm", Better.LOWER, 0.3)]),
        patients=pick(None, [visit // 3 for visit in range(validation + test)]),
        evaluations=pick(None, None, 20, 120),
        trials=pick(None, None, 2),
        lookahead=pick(1, 3, 63),
        seed=seed,
    )

    def score(config, visit):
        own = chance(seed, visit, *config)
        if own.random() < failing:
            return Unscored("crashed")
        gain = sum(chance(seed, *move).normal(0, 4) for move in enumerate(config))
        return {"score": gain + own.normal(0, sd), "harm": float(own.poisson(0.2))}

    run(night, score)
    assert Race().advance(night) == []
    assert not night.running
    for trial in accepted(night):
        assert trial.evidence["validation"]["difference"] > 0
        assert night.knows([trial.config], night.cohort.test)
    json.dumps([night.memory, *(trial.evidence for trial in night.trials)], allow_nan=False)
    assert {e.outcome for e in Race().estimates(night)}.isdisjoint({"queued", "running"})


def test_the_last_scouts_of_a_budget_still_fill_a_wide_server():
    night, depths = night_of([40], 80, 80, lookahead=63, evaluations=600), []
    score = noisy(lambda config: -1.0 * (config[0] > 0))
    run(night, lambda c, v: depths.append(len(night.pending)) or score(c, v))
    assert night.spent > 500
    assert depths.count(1) <= 3


@pytest.mark.parametrize(
    ("sizes", "spread", "evaluations"), [([40], 1.0, None), ([40], 0.3, 2500), (SIZES, 1.0, 700)]
)
def test_a_wide_server_is_busy_to_the_end_of_the_night(sizes, spread, evaluations):
    def gain(config):
        return sum(chance(*move).normal(0, spread) for move in enumerate(config))

    depths = []
    for seed in range(3):
        night = night_of(sizes, 80, 70, lookahead=63, evaluations=evaluations, seed=seed)
        score = noisy(gain, seed=seed)
        run(night, lambda c, v, n=night, s=score: depths.append(len(n.pending)) or s(c, v))
    assert np.mean(np.less(depths, 32)) < 0.08


def test_the_plain_rule_too_keeps_a_wide_server_busy_near_the_end_of_its_budget():
    night, depths = night_of([40], 80, 70, lookahead=63, evaluations=700), []
    score = noisy(lambda config: -5.0 * (config[0] > 0))
    run(night, lambda c, v: depths.append(len(night.pending)) or score(c, v), Plain)
    assert min(depths[:480]) >= 63


def test_many_visits_keep_it_from_giving_up_on_slight_gains():
    def gain(config):
        return sum(chance(*move).normal(0, 0.15) for move in enumerate(config) if move[1])

    for seed in range(3):
        night = night_of([12] * 6, 600, 600, evaluations=2500, seed=seed)
        run(night, noisy(gain, seed=seed))
        assert night.spent > 1000


def test_a_wide_server_is_filled_with_what_the_next_trial_needs():
    night = night_of([2, 2, 2], 80, 80, lookahead=63)
    run(night, noisy(lambda config: 6 * sum(config)))
    first, _, last = accepted(night)
    assert last.spent - first.spent < 2 * (80 + 63)


@pytest.mark.parametrize("lookahead", [1, 63])
def test_a_rare_harm_that_only_the_candidate_has_is_not_diluted_by_scouts(lookahead):
    def score(config, visit):
        harm = float(config == (1, 0, 0, 0) and visit == 45)
        return {"score": noisy(lambda c: 9 * c[0] - 2 * sum(c[1:]))(config, visit), "harm": harm}

    night = night_of([2, 3, 3, 3], rails=[HARM], lookahead=lookahead)
    run(night, score)
    assert not accepted(night)
    assert Reason.GUARDRAIL in reasons(night)


@pytest.mark.parametrize(
    ("paired", "pooled", "common", "passed"),
    [
        (0.5, None, False, True),
        (1.5, None, True, False),
        (1.5, 0.3, False, True),
        (1.5, 0.7, False, False),
        (1.5, 0.7, True, True),
        (1.5, 0.9, True, False),
        (2.1, -1.0, True, False),
    ],
)
def test_what_scouts_may_lift(paired, pooled, common, passed):
    """The pairs have an error of 1, and with the scouts it is half that."""
    scouted = pooled and Difference(pooled, 0.5, 640, 160)
    check = Check(HARM, "incumbent", Difference(paired, 1, 160, 160), 0, True, scouted, common)
    assert check.passed is passed


@pytest.mark.parametrize(
    ("theirs", "ours", "passed"), [(6, 10, True), (6, 13, False), (0, 1, False)]
)
def test_only_a_common_harm_needs_more_to_veto_in_a_second_comparison(theirs, ours, passed):
    night = night_of([2], rails=[HARM])
    for visit in range(40):
        night.learn((0,), visit, Result(0.0, (float(visit < theirs),)))
        night.learn((1,), visit, Result(0.0, (float(visit >= 40 - ours),)))
    arguments = night.evidence, [HARM], [((1,), (0,))], range(40), "baseline"
    assert not check_guardrails(*arguments)[0].passed
    assert check_guardrails(*arguments, backstop=True)[0].passed is passed


def test_the_values_intervals_hold_their_true_effects():
    held = []
    for seed in range(12):
        night = night_of(SIZES, seed=seed)
        run(night, noisy(two_gains, seed=seed))
        baseline = night.space.baseline
        held += [e.low < two_gains(e.move.on(baseline)) < e.high for e in Race().estimates(night)]
    assert np.mean(held) >= 0.88
