"""The agent: `agent` is the loop that does a `task`, and `outcome` is its result.

`conversation` is the history, and `prompt/` what a model is sent of it. `tool_caller` offers and runs tools, grouped in
`toolsets`. `loop_detection` stops an agent that repeats itself, and `verify_command` and the `critic` decide whether an
answer ends the run. `strategies/` work by a plan, `delegation/` starts child agents, and `small_model/` has the guards.
"""

from strut.agent.agent import Agent, AgentRuntime
from strut.agent.outcome import Outcome, outcome_of
from strut.agent.task import Task

__all__ = ["Agent", "AgentRuntime", "Outcome", "Task", "outcome_of"]
