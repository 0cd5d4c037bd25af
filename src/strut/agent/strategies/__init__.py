"""The strategies: one agent (`react`), a plan that the model writes, or the user's own."""
