"""The strategies that do a task by a plan. The default strategy, `react`, is `Agent.run`."""
