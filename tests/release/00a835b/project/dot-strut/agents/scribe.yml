description: writes the notes
tools: [read_file, edit_file]
instructions: Be brief.
