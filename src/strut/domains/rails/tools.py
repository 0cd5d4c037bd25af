"""The queries, as tools. Each sees the application as it is at that moment."""

from abc import abstractmethod
from typing import Any, TypeVar

from pydantic import Field

from strut.base.safe_text import listed
from strut.domains.rails import relations, task_context
from strut.domains.rails.application import Application
from strut.domains.rails.controllers import Controller, controller, controllers
from strut.domains.rails.models import Model, model, models
from strut.domains.rails.relations import KINDS, Item
from strut.domains.rails.route_matching import Taken, route_for
from strut.domains.rails.routes import Route, Routes
from strut.domains.rails.schema import Schema
from strut.plugin import LOOKING, CallContext, Data, Entry, Host, InputError, Tool

PACK_TOKENS = Entry("rails.tokens_in_a_pack", 1200)

In = TypeVar("In", bound=Data)
Out = TypeVar("Out", bound=Data)


class Query(Tool[In, Out]):
    contract = LOOKING

    def __init__(self, host: Host) -> None:
        self._host = host

    @abstractmethod
    def answer(self, app: Application, asked: In, context: CallContext) -> Out: ...

    async def run(self, arguments: In, context: CallContext) -> Out:
        return await context.blocking(
            lambda report: self.answer(Application(self._host.workspace, self._host.state), arguments, context)
        )


class Named(Data):
    name: str = Field(max_length=500)


class ShowModel(Query[Named, Model]):
    name = "rails_model"
    description = Entry(
        "rails_model.description", "Show a model's columns, associations, validations, callbacks and scopes."
    )
    input = Named
    output = Model
    offered = ("name",)

    def answer(self, app: Application, asked: Named, context: CallContext) -> Model:
        return model(app, Schema(app), app.find(asked.name, models(app), "model"))

    def render(self, output: Model) -> str:
        return task_context.written(
            f"{output.name} ({output.path}), {f'table {output.table}' if output.table else 'with no table'}",
            task_context.of_model(output),
        )


class ShowController(Query[Named, Controller]):
    name = "rails_controller"
    description = Entry("rails_controller.description", "Show a controller's actions, routes, filters and views.")
    input = Named
    output = Controller
    offered = ("name",)

    def answer(self, app: Application, asked: Named, context: CallContext) -> Controller:
        return controller(app, Routes(app), app.find(asked.name, controllers(app), "controller"))

    def render(self, output: Controller) -> str:
        return task_context.written(f"{output.name} ({output.path})", task_context.of_controller(output))


class Request(Data):
    verb: str
    path: str


class ShowRoute(Query[Request, Taken]):
    name = "rails_route"
    description = Entry("rails_route.description", "Find the controller and action that take a request.")
    input = Request
    output = Taken
    offered = ("verb", "path")

    def answer(self, app: Application, asked: Request, context: CallContext) -> Taken:
        return route_for(Routes(app), asked.verb, asked.path)

    def render(self, output: Taken) -> str:
        params = (f"  {name} = {value}" for name, value in output.params.items())
        return "\n".join(
            [
                f"{output.target}, by {output.verb} {output.path} ({output.file}:{output.line})",
                *params,
                *(f"{each}." for each in output.unknown),
            ]
        )


class Containing(Data):
    containing: str = ""


class Table(Data):
    routes: list[Route]
    unknown: list[str]


class ListRoutes(Query[Containing, Table]):
    name = "rails_routes"
    description = Entry("rails_routes.description", "List the routes that contain some text.")
    input = Containing
    output = Table

    def answer(self, app: Application, asked: Containing, context: CallContext) -> Table:
        routes = Routes(app)
        return Table(
            routes=[
                each for each in routes.all if asked.containing in f"{each.name} {each.verb} {each.path} {each.target}"
            ],
            unknown=[text for _, text in routes.unknown],
        )

    def render(self, output: Table) -> str:
        name, verb, path = (
            max((len(getattr(each, field)) for each in output.routes), default=0) for field in ("name", "verb", "path")
        )
        lines = (
            f"{each.name:>{name}} {each.verb:{verb}} {each.path:{min(path, 50)}} {each.target}"
            + "".join(f" [{own}]" for own in each.conditions)
            for each in output.routes
        )
        return (
            "\n".join([*lines, *(f"Not known without running it: {each}" for each in output.unknown)]) or "No routes."
        )


class Items(Data):
    name: str
    results: list[Item]


class Listing(Query[In, Items]):
    output = Items

    def render(self, output: Items) -> str:
        return "\n".join(map(str, output.results)) or "None."


class ListSpecs(Listing[Named]):
    name = "rails_specs"
    description = Entry("rails_specs.description", "List the specs and tests of a class.")
    input = Named
    offered = ("name",)

    def answer(self, app: Application, asked: Named, context: CallContext) -> Items:
        return Items(
            name=(found := app.find(asked.name, app.classes, "class")).name, results=relations.specs(app, found)
        )


class ListDependants(Listing[Named]):
    name = "rails_dependants"
    description = Entry("rails_dependants.description", "List what depends on a class.")
    input = Named
    offered = ("name",)

    def answer(self, app: Application, asked: Named, context: CallContext) -> Items:
        return Items(
            name=(found := app.find(asked.name, app.classes, "class")).name, results=relations.dependants(app, found)
        )


class Kind(Data):
    kind: str = ""


class ListKind(Listing[Kind]):
    name = "rails_list"
    description = Entry("rails_list.description", "List the application's classes or files of one kind.")
    input = Kind

    def answer(self, app: Application, asked: Kind, context: CallContext) -> Items:
        if not asked.kind:
            return Items(
                name="",
                results=[Item(name=kind, path="", detail=str(len(list(items(app))))) for kind, items in KINDS.items()],
            )
        if (kind := app.inflector.plural(asked.kind.lower())) not in KINDS:
            raise InputError(f"There is no kind {asked.kind}. The kinds are {listed(list(KINDS))}.")
        return Items(name=kind, results=list(KINDS[kind](app)))

    def render(self, output: Items) -> str:
        return (
            super().render(output)
            if output.name
            else "\n".join(f"{each.detail:>5} {each.name}" for each in output.results)
        )


class PackInput(Data):
    task: str = Field(pattern=r"\S", max_length=20_000)
    tokens: int | None = Field(None, ge=100, le=100_000)


class Pack(Data):
    text: str
    files: list[str]


class GatherContext(Query[PackInput, Pack]):
    name = "rails_context"
    description = Entry(
        "rails_context.description", "Get the models, controllers, routes and specs that a task is about."
    )
    input = PackInput
    output = Pack
    offered = ("task",)

    def answer(self, app: Application, asked: PackInput, context: CallContext) -> Pack:
        text, files = task_context.pack(app, asked.task, asked.tokens or context.harness[PACK_TOKENS])
        return Pack(text=text, files=files)

    def render(self, output: Pack) -> str:
        return output.text or "No class shares a word with the task."


def tools(host: Host) -> list[Tool[Any, Any]]:
    return [
        tool(host)
        for tool in (
            ShowModel,
            ShowController,
            ShowRoute,
            ListRoutes,
            ListSpecs,
            ListDependants,
            ListKind,
            GatherContext,
        )
    ]
