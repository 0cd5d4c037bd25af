"""Child agents: which ones exist, the tool that starts one, and the findings that they share."""
