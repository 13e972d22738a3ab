"""The server's promise to contact nobody. Streamlit's lookups are mocked throughout."""

import http.client
import sys

from tests.browser import driving

WITH_MOCKED_LOOKUPS = """
import sys
from streamlit import net_util
from evalstats.cli import main

def record():
    with open(sys.argv[1], "a") as log:
        log.write("looked up\\n")

net_util.get_external_ip = net_util.get_internal_ip = record
main(sys.argv[2:])
"""


def handshake(address, origin):
    headers = {
        "Origin": origin,
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
    }
    connection = http.client.HTTPConnection(address.removeprefix("http://"), timeout=60)
    try:
        connection.request("GET", "/_stcore/stream", headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


def test_a_handshake_from_an_unlisted_origin_is_refused_without_a_lookup(tmp_path):
    log = tmp_path / "lookups"
    log.touch()
    with driving.app(command=(sys.executable, "-c", WITH_MOCKED_LOOKUPS, log)) as address:
        assert handshake(address, "https://elsewhere.invalid") == 403
        assert handshake(address, address) == 101
    assert log.read_text() == ""
