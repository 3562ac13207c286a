"""Every metric, by name. A new family is one file and one entry in `FAMILIES`."""

from evaluators.copied import Copied
from evaluators.diarization import Diarization
from evaluators.invented import Invented
from evaluators.metric import Family, Metric
from evaluators.rouge import Rouge
from evaluators.term_overlap import TermOverlap
from evaluators.word_errors import WordErrors

FAMILIES: tuple[type[Family], ...] = (Rouge, TermOverlap, Invented, Copied, WordErrors, Diarization)

METRICS: dict[str, Metric] = {
    metric.name: metric for family in FAMILIES for metric in family.metrics
}
