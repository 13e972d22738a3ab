"""Keep Streamlit from contacting anyone."""

from streamlit import net_util


def forbid_address_lookups() -> None:
    """Stop Streamlit asking an outside service for this machine's address. No setting does.

    It would ask on a WebSocket handshake from an unlisted origin, which any web page can cause.
    """
    for lookup in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, lookup, lambda: None)
