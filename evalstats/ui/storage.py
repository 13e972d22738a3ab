"""Where this server keeps reviews, if anywhere, and how it knows a browser again."""

import secrets
import time
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs
import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import Response

if TYPE_CHECKING:
    from evalstats.workspace.store.store import Store

STARTED = time.time()
_COOKIE = "evalstats_browser"
_COOKIE_SECONDS = 400 * 24 * 60 * 60
"""The longest that browsers allow. Every visit starts it again."""
_LOOPBACK = {"127.0.0.1", "localhost", "::1", "[::1]"}

_chosen: list[Path | None] = []


def keep_in(folder: Path | None) -> None:
    """Use this folder in place of the usual one; or, with None, keep nothing."""
    _chosen[:] = [folder]


def serves_others() -> bool:
    hosts = st.get_option("server.allowedHosts") or ["*"]
    return not _LOOPBACK.issuperset([st.get_option("server.address"), *hosts])


def folder() -> Path | None:
    if _chosen:
        return _chosen[0]
    if serves_others():
        return None
    return platformdirs.user_data_path("evalstats", appauthor=False) / "reviews"


@cache
def store() -> "Store | None":
    from evalstats.workspace.store.store import Store

    return Store(place) if (place := folder()) else None


def browser() -> str | None:
    """The secret of this visitor's browser, unless it refuses cookies."""
    secret = st.context.cookies.get(_COOKIE)
    return secret if secret and isinstance(secret, str) else None


async def _with_cookie(request: Request, answer: RequestResponseEndpoint) -> Response:
    response = await answer(request)
    if "text/html" in request.headers.get("accept", "") and folder():
        secret = request.cookies.get(_COOKIE) or secrets.token_urlsafe()
        response.set_cookie(_COOKIE, secret, _COOKIE_SECONDS, httponly=True, samesite="lax")
    return response


MIDDLEWARE = [Middleware(BaseHTTPMiddleware, dispatch=_with_cookie)]
