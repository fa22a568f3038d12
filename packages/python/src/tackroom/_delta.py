"""Whole observations from an episode's deltas."""

from typing import Any, TypeVar

from .types import Observation

T = TypeVar("T")


def _spliced(base: list[T], keep: int, new: list[T], in_place: bool) -> list[T]:
    if not in_place:
        return base[:keep] + new
    base[keep:] = new
    return base


class Rebuilder:
    """Takes the deltas in order. A delta's base is always the latest call of some chain, so only those are kept."""

    def __init__(self) -> None:
        self._latest_by_call: dict[int, Observation] = {}
        self._call_by_chain: dict[int, int] = {}

    def next(self, delta: Any) -> Observation:
        whole: Observation = delta
        if "base" in delta:
            base = self._latest_by_call[delta.pop("base")]
            # A base in the same chain is dropped below, and callers hold only copies of it.
            in_place = base["chain"] == whole["chain"]
            whole["messages"] = _spliced(base["messages"], delta.pop("keep"), whole["messages"], in_place)
            whole.setdefault("tools", base["tools"])
            if "keep_ids" in delta:
                whole["prompt_ids"] = _spliced(base["prompt_ids"], delta.pop("keep_ids"), whole["prompt_ids"], in_place)
        self._latest_by_call.pop(self._call_by_chain.get(whole["chain"], -1), None)
        self._call_by_chain[whole["chain"]] = whole["call"]
        self._latest_by_call[whole["call"]] = whole
        return self.copy(whole["call"])

    def copy(self, call: int) -> Observation:
        """The caller may edit the lists and the messages that it gets, with no effect on later observations."""
        whole = self._latest_by_call[call]
        own = whole.copy()
        own["messages"] = list(map(dict.copy, whole["messages"]))
        own["tools"] = whole["tools"].copy()
        if "prompt_ids" in whole:
            own["prompt_ids"] = whole["prompt_ids"].copy()
        return own
