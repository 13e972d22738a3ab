"""The server's promise to contact nobody. Streamlit's lookups are mocked throughout."""

import http.client
import subprocess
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
    assert log.read_text("utf-8") == ""


def test_the_server_does_not_start_if_there_is_no_lookup_to_switch_off(tmp_path):
    code = WITH_MOCKED_LOOKUPS.replace("main(sys", "del net_util.get_external_ip; main(sys")
    arguments = ["app", "--no-store", "--no-browser", f"--port={driving.free_port()}"]
    command = [sys.executable, "-c", code, tmp_path / "lookups", *arguments]
    ended = subprocess.run(command, capture_output=True, timeout=driving.PATIENCE, check=False)
    assert ended.returncode == 2
    assert b"has no get_external_ip to switch off" in ended.stderr


def test_the_terminal_gives_the_address_and_no_advertisement(capsys):
    with driving.app() as address:
        assert handshake(address, address) == 101
    said = capsys.readouterr().out
    assert f"running at {address}\n" in said
    assert "Streamlit" not in said
