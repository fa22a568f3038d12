"""The client, for asyncio. The blocking one runs this on a thread."""

import asyncio
import uuid
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Sequence
from typing import Any, cast

from typing_extensions import Self, Unpack

from ._link import Link
from ._rollouts import Rollouts
from ._servers import Seat, Servers
from .batch import Batch, Collection, CollectOptions, listed
from .episode import AsyncEpisode, Holdings
from .errors import failure
from .types import (
    Action,
    Addresses,
    ConnectOptions,
    EpisodeResult,
    GroupId,
    GroupResult,
    Harness,
    Observation,
    PolicyState,
    ResetOptions,
    RolloutOptions,
    Rows,
    Ticket,
)

AsyncPolicy = Callable[[Observation], Awaitable[Action | str]]


class AsyncClient:
    """One socket to each server, which carries any number of episodes. Open it with `async with`, or with `await`."""

    def __init__(self, url: Addresses | None = None, **options: Unpack[ConnectOptions]) -> None:
        self._servers = Servers(url, **options)
        self._rollouts = Rollouts(self._servers)
        self._holdings = Holdings()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        await self._servers.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def reset(self, **options: Unpack[ResetOptions]) -> AsyncEpisode:
        """Starts an episode, waiting while the server is full. If cancelled it is withdrawn, unless you gave a key."""
        key = options.get("key") or uuid.uuid4().hex
        ours = key != options.get("key")
        group = options.get("group")
        seat = self._servers.seat(group["id"]) if isinstance(group, dict) and "id" in group else Seat(key)

        async def reset_on(link: Link) -> AsyncEpisode:
            starting = link.request("reset", {**options, "key": key, "delta": True})
            if ours:
                self._holdings.waiting_keys[key] = link
            try:
                return AsyncEpisode(link, self._holdings, await starting, bool(options.get("rows")), seat)
            except asyncio.CancelledError:
                if ours:
                    link.tell("close", {"key": key})
                raise
            finally:
                self._holdings.waiting_keys.pop(key, None)

        return await self._servers.place(seat, reset_on, lambda stray: self._abandon([stray.id]))

    async def sample(self, count: int = 1, *, split: str | None = None, seed: int | None = None) -> list[Harness]:
        answer = await self._servers.request("sample", {"count": count, "split": split, "seed": seed})
        return cast(list[Harness], answer["harnesses"])

    async def plan(self, step: int, *, groups: int, size: int) -> list[Ticket]:
        """The tickets of one optimizer step, from the server's sampler. The same step gives the same tickets."""
        answer = await self._servers.request("plan", {"step": step, "groups": groups, "size": size})
        return cast(list[Ticket], answer["tickets"])

    async def feedback(self, group: GroupId, rewards: Sequence[float | None]) -> bool:
        """Tells the sampler the rewards of a ticket's group that ran on another server."""
        return bool((await self._servers.request("feedback", {"group": group, "rewards": rewards}))["counted"])

    async def collect(self, tickets: Sequence[Ticket], policy: AsyncPolicy, **options: Unpack[CollectOptions]) -> Batch:
        """Plays every member of every ticket, each at its own pace.

        A group whose server is lost is played again. Any other failure cancels them all, and is raised.
        """
        return await Collection(self, lambda _, observation: policy(observation), **options).play(listed(tickets))

    async def rows(self, episodes: Sequence[str], *, normalize: bool = False, complete: bool = False) -> Rows:
        """Training rows for the ids of ended episodes that were reset with `rows=True`. Name whole groups.

        `complete` says that the members which are not named never started.
        """
        answers = await self._ask_at_home("rows", episodes, normalize=normalize, complete=complete)
        rows = [row for answer in answers for row in answer["rows"]]
        return {"rows": rows, "episodes": [one for answer in answers for one in answer["episodes"]]}

    async def release(self, episodes: Sequence[str]) -> int:
        """Frees episodes that were kept for `rows`."""
        answers = await self._ask_at_home("release", episodes)
        for episode in episodes:
            self._holdings.with_rows.pop(episode, None)
        return sum(answer["released"] for answer in answers)

    def rollout(
        self, tickets: Sequence[Ticket], policy: str, **options: Unpack[RolloutOptions]
    ) -> AsyncGenerator[EpisodeResult | GroupResult, None]:
        """Has the server play the tickets with an engine of its own. Closing the generator cancels what is left."""
        return self._rollouts.run(listed(tickets), {**options, "policy": policy})

    async def pause(self, policy: str, *, abort: bool = False) -> PolicyState:
        """Holds the server's calls to an engine back, for a weight update."""
        return cast(PolicyState, await self._rollouts.pause(policy, abort))

    async def resume(self, policy: str, *, version: str | float | None = None) -> PolicyState:
        return cast(PolicyState, await self._rollouts.resume(policy, version))

    async def close(self) -> None:
        """Cancels the episodes and rollouts that are still live, and frees all that the server keeps for us."""
        holdings = self._holdings
        self._rollouts.cancel_all()
        # Newest first, so that no waiting reset is started by the room that an older episode leaves.
        for key, link in reversed(holdings.waiting_keys.items()):
            link.tell("close", {"key": key})
        self._abandon([*holdings.live, *(holdings.with_rows.keys() - holdings.live)])
        await self._servers.close(farewell_seconds=5)

    def _homes(self, episodes: Sequence[str]) -> dict[Link, list[str]]:
        if isinstance(episodes, str):
            raise failure("bad_request", "Give a list of episodes' ids, and not one id.")
        homes: dict[Link, list[str]] = {}
        for episode in episodes:
            homes.setdefault(self._holdings.with_rows.get(episode, self._servers.links[0]), []).append(episode)
        return homes

    async def _ask_at_home(self, op: str, episodes: Sequence[str], **options: object) -> list[Any]:
        homes = self._homes(episodes).items()
        return await asyncio.gather(*(link.request(op, {"episodes": theirs, **options}) for link, theirs in homes))

    def _abandon(self, episodes: Sequence[str]) -> None:
        for episode in reversed(episodes):
            if live_on := self._holdings.live.pop(episode, None):
                live_on.tell("close", {"episode": episode})
        kept = [episode for episode in episodes if episode in self._holdings.with_rows]
        for link, theirs in self._homes(kept).items():
            link.tell("release", {"episodes": theirs})
        for episode in kept:
            del self._holdings.with_rows[episode]
