# A first search that runs as it is: a tiny model, in this process, on fictional visits.
# It shows the search at work; its notes are not usable. Paths are relative to this file.
name: first-search

visits:
  source: bundled             # or table, aci-bench, mts-dialog, primock57, panel
  # path: visits.csv          # columns: id, transcript, note; optionally slice, patient, strata

models:
  smol: {model: embedded/HuggingFaceTB/SmolLM2-135M-Instruct}
  # qwen: {model: hosted_vllm/Qwen/Qwen3-8B, api_base: "http://127.0.0.1:8000/v1"}

# Or let your own program write the notes, with any knobs that it understands:
# harness: {command: [python, my_scribe.py]}

knobs:                        # the first value of each is the baseline
  prompt: [thin, narrative, concise, one-example]   # or {name: mine, file: prompts/mine.txt}
  frequency_penalty: [0.5, 0.75, 1, 1.5]
  max_tokens: [200]
  # scaffold: [direct, facts-first, by-section]
  # temperature: {baseline: 0, low: 0, high: 1}

# objective: {term_recall: 0.5, term_precision: 0.5, invented_terms: -5}   # replaces the default
# guardrails:                 # added to invented_terms; `off` turns all off
#   term_recall: {margin: 2}

queue:                        # your own ideas, tried first
  - {prompt: narrative, why: a small model keeps to the visit better in plain prose}

budget: {trials: 6}           # also evaluations, hours, cost, until: "07:00"
