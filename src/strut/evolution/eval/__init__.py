"""`strut eval`: load a suite, run each case in a throwaway workspace, and score it."""
