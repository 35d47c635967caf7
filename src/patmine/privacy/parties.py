"""Who takes part in a joint search, and how they know one another."""

from __future__ import annotations

import ipaddress
import ssl
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from patmine.core.errors import OptionError, quoted
from patmine.core.options import as_path, not_negative, several, whole_number

_MOST_PARTIES = 256


class Parties(NamedTuple):
    """The addresses, this party's place, and the TLS contexts with which it listens and calls."""

    addresses: list[tuple[str, int]]
    me: int
    listening: ssl.SSLContext | None
    calling: ssl.SSLContext | None
    timeout: float

    @classmethod
    def of(
        cls, parties: Any, me: Any, certificate: Any, key: Any, authority: Any, timeout: Any
    ) -> Parties:
        """Check the options, before any connection is made."""
        addresses = [*map(_address, several(parties))]
        if not 3 <= len(set(addresses)) == len(addresses) <= _MOST_PARTIES:
            raise OptionError(
                f"`parties=` needs 3 to {_MOST_PARTIES} different addresses. Of two parties, each "
                "would learn the other's counts from the sum."
            )
        if whole_number("me", me, 0) >= len(addresses) or not not_negative("timeout", timeout):
            raise OptionError(f"`me=` is from 0 to {len(addresses) - 1}, and `timeout=` above 0.")
        if certificate is key is authority is None and all(_is_local(h) for h, _ in addresses):
            return cls(addresses, int(me), None, None, timeout)
        if certificate is None or authority is None:
            raise OptionError(
                "Between machines the shares travel by TLS. Give `certificate=`, `key=` and "
                "`authority=`."
            )
        files = as_path(certificate), key and as_path(key), as_path(authority)
        contexts = (
            _context(side, *files) for side in (ssl.PROTOCOL_TLS_SERVER, ssl.PROTOCOL_TLS_CLIENT)
        )
        return cls(addresses, int(me), next(contexts), next(contexts), timeout)

    def name(self, party: int) -> str:
        """Name a party in a message."""
        return "party {} at {}:{}".format(party, *self.addresses[party])

    def may_be(self, party: int, certificate: dict[str, Any] | None) -> bool:
        """Say whether a caller can be the party that it claims to be. The earlier ones call."""
        if party >= self.me or self.listening is None:
            return party < self.me
        names = (certificate or {}).get("subjectAltName", ())
        return self.addresses[party][0] in (
            _plain(name) for _, name in names if isinstance(name, str)
        )


def _address(text: Any) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{str(text).strip()}")
        host, port = _plain(parts.hostname or ""), parts.port
    except ValueError:
        host, port = "", None
    if not (host and port) or host in ("0.0.0.0", "::", "0"):
        raise OptionError(
            f'A party is one host and a port, like "10.0.0.5:7001", not {quoted(text)}.'
        )
    return host, port


def _plain(host: str) -> str:
    try:
        return str(ipaddress.ip_address(host.strip()))
    except ValueError:
        return host.lower()


def _is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _context(side: Any, certificate: Any, key: Any, authority: Any) -> ssl.SSLContext:
    # A default context would also trust every authority that the system does.
    context = ssl.SSLContext(side)
    context.minimum_version, context.verify_mode = ssl.TLSVersion.TLSv1_3, ssl.CERT_REQUIRED
    try:
        context.load_cert_chain(certificate, key)
        context.load_verify_locations(authority)
    except OSError as error:
        raise OptionError(
            f"Cannot load the certificate, its key or the authority: {error}"
        ) from None
    return context
