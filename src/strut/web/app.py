"""The routes: the page's files, the API and MCP."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError, validate_call
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from strut.base.data_model import explain
from strut.base.errors import InputError, as_strut_error
from strut.base.safe_text import encodable
from strut.web.api.calls import calls_of
from strut.web.backend import Backend
from strut.web.guard import Access, Guard, error_response
from strut.web.views.wording import for_the_page

STATIC = Path(__file__).with_name("static")
LARGEST_REQUEST = 1_000_000

# The system's own table of types may call a module plain text, which a browser then refuses to run.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def application(backend: Backend, access: Access, mcp: ASGIApp) -> ASGIApp:
    calls = {call.__name__: validate_call(call) for call in calls_of(backend)}
    files = {file.relative_to(STATIC).as_posix(): file for file in STATIC.rglob("*") if file.suffix in _TYPES}

    async def page_file(request: Request) -> Response:
        if not (file := files.get(request.path_params["name"] or "index.html")):
            return error_response(404, "invalid_input", "The page has no such file.")
        return Response(file.read_bytes(), media_type=_TYPES[file.suffix])

    async def api(request: Request) -> Response:
        if not (call := calls.get(request.path_params["name"])):
            return error_response(404, "invalid_input", "There is no such call.")
        try:
            result = await call(**await _arguments(request))
        except ValidationError as error:
            return error_response(400, InputError.code, encodable(f"The request is not valid: {explain(error)}."))
        except Exception as cause:  # noqa: BLE001 - shown on the page
            failure = as_strut_error(cause)
            status = 400 if isinstance(failure, InputError) else 500
            return error_response(status, failure.code, encodable(for_the_page(str(failure))))
        if isinstance(result, Response):
            return result
        return Response(json.dumps(result, default=_plain, separators=(",", ":")), media_type="application/json")

    routes = [
        Route(f"{access.page_path}/{{name:path}}", page_file),
        Route("/api/{name}", api, methods=["POST"]),
        Route("/mcp", _AnyMethod(mcp)),
    ]
    return Guard(Starlette(routes=routes), access)


@dataclass
class _AnyMethod:
    """Starlette would take a plain function for an endpoint of GET."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.app(scope, receive, send)


async def _arguments(request: Request) -> dict[str, Any]:
    body = b""
    async for piece in request.stream():
        if len(body := body + piece) > LARGEST_REQUEST:
            raise InputError(f"A request may have at most {LARGEST_REQUEST:,} bytes.")
    try:
        arguments = json.loads(body or b"{}")
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise InputError("The request is not a JSON object.")
    return arguments


def _plain(value: Any) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    return str(value) if isinstance(value, Path) else asdict(value)
