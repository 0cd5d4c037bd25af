"""From a question to an answer: choose or write a plan, run it, and build the answer from the run's state."""
