"""The Decision Plane: small, bounded questions, answered on this machine with probabilities and never with text.

`gateway` records each decision and passes it to one of the `engines`. `classifiers` has the questions that Strut asks.
"""

from strut.models.decisions.classifiers import looks_hard, needs_critic, pick_domains, pick_one
from strut.models.decisions.decision_types import Question
from strut.models.decisions.gateway import DecisionGateway

__all__ = ["DecisionGateway", "Question", "looks_hard", "needs_critic", "pick_domains", "pick_one"]
