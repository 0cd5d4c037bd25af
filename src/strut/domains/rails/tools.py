"""The Rails queries as tools. Each call reads the application's current state."""

from abc import abstractmethod
from typing import Any, TypeVar

from pydantic import Field

from strut.base.safe_text import listed
from strut.domains.rails import specs_and_dependants, task_context
from strut.domains.rails.application import Application
from strut.domains.rails.controllers import Controller, controller, controllers
from strut.domains.rails.models import RailsModel, model, models
from strut.domains.rails.route_matching import RouteMatch, route_for
from strut.domains.rails.routes import Route, Routes
from strut.domains.rails.schema import Schema
from strut.domains.rails.specs_and_dependants import KINDS, Item
from strut.plugin import LOOKING, CallContext, Data, Entry, Host, InputError, Tool

PACK_TOKENS = Entry("rails.tokens_in_a_pack", 1200)

In = TypeVar("In", bound=Data)
Out = TypeVar("Out", bound=Data)


class RailsTool(Tool[In, Out]):
    contract = LOOKING

    def __init__(self, host: Host) -> None:
        self._host = host

    @abstractmethod
    def answer(self, app: Application, arguments: In, context: CallContext) -> Out: ...

    async def run(self, arguments: In, context: CallContext) -> Out:
        return await context.blocking(
            lambda report: self.answer(Application(self._host.workspace, self._host.state), arguments, context)
        )


class ClassName(Data):
    name: str = Field(max_length=500)


class ShowModel(RailsTool[ClassName, RailsModel]):
    name = "rails_model"
    description = Entry(
        "rails_model.description", "Show a model's columns, associations, validations, callbacks and scopes."
    )
    offered = ("name",)

    def answer(self, app: Application, arguments: ClassName, context: CallContext) -> RailsModel:
        return model(app, Schema(app), app.find(arguments.name, models(app), "model"))

    def render(self, output: RailsModel) -> str:
        table = f"table {output.table}" if output.table else "with no table"
        return task_context.render_sections(
            f"{output.name} ({output.path}), {table}", task_context.model_sections(output)
        )


class ShowController(RailsTool[ClassName, Controller]):
    name = "rails_controller"
    description = Entry("rails_controller.description", "Show a controller's actions, routes, filters and views.")
    offered = ("name",)

    def answer(self, app: Application, arguments: ClassName, context: CallContext) -> Controller:
        return controller(app, Routes(app), app.find(arguments.name, controllers(app), "controller"))

    def render(self, output: Controller) -> str:
        return task_context.render_sections(f"{output.name} ({output.path})", task_context.controller_sections(output))


class RouteInput(Data):
    verb: str
    path: str


class ShowRoute(RailsTool[RouteInput, RouteMatch]):
    name = "rails_route"
    description = Entry("rails_route.description", "Find the controller and action that take a request.")
    offered = ("verb", "path")

    def answer(self, app: Application, arguments: RouteInput, context: CallContext) -> RouteMatch:
        return route_for(Routes(app), arguments.verb, arguments.path)

    def render(self, output: RouteMatch) -> str:
        params = (f"  {name} = {value}" for name, value in output.params.items())
        head = f"{output.target}, by {output.verb} {output.path} ({output.file}:{output.line})"
        return "\n".join([head, *params, *(f"{note}." for note in output.unknown)])


class RouteFilter(Data):
    containing: str = ""


class RouteList(Data):
    routes: list[Route]
    unknown: list[str]


class ListRoutes(RailsTool[RouteFilter, RouteList]):
    name = "rails_routes"
    description = Entry("rails_routes.description", "List the routes that contain some text.")

    def answer(self, app: Application, arguments: RouteFilter, context: CallContext) -> RouteList:
        routes, text = Routes(app), arguments.containing
        matches = [route for route in routes.all if text in f"{route.name} {route.verb} {route.path} {route.target}"]
        return RouteList(routes=matches, unknown=[note for _, note in routes.unknown])

    def render(self, output: RouteList) -> str:
        name, verb, path = (
            max((len(getattr(route, field)) for route in output.routes), default=0)
            for field in ("name", "verb", "path")
        )
        lines = (
            f"{route.name:>{name}} {route.verb:{verb}} {route.path:{min(path, 50)}} {route.target}"
            + "".join(f" [{condition}]" for condition in route.conditions)
            for route in output.routes
        )
        notes = (f"Not known without running it: {note}" for note in output.unknown)
        return "\n".join([*lines, *notes]) or "No routes."


class ItemList(Data):
    name: str
    results: list[Item]


class ListTool(RailsTool[In, ItemList]):
    def render(self, output: ItemList) -> str:
        return "\n".join(map(str, output.results)) or "None."


class ListSpecs(ListTool[ClassName]):
    name = "rails_specs"
    description = Entry("rails_specs.description", "List the specs and tests of a class.")
    offered = ("name",)

    def answer(self, app: Application, arguments: ClassName, context: CallContext) -> ItemList:
        cls = app.find(arguments.name, app.classes, "class")
        return ItemList(name=cls.name, results=specs_and_dependants.specs(app, cls))


class ListDependants(ListTool[ClassName]):
    name = "rails_dependants"
    description = Entry("rails_dependants.description", "List what depends on a class.")
    offered = ("name",)

    def answer(self, app: Application, arguments: ClassName, context: CallContext) -> ItemList:
        cls = app.find(arguments.name, app.classes, "class")
        return ItemList(name=cls.name, results=specs_and_dependants.dependants(app, cls))


class KindInput(Data):
    kind: str = ""


class ListKind(ListTool[KindInput]):
    name = "rails_list"
    description = Entry("rails_list.description", "List the application's classes or files of one kind.")

    def answer(self, app: Application, arguments: KindInput, context: CallContext) -> ItemList:
        if not arguments.kind:
            counts = [Item(name=kind, path="", detail=str(len(list(items(app))))) for kind, items in KINDS.items()]
            return ItemList(name="", results=counts)
        if (kind := app.inflector.plural(arguments.kind.lower())) not in KINDS:
            raise InputError(f"There is no kind {arguments.kind}. The kinds are {listed(list(KINDS))}.")
        return ItemList(name=kind, results=list(KINDS[kind](app)))

    def render(self, output: ItemList) -> str:
        if output.name:
            return super().render(output)
        return "\n".join(f"{count.detail:>5} {count.name}" for count in output.results)


class TaskInput(Data):
    task: str = Field(pattern=r"\S", max_length=20_000)
    tokens: int | None = Field(None, ge=100, le=100_000)


class TaskContext(Data):
    text: str
    files: list[str]


class GatherContext(RailsTool[TaskInput, TaskContext]):
    name = "rails_context"
    description = Entry(
        "rails_context.description", "Get the models, controllers, routes and specs that a task is about."
    )
    offered = ("task",)

    def answer(self, app: Application, arguments: TaskInput, context: CallContext) -> TaskContext:
        text, files = task_context.pack(app, arguments.task, arguments.tokens or context.harness[PACK_TOKENS])
        return TaskContext(text=text, files=files)

    def render(self, output: TaskContext) -> str:
        return output.text or "No class shares a word with the task."


def tools(host: Host) -> list[Tool[Any, Any]]:
    classes = (ShowModel, ShowController, ShowRoute, ListRoutes, ListSpecs, ListDependants, ListKind, GatherContext)
    return [tool(host) for tool in classes]
