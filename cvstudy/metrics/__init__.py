"""What "error" means: the named metrics, fold means and users' own functions."""

from cvstudy.metrics.resolve import FoldMean, MetricSpec, metric_name, scorer_for
from cvstudy.metrics.scorer import Scorer
from cvstudy.metrics.user import Metric

__all__ = ["FoldMean", "Metric", "MetricSpec", "Scorer", "metric_name", "scorer_for"]
