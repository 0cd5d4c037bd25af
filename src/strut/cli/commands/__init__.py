"""One module for each command. Each defines `command`, and is listed in `entry.COMMANDS`."""
