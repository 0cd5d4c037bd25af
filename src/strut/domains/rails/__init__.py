"""A Rails application, read without Ruby.

`ruby` reads literals and calls, and `outline` the classes of a file, which the `index` keeps. On those stand `models`
with the `schema`, `controllers`, and `relations` between classes. `routes` are drawn by a `scope`, and `matching` finds
the one for a path. A `pack` is what a task needs of all that.
"""

from strut.plugin import Command, Plugin

PLUGIN = Plugin(
    summary="Look up a Rails application's models, controllers and routes.",
    tools="strut.domains.rails.tools:tools",
    examples=(
        "add a validation or an association to the model",
        "which controller action handles this URL",
        "add a column and its migration",
        "change the endpoint, its route and its view",
        "which specs cover this class, and what depends on it",
    ),
    applies=lambda workspace, settings: (workspace / "config/routes.rb").is_file(),
    commands=(
        Command(
            "model",
            "Show a model's table, columns, associations and rules.\n\nExample: strut rails model User",
            ["name"],
        ),
        Command(
            "controller",
            "Show a controller's actions, filters and views.\n\nExample: strut rails controller users",
            ["name"],
        ),
        Command(
            "route", "Show the route that takes a request.\n\nExample: strut rails route GET /users/7", ["verb", "path"]
        ),
        Command(
            "routes", "List the routes, in order of precedence.\n\nExample: strut rails routes users", ["containing?"]
        ),
        Command("specs", "List the specs and tests of a class.\n\nExample: strut rails specs User", ["name"]),
        Command("dependants", "List what depends on a class.\n\nExample: strut rails dependants User", ["name"]),
        Command(
            "list",
            "List the models, jobs, gems or the like, or count each kind.\n\nExample: strut rails list jobs",
            ["kind?"],
        ),
        Command(
            "context",
            "Gather what a task needs to know.\n\nExample: strut rails context 'let users hide a story'",
            ["task"],
            {"tokens": "Its budget. Default: 1200."},
        ),
    ),
)
