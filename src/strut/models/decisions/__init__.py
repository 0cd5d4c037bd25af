"""The Decision Plane: small, bounded questions, answered on this machine with probabilities and never with text.

`gateway` journals each decision and hands it to one of the `engines`. `advice` holds the three things that decisions
are used for, each with the safe path that is taken when there is no answer.
"""

from strut.models.decisions.classifiers import looks_hard, needs_critic, pick_domains, pick_one
from strut.models.decisions.gateway import DecisionGateway
from strut.models.decisions.questions import Decision, DecisionError, Question

__all__ = [
    "Decision",
    "DecisionError",
    "DecisionGateway",
    "Question",
    "looks_hard",
    "needs_critic",
    "pick_domains",
    "pick_one",
]
