"""What the agent's model is sent: the first message, the code chosen for it, and the history that fits."""
