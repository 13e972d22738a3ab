"""Where this server keeps reviews, if anywhere, and how it knows a browser again."""

import secrets
import time
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import platformdirs
import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import Response

if TYPE_CHECKING:
    from evalstats.workspace.store import Store

STARTED = time.time()
_COOKIE = "evalstats_browser"
_COOKIE_SECONDS = 400 * 24 * 60 * 60
"""The longest that browsers allow. Every visit starts it again."""
_LOOPBACK = {"127.0.0.1", "localhost", "::1", "[::1]"}
_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")

_chosen: list[Path | None] = []


def keep_in(folder: Path | None) -> None:
    """Use this folder in place of the usual one; or, with None, keep nothing."""
    _chosen[:] = [folder]


def serves_others() -> bool:
    """Whether the server is set up to answer under any name but this computer's own."""
    hosts = st.get_option("server.allowedHosts") or ["*"]
    return not _LOOPBACK.issuperset([st.get_option("server.address"), *hosts])


def folder() -> Path | None:
    """Where reviews are kept: as chosen, or the user's data folder unless serving others."""
    if _chosen:
        return _chosen[0]
    if serves_others():
        return None
    return platformdirs.user_data_path("evalstats", appauthor=False) / "reviews"


@cache
def store() -> "Store | None":
    """The one store of this server, if it keeps reviews."""
    from evalstats.workspace.store import Store

    return Store(place) if (place := folder()) else None


def browser() -> str | None:
    """The secret of this visitor's browser, or None if nothing is to be kept for them."""
    secret = st.context.cookies.get(_COOKIE)
    keeps = _keeps_for(st.context.headers, st.context.url)
    return secret if keeps and secret and isinstance(secret, str) else None


def is_remote_visit() -> bool:
    """Whether this visitor may be at another computer than the one that keeps the reviews."""
    return serves_others() or came_through_proxy(st.context.headers, st.context.url)


def came_through_proxy(headers: Mapping[str, str], url: str | None = None) -> bool:
    """Whether a request was passed on. `url` is the page's address as its browser has it.

    A proxy adds a header, or asks the app under another name than the browser asked for.
    """
    lowered = {name.lower(): value for name, value in headers.items()}
    asked = {urlsplit(address).netloc for address in (url, lowered.get("origin")) if address}
    is_renamed = bool(asked - {lowered.get("host")})
    return is_renamed or any(name.startswith(_PROXY_HEADERS) for name in lowered)


def _keeps_for(headers: Mapping[str, str], url: str | None = None) -> bool:
    """Whether a request's reviews are kept. A proxy's are only in a folder that was asked for."""
    return folder() is not None and (bool(_chosen) or not came_through_proxy(headers, url))


async def _with_cookie(request: Request, answer: RequestResponseEndpoint) -> Response:
    response = await answer(request)
    if "text/html" in request.headers.get("accept", "") and _keeps_for(request.headers):
        secret = request.cookies.get(_COOKIE) or secrets.token_urlsafe()
        response.set_cookie(_COOKIE, secret, _COOKIE_SECONDS, httponly=True, samesite="lax")
    return response


MIDDLEWARE = [Middleware(BaseHTTPMiddleware, dispatch=_with_cookie)]
