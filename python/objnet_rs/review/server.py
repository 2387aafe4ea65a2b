"""The review page's server. It answers only this machine, and only with the token in its address."""

import json
import re
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from typing import Any

from ..base import documents
from ..base.errors import InputError, ObjnetError
from .session import Session, StaleError

try:
    import uvicorn
    from starlette.applications import Starlette
    from starlette.concurrency import run_in_threadpool
    from starlette.requests import Request
    from starlette.responses import Response
    from starlette.routing import Route
except ImportError:
    raise ObjnetError("review needs the [review] extra: pip install starlette uvicorn") from None

HOST = "127.0.0.1"
#: The most bytes in an edit: enough to name a hundred thousand copies.
MAX_REQUEST = 2**20
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; img-src 'self'; connect-src 'self'; style-src 'self'; "
    "script-src 'self'; frame-ancestors 'none'; form-action 'none'; base-uri 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_PAGES = {
    "": ("index.html", "text/html"),
    "page.js": ("page.js", "text/javascript"),
    "page.css": ("page.css", "text/css"),
}


def serve(session: Session, port: int, announce: Callable[[str], object]) -> None:
    """Runs until Ctrl-C. `announce` is given the address once it is open."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(f"cannot listen on port {port}: {error.strerror}") from None
    host = f"{HOST}:{listener.getsockname()[1]}"
    token = secrets.token_urlsafe(24)
    announce(f"http://{host}/{token}/")
    config = uvicorn.Config(
        _application(session, host, token), log_level="error", server_header=False, lifespan="off"
    )
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
    session.close()


def _application(session: Session, host: str, token: str) -> Starlette:
    async def answer(request: Request) -> Response:
        given, _, path = request.path_params["path"].partition("/")
        is_ours = (
            request.headers.get("host") == host
            and request.headers.get("origin", f"http://{host}") == f"http://{host}"
        )
        if not is_ours or not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
            return _json({"error": "open the address that objnet review printed"}, 403)
        try:
            if request.method == "POST" and path == "edit":
                return _json(await run_in_threadpool(session.edit, await _body(request)))
            return await run_in_threadpool(_get, session, path)
        except ObjnetError as error:
            return _json({"error": str(error)}, 409 if isinstance(error, StaleError) else 400)

    return Starlette(routes=[Route("/{path:path}", answer, methods=["GET", "POST"])])


async def _body(request: Request) -> Any:
    content = b""
    async for chunk in request.stream():
        content += chunk
        if len(content) > MAX_REQUEST:
            raise InputError("the request is too long")
    with documents.blaming("the request", "not JSON"):
        return json.loads(content)


def _get(session: Session, path: str) -> Response:
    if path in _PAGES:
        name, kind = _PAGES[path]
        return Response(files(__package__).joinpath("page", name).read_bytes(), 200, _HEADERS, kind)
    if path == "state":
        return _json(session.state())
    if asked := re.fullmatch(r"copies/(\d{1,9})", path):
        return _json(session.copies(int(asked[1])))
    if asked := re.fullmatch(r"photo/(\d{1,9})", path):
        return Response(session.photo(int(asked[1])), 200, _HEADERS, "image/jpeg")
    return _json({"error": "there is no such page"}, 404)


def _json(value: object, status: int = 200) -> Response:
    return Response(json.dumps(value), status, _HEADERS, "application/json")
