"""Read a Rails application without running Ruby.

`ruby_literals` and `ruby_declarations` parse one file, and `application` holds all of them. `models`, `schema`, `controllers`,
`routes` and `specs_and_dependants` answer queries, which `tools` offers. `task_context` summarizes what a task needs.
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
            "route",
            "Show the route that matches a request.\n\nExample: strut rails route GET /users/7",
            ["verb", "path"],
        ),
        Command(
            "routes", "List the routes, in order of precedence.\n\nExample: strut rails routes users", ["containing?"]
        ),
        Command("specs", "List the specs and tests of a class.\n\nExample: strut rails specs User", ["name"]),
        Command("dependants", "List what depends on a class.\n\nExample: strut rails dependants User", ["name"]),
        Command(
            "list",
            "List one kind of thing, such as models, jobs or gems, or count each kind.\n\nExample: strut rails list jobs",
            ["kind?"],
        ),
        Command(
            "context",
            "Summarize the classes that a task is about.\n\nExample: strut rails context 'let users hide a story'",
            ["task"],
            {"tokens": "The most tokens to print. Default: 1200."},
        ),
    ),
)
