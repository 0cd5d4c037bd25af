"""What the page calls. `POST /api/NAME` runs the method of that name, with the members of the JSON body as arguments."""
