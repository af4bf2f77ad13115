"""The HTTP server that every agent has: health, readiness, and whatever routes its role adds."""

import errno
import hmac
import logging
import ssl
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import msgspec
from aiohttp import BasicAuth, web
from aiohttp.typedefs import Handler

from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.settings import Web, is_loopback
from hushfilter.streams.disk import read_file

logger = logging.getLogger(__name__)

MAX_BODY_BYTES = 4 << 20
MIN_TOKEN_CHARACTERS = 16
#: Several agents of one role can share a host, so each takes the first free port from its role's own.
FIRST_PORTS = {"filter": 8400, "party": 8500, "aggregator": 8600, "smpp": 8700, "miner": 8800, "demo": 8900}
PORTS_A_ROLE = 100
#: Probes cannot carry a token, and these tell nothing.
OPEN_PATHS = ("/healthz", "/readyz")

_encode = msgspec.json.Encoder().encode


def answer(value: object, status: int = 200) -> web.Response:
    return web.Response(body=_encode(value), status=status, content_type="application/json")


def refusal(status: int, reason: str) -> web.Response:
    return answer({"error": reason}, status)


def probes(unready: Callable[[], str | None]) -> list[web.RouteDef]:
    async def health(_: web.Request) -> web.Response:
        return answer({"status": "alive"})

    async def readiness(_: web.Request) -> web.Response:
        return refusal(503, reason) if (reason := unready()) else answer({"status": "ready"})

    return [web.get("/healthz", health), web.get("/readyz", readiness)]


def _offered_token(request: web.Request) -> bytes:
    """A bearer token, or what a browser sends when the token is typed as a password."""
    header = request.headers.get("Authorization", "")
    scheme, _, token = header.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            token = BasicAuth.decode(header, "utf-8").password
    return token.encode(errors="replace")


def _guard(request: web.Request, token: bytes | None) -> web.Response | None:
    host, origin = request.host, request.headers.get("Origin")
    # Any page that an operator has open could otherwise post labels to loopback, or read it through its own name.
    if origin is not None and origin.partition("://")[2] != host:
        return refusal(403, "requests from another site's pages are refused")
    if request.path in OPEN_PATHS:
        return None
    if token is None:
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        local = name == "127.0.0.1" or is_loopback(name)
        return None if local else refusal(403, "without a token, the Host must be a loopback address")
    if hmac.compare_digest(_offered_token(request), token):
        return None
    response = refusal(401, "send the token as `Authorization: Bearer TOKEN`")
    response.headers["WWW-Authenticate"] = 'Basic realm="hushfilter"'
    return response


def application(routes: Iterable[web.RouteDef], token: bytes | None) -> web.Application:
    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        if (refused := _guard(request, token)) is not None:
            return refused
        try:
            if (request.content_length or 0) > MAX_BODY_BYTES:
                raise web.HTTPRequestEntityTooLarge(MAX_BODY_BYTES, request.content_length or 0)
            return await handler(request)
        except web.HTTPRequestEntityTooLarge:
            return refusal(413, f"the body is larger than the limit of {MAX_BODY_BYTES >> 20} MiB")
        except web.HTTPException as error:
            return refusal(error.status, error.reason)

    app = web.Application(middlewares=[guarded], client_max_size=MAX_BODY_BYTES + 1)
    app.add_routes(routes)
    return app


def server_context(folder: Path, cert_file: str | None, key_file: str | None) -> ssl.SSLContext | None:
    if cert_file is None:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(folder / cert_file, key_file and folder / key_file)
    except OSError as error:
        raise HushfilterError(f"cannot load the certificate {folder / cert_file} and its key: {error}") from error
    return context


def _token(settings: Web, folder: Path) -> bytes | None:
    if settings.token_file is None:
        return None
    token = read_file(folder / settings.token_file, 1 << 20).strip()
    if len(token) < MIN_TOKEN_CHARACTERS:
        raise HushfilterError(f"the token in {settings.token_file} must have {MIN_TOKEN_CHARACTERS} characters or more")
    return token


@asynccontextmanager
async def serving(
    role: str, routes: Iterable[web.RouteDef], settings: Web, folder: Path, port: int | None
) -> AsyncIterator[str]:
    """Gives the server's address."""
    context = server_context(folder, settings.cert_file, settings.key_file)
    app = application(routes, _token(settings, folder))
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=3, auto_decompress=False, keepalive_timeout=75)
    await runner.setup()
    try:
        ports = range(FIRST_PORTS[role], FIRST_PORTS[role] + PORTS_A_ROLE) if port is None else [port]
        for candidate in ports:
            try:
                await web.TCPSite(runner, settings.host, candidate, ssl_context=context, backlog=1024).start()
                break
            except (OSError, OverflowError) as error:
                if getattr(error, "errno", None) != errno.EADDRINUSE or candidate == ports[-1]:
                    raise HushfilterError(f"cannot listen on {settings.host}, port {candidate}: {error}") from error
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        address = f"http{'s' if context else ''}://{host}:{runner.addresses[0][1]}"
        logger.info("listening on %s", address)
        yield address
    finally:
        await runner.cleanup()
