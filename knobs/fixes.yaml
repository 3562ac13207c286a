# Criterion, then name, then text. A climb takes a criterion's fixes from the top.
groundedness:
  only-what-was-said: >-
    Write only what was said in the visit, and invent nothing. A drug that was stopped is not a
    current medication. A symptom that the patient denies is a negative. A relative's condition
    belongs under family history. Copy every number exactly, even one given in passing.
  check-each-line: >-
    Before you finish, find the words in the transcript that support each line of your note, and
    delete any line that has none. Never fill in a normal finding, a dose or a date.
  stopped-drugs: >-
    For each drug that comes up, work out whether the patient still takes it. List it as current
    only if so; otherwise say that it was stopped, and why.
  denied-symptoms: >-
    A symptom is not present just because it was asked about or discussed. Record each one that
    the patient denies as denied.
  whose-condition: >-
    For each condition that comes up, work out whose it is. Name the relative for any that is not
    the patient's own, and keep it out of the patient's history and assessment.
  passing-numbers: >-
    Measurements and test results may come up in small talk. Record each with its value and
    unit. Where a speaker corrects a number, use the corrected one.
completeness:
  every-fact: >-
    Cover all of these that came up: the complaint and its history, pertinent negatives, past,
    family and social history, drugs with doses, allergies, vital signs, examination, results,
    assessment and plan.
  whole-plan: >-
    Include every test, referral, change of treatment and piece of advice, and when the patient
    is to come back.
structure:
  soap-sections: >-
    Use the headings Subjective, Objective, Assessment and Plan, in that order, and put each fact
    under the one where it belongs.
  by-problem: >-
    Number the problems in the assessment, and give the plan for each under the same number.
coding:
  codable-diagnoses: >-
    State each diagnosis as specifically as the visit supports, with its side, type and status
    where those were said, and add its ICD-10 code if you are sure of it.
  linked-orders: >-
    Name the diagnosis that each test, drug and referral is for. Where no diagnosis was made,
    give the symptom instead.
conciseness:
  no-padding: >-
    Use short clinical phrases. Leave out small talk, quoted dialogue and any preamble.
  say-it-once: >-
    State each fact once, and leave out any heading that has nothing under it.
