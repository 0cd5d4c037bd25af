"""The agent runtime. `agent` composes the services, and a strategy (`react`) owns only the order of their use.

`conversation` is the durable history, and `context` what a model is sent of it. `toolbox` offers and calls tools,
`loops` notices when nothing moves, and the user's `check` and the `critic` decide whether an answer ends the run.
"""

from strut.agent.agent import Agent, AgentRuntime
from strut.agent.outcome import Outcome, outcome_of
from strut.agent.task import Task

__all__ = ["Agent", "AgentRuntime", "Outcome", "Task", "outcome_of"]
