"""Every metric, by name. A new family is one file and one entry in `FAMILIES`."""

from evaluators.metric import Family, Metric
from evaluators.rouge import Rouge

FAMILIES: tuple[type[Family], ...] = (Rouge,)

METRICS: dict[str, Metric] = {
    metric.name: metric for family in FAMILIES for metric in family.metrics
}
