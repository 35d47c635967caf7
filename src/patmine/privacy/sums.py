"""Secure sums on MPyC's runtime, over connections that are made here.

MPyC's own start listens on every interface, and waits for ever on a party that has gone. Its
arrays and its farewell travel as pickles, which run the sender's code, so neither is used.
"""

from __future__ import annotations

import asyncio
import os
import ssl
import threading
import warnings
from collections.abc import Coroutine
from contextlib import closing
from functools import partial
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np

from patmine.core.arrays import Array
from patmine.core.errors import PatmineError, import_extra
from patmine.privacy.parties import Parties

# Otherwise the import reads the command line, and takes over logging and the event loop.
with mock.patch.dict(os.environ, READTHEDOCS="True"), warnings.catch_warnings(action="ignore"):
    import_extra("mpyc", "privacy")
    from mpyc import asyncoro, finfields, runtime

_PRIME_BITS = 1279  # 2 to this power, less 1, is a prime
_OCTETS = 8 * (_PRIME_BITS // 64)  # one element of its field holds so many counts' bytes
_RETRY_SECONDS = 0.05
_FAREWELL_SECONDS = 5


class _Link(asyncoro.MessageExchanger):  # type: ignore[misc]
    """A connection to one party, which checks who that is and notices when it has gone."""

    def __init__(self, sums: SecureSums, party: int | None = None) -> None:
        super().__init__(sums.runtime, party)
        self._sums, self.closed = sums, sums.loop.create_future()

    def data_received(self, data: bytes) -> None:
        if self.peer_pid is None and len(start := bytes(self.bytes) + data[:2]) >= 2:
            party, certificate = (
                int.from_bytes(start[:2], "little"),
                self.transport.get_extra_info("peercert"),
            )
            if (
                not self._sums.parties.may_be(party, certificate)
                or self.runtime.parties[party].protocol
            ):
                self.transport.abort()
                return
        super().data_received(data)

    def receive(self, pc: int) -> Any:
        message = super().receive(pc)
        self._check_still_there()
        return message

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set_result(None)
        self._check_still_there()

    @property
    def is_awaited(self) -> bool:
        return any(isinstance(message, asyncio.Future) for message in self.buffers.values())

    def _check_still_there(self) -> None:
        # A party that has sent all it owes may leave.
        if self.closed.done() and self.is_awaited and not self._sums.gone.done():
            self._sums.gone.set_result(self.peer_pid)


class SecureSums:
    """Connects to all parties. The network runs on a thread of its own, as a notebook needs."""

    def __init__(self, parties: Parties) -> None:
        self.parties, self.loop = parties, asyncio.new_event_loop()
        self.gone: asyncio.Future[int] = self.loop.create_future()
        self.runtime: Any = None
        self._field = finfields.GF(2**_PRIME_BITS - 1)
        self._thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self._thread.start()
        try:
            self._run(self._guarded(self._connect()))
        except BaseException:
            self.close()
            raise

    def of(self, counts: Array) -> Array:
        """Add up one array from each party. No party sees more of another's than random shares."""
        octets = counts.astype("<i8").tobytes()
        pieces = (octets[start : start + _OCTETS] for start in range(0, len(octets), _OCTETS))
        own = [self._field(int.from_bytes(piece, "little")) for piece in pieces]
        totals = self._run(self._guarded(self._add(own)))
        octets = b"".join(total.value.to_bytes(_OCTETS + 8, "little")[:_OCTETS] for total in totals)
        return np.frombuffer(octets, "<i8")[: len(counts)].astype(np.int64)

    def close(self) -> None:
        """Send what is left, and hang up."""
        self._run(self._leave())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()

    def _run(self, work: Coroutine[Any, Any, Any]) -> Any:
        return asyncio.run_coroutine_threadsafe(work, self.loop).result()

    @property
    def _links(self) -> dict[int, _Link | None]:
        others = (party for party in self.runtime.parties if party.pid != self.parties.me)
        return {party.pid: party.protocol for party in others}

    async def _guarded(self, work: Coroutine[Any, Any, Any]) -> Any:
        task = asyncio.ensure_future(work)
        await asyncio.wait(
            [task, self.gone], timeout=self.parties.timeout, return_when="FIRST_COMPLETED"
        )
        if task.done():
            return task.result()
        if self.gone.done():
            raise PatmineError(
                f"The search has ended: {self.parties.name(self.gone.result())} dropped out."
            )
        late = [party for party, link in self._links.items() if link is None or link.is_awaited]
        raise PatmineError(
            f"No word came from {' or '.join(map(self.parties.name, late))} in "
            f"{self.parties.timeout:g} s. Check that it runs, or raise `timeout=`."
        )

    async def _connect(self) -> None:
        addresses, me = self.parties[:2]
        # Sums need no products, so it can take the shares of all parties to open one.
        options = SimpleNamespace(
            threshold=len(addresses) - 1,
            no_prss=True,
            no_log=True,
            no_async=False,
            mix32_64bit=False,
        )
        members = [runtime.Party(place, *address) for place, address in enumerate(addresses)]
        self.runtime = asyncoro.runtime = runtime.Runtime(me, members, options)
        self.loop.set_exception_handler(lambda loop, context: None)
        members[me].protocol = all_here = self.loop.create_future()
        try:
            server = await self.loop.create_server(
                partial(_Link, self), *addresses[me], ssl=self.parties.listening
            )
        except OSError as error:
            raise PatmineError(f"Cannot listen as {self.parties.name(me)}: {error}") from None
        with closing(server):
            await asyncio.gather(all_here, *map(self._call, range(me + 1, len(addresses))))

    async def _call(self, party: int) -> None:
        link, address = partial(_Link, self, party), self.parties.addresses[party]
        while True:
            try:
                await self.loop.create_connection(link, *address, ssl=self.parties.calling)
                return
            except ssl.SSLError as error:
                raise PatmineError(f"Cannot trust {self.parties.name(party)}: {error}") from None
            except OSError:
                await asyncio.sleep(_RETRY_SECONDS)

    async def _add(self, own: list[Any]) -> Any:
        shares = await self.runtime.input(own)
        return await self.runtime.output(
            [sum(each[1:], each[0]) for each in zip(*shares, strict=True)]
        )

    async def _leave(self) -> None:
        links = [*filter(None, self._links.values())] if self.runtime else []
        for link in links:
            link.close_connection()
        if links:
            await asyncio.wait([link.closed for link in links], timeout=_FAREWELL_SECONDS)
        for link in links:
            link.transport.abort()
        for task in (others := asyncio.all_tasks() - {asyncio.current_task()}):
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
