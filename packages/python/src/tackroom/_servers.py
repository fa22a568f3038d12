"""The servers that a client knows, and which of them gets a piece of new work."""

import asyncio
import hashlib
import logging
import os
import random
import re
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from typing_extensions import Unpack

from ._link import Link, socket_url
from .errors import TackroomError, failure
from .types import Addresses, ConnectOptions, GroupId

T = TypeVar("T")
_log = logging.getLogger("tackroom")
_LOOK_AGAIN_SECONDS = 0.1


class Seat:
    """Where the members of one group go. They move together."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.link: Link | None = None


async def _patiently(link: Link, op: str, options: Mapping[str, Any]) -> Any:
    while True:
        try:
            return await link.request(op, options)
        except TackroomError as error:
            if error.retry_after is None:
                raise
            await asyncio.sleep(error.retry_after)


class Servers:
    def __init__(self, addresses: Addresses | None, **options: Unpack[ConnectOptions]) -> None:
        given = (os.environ.get("TACKROOM_URL") or "127.0.0.1:8420") if addresses in (None, "") else addresses
        text = ",".join(given) if isinstance(given, Iterable) and not isinstance(given, str) else given
        written = re.findall(r"[^\s,]+", text) if isinstance(text, str) else []
        if not written:
            raise failure("bad_request", "Give a server's URL, such as ws://127.0.0.1:8420, or a Server's url.")
        self.links = [Link(url, **options) for url in dict.fromkeys(map(socket_url, written))]
        self.several = len(self.links) > 1
        self._patience = options.get("reconnect_seconds", 60)
        self._not_before: dict[Link, float] = {}
        self._seats: WeakValueDictionary[str, Seat] = WeakValueDictionary()
        self._last_warning = ""

    async def open(self) -> None:
        """One server that answers is enough, but none may turn the token or the path away."""
        try:
            failures = list(filter(None, await asyncio.gather(*(link.open() for link in self.links))))
            refusals = [error for error in failures if error.code != "unreachable"]
            if refusals or len(failures) == len(self.links):
                raise (refusals or failures)[0]
        except BaseException:
            await self.close(0)
            raise

    async def close(self, farewell_seconds: float) -> None:
        await asyncio.gather(*(link.close(farewell_seconds) for link in self.links))

    def seat(self, group: GroupId) -> Seat:
        """The same one for as long as anything refers to it."""
        return self._seats.setdefault(str(group), Seat(str(group)))

    async def place(
        self, seat: Seat, work: Callable[[Link], Awaitable[T]], undo: Callable[[T], None] = lambda _: None
    ) -> T:
        """Does the work on the seat's server. If that is lost or says to come back later, the seat moves, or waits.

        `undo` is for work that succeeded on a server which the rest of the seat had left by then.
        """
        while True:
            link = await self._seated(seat)
            try:
                done = await work(link)
            except TackroomError as error:
                seconds = 1 if self.several and error.code == "unreachable" else error.retry_after
                if seconds is None:
                    raise
                self._warn(f"{link.host} takes no episodes for now. {error}")
                self._not_before[link] = time.monotonic() + seconds
                if seat.link is link:
                    seat.link = None
            else:
                seat.link = seat.link or link
                if seat.link is link:
                    return done
                undo(done)

    async def request(self, op: str, options: Mapping[str, Any]) -> Any:
        """For what any server can answer: the first in the order given that can be reached."""
        *preferred, last = sorted(self.links, key=lambda link: not link.wake())
        for link in preferred:
            try:
                return await _patiently(link, op, options)
            except TackroomError as error:
                if error.code != "unreachable":
                    raise
        return await _patiently(last, op, options)

    async def feedback(self, group: GroupId, rewards: Sequence[float | None]) -> None:
        """Tells the server that planned a group, in case it ran on another. The rewards are too dear to fail for."""
        if self.several:
            with suppress(TackroomError):
                await self.request("feedback", {"group": group, "rewards": rewards})

    async def _seated(self, seat: Seat) -> Link:
        last_seen = time.monotonic()
        while True:
            self.links[0].check_open()
            seat.link = seat.link or self._choose(seat.name)
            if seat.link:
                return seat.link
            if not self.several or any(link.up for link in self.links):
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > self._patience:
                hosts = ", ".join(link.host for link in self.links)
                raise failure("unreachable", f'Cannot reach any of {hosts}. Is "tackroom serve" running there?')
            await asyncio.sleep(_LOOK_AGAIN_SECONDS * random.SystemRandom().uniform(1, 2))

    def _choose(self, name: str) -> Link | None:
        """By a hash of the name, so that clients in other processes choose alike."""
        now = time.monotonic()
        usable = [one for one in self.links if (not self.several or one.wake()) and self._not_before.get(one, 0) <= now]
        return min(usable, key=lambda link: hashlib.sha256(f"{link.host} {name}".encode()).digest(), default=None)

    def _warn(self, message: str) -> None:
        kind = re.sub(r"\d+ resets", "", message)
        if kind != self._last_warning:
            self._last_warning = kind
            _log.warning("%s", message)
