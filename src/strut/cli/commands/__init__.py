"""One module for each command. Each defines `command`, and has a row in `entry.COMMANDS`."""
