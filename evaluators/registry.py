"""Every metric, by name. A new family is one file and one entry in `FAMILIES`."""

from evaluators.bertscore import BertScore
from evaluators.citation_use import CitationUse
from evaluators.claim_counts import ClaimCounts
from evaluators.copied import Copied
from evaluators.diarization import Diarization
from evaluators.edit_effort import EditEffort
from evaluators.follow_ups import FollowUps
from evaluators.invented import Invented
from evaluators.judged import Judged
from evaluators.metric import Family, Metric
from evaluators.rouge import Rouge
from evaluators.rubric.metrics import Rubric
from evaluators.term_overlap import TermOverlap
from evaluators.transcript_copied import TranscriptCopied
from evaluators.word_errors import WordErrors

FAMILIES: tuple[type[Family], ...] = (
    Rouge,
    BertScore,
    TermOverlap,
    FollowUps,
    EditEffort,
    Invented,
    Copied,
    TranscriptCopied,
    ClaimCounts,
    CitationUse,
    Judged,
    Rubric,
    WordErrors,
    Diarization,
)

METRICS: dict[str, Metric] = {
    metric.name: metric for family in FAMILIES for metric in family.metrics
}
