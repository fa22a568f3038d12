"""Runs the episodes of one environment, each on a thread of its own. src/environment/worker.ts has the protocol.

Usage: environment_worker.py PATH_OF_tackroom.environment PATH_OF_THE_MODULE
"""

import asyncio
import base64
import ctypes
import dataclasses
import faulthandler
import importlib.util
import inspect
import itertools
import json
import os
import pickle
import queue
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from functools import cache
from types import ModuleType
from typing import Any

Json = dict[str, Any]

MOST_TASKS = 1_000_000


def load(name: str, path: str) -> Any:
    spec: Any = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def load_api(path: str) -> Any:
    """Makes `import tackroom` give this server's own `Environment`, whichever client is installed, if any."""
    api = load("tackroom.environment", path)
    try:
        package = importlib.import_module("tackroom")
    except ImportError:
        package = sys.modules["tackroom"] = ModuleType("tackroom")
    vars(package).update({name: getattr(api, name) for name in api.__all__})
    return api


def load_class(path: str) -> Any:
    sys.path[0] = os.path.dirname(path)
    module = load("tackroom_environment", path)
    found = {one for one in vars(module).values() if isinstance(one, type) and issubclass(one, api.Environment)}
    last = [one for one in found - {api.Environment} if not any(one in other.__mro__[1:] for other in found)]
    own = [one for one in last if one.__module__ == module.__name__] or last
    if len(own) != 1:
        sys.exit(f"It must define one subclass of tackroom.Environment, and defines {len(own)}.")
    return own[0]


def plain(value: Any) -> Any:
    """What JSON shows of a value that it has no form for."""
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=repr)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, Mapping):
        return dict(value)
    for method in ("model_dump", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    return type(value).__name__ if " at 0x" in str(value) else str(value)


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    try:
        return json.dumps(value, default=plain, ensure_ascii=False)
    except (TypeError, ValueError):
        return str(value)


def is_failure(error: Exception) -> bool:
    """True of what no argument explains."""
    if isinstance(error, AttributeError):
        return getattr(error, "obj", None) is not None and type(error.obj).__module__ != "builtins"
    outage = (ConnectionError, TimeoutError, asyncio.TimeoutError)
    bug = (NameError, ImportError, NotImplementedError)
    # The errors of requests, httpx and the model SDKs have other bases, and one of these as their cause.
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return isinstance(error, (api.EnvironmentFailure, *outage, *bug)) or (
        isinstance(cause, Exception) and not isinstance(cause, AttributeError) and is_failure(cause)
    )


@cache
def marked() -> list[str]:
    names = dict.fromkeys(name for base in reversed(cls.__mro__) for name in vars(base))
    return [name for name in names if getattr(inspect.getattr_static(cls, name), "is_tackroom_tool", None) is True]


def has(name: str) -> bool:
    return name not in marked() and getattr(cls, name, None) is not None


class Episode:
    """Each method that does not start with an underscore answers the request of its name."""

    def __init__(self) -> None:
        self.requests: queue.SimpleQueue[tuple[int, str, list[Any]]] = queue.SimpleQueue()
        self.env: Any = None
        self.awaited: Any = None
        self.thread = threading.Thread(target=self._serve, daemon=True)
        self.thread.start()

    def _serve(self) -> None:
        name = None
        while name != "close":
            id, name, given = self.requests.get()
            try:
                send({"id": id, "value": getattr(self, name)(*given)})
            except BaseException as error:
                lines = traceback.format_exception(error)
                send({"id": id, "failure": "".join(line for line in lines if __file__ not in line)})

    def _settled(self, result: Any) -> Any:
        if not inspect.isawaitable(result):
            return result

        async def wait(work: Awaitable[Any]) -> tuple[Any, BaseException | None]:
            self.awaited = asyncio.current_task()
            try:
                return await work, None
            # A SystemExit would stop the loop, which all episodes share.
            except BaseException as error:
                return None, error
            finally:
                self.awaited = None

        value, error = asyncio.run_coroutine_threadsafe(wait(result), loop).result()
        if error:
            raise error
        return value

    def _hook(self, name: str, *given: Any) -> Any:
        """A method's result, or a plain attribute. What an instance stores under the same name is not a hook."""
        value = getattr(self.env, name) if has(name) else None
        return self._settled(value(*given)) if callable(value) else value

    def list(self) -> Json:
        self.env = cls()
        missing = [name for name in ("start", "reward") if not has(name)]
        if missing or getattr(self.env, "tasks", None) is None:
            raise TypeError(f"{cls.__name__} has no {(missing or ['tasks'])[0]}.")
        for name in marked():
            api.as_tool(getattr(self.env, name))
        tasks = self._settled(self.env.tasks()) if callable(self.env.tasks) else self.env.tasks
        rows = list(itertools.islice(tasks, MOST_TASKS + 1))
        if len(rows) > MOST_TASKS:
            raise ValueError(f"There are over {MOST_TASKS} tasks. List fewer, and draw their details from the seed.")
        return {
            "tasks": [{"json": as_text(row), "data": base64.b64encode(pickle.dumps(row)).decode()} for row in rows],
            "has": [name for name in ("respond", "persona", "sandbox", "reference", "tools") if has(name)]
            + ["tools"] * bool(marked()),
            "timeout": cls.timeout,
            "replayable": cls.replayable,
        }

    def start(self, data: str, seed: int) -> Json:
        self.env = cls()
        messages = self._hook("start", pickle.loads(base64.b64decode(data)), seed)
        offered = [getattr(self.env, name) for name in marked()] + list(self._hook("tools") or [])
        tools = [one if isinstance(one, api.Tool) else api.as_tool(one) for one in offered]
        self.tools = {one.name: one.run for one in tools}
        declared = [{"name": one.name, "description": one.description, "parameters": one.parameters} for one in tools]
        hooks = {name: self._hook(name) for name in ("system", "persona", "sandbox")}
        return {"messages": messages, "tools": json.dumps(declared), **hooks}

    def call(self, name: str, given: Json) -> Json:
        try:
            result = self._settled(self.tools[name](**given))
        except Exception as error:
            if is_failure(error):
                raise
            said = str(error)
            return {"text": said if said and type(error) is ValueError else repr(error), "error": "raised"}
        return {"text": as_text(result)}

    def respond(self, message: str) -> Any:
        return self._hook("respond", message)

    def reference(self) -> Any:
        steps = self._hook("reference")
        return steps if steps is None else list(steps)

    def reward(self, messages: Any, collected: Json) -> Any:
        if has("sandbox"):
            self.env.collected = collected
        return self._hook("reward", messages)

    def close(self) -> None:
        if self.env is not None:
            self._hook("close")

    def _abort(self) -> str:
        """Gives the traceback of the call that is under way, and ends the call if it can be ended."""
        task = self.awaited
        frames = [frame for frame, _ in traceback.walk_stack(sys._current_frames()[self.thread.ident or 0])][::-1]
        if task:
            # No answer is given while the loop is blocked, so the server replaces this process.
            asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loop).result()
            frames, inner = [], task.get_coro()
            while frame := getattr(inner, "cr_frame", None):
                frames.append(frame)
                inner = inner.cr_await
            loop.call_soon_threadsafe(task.cancel)
        else:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(self.thread.ident or 0), ctypes.py_object(SystemExit)
            )
        own = (__file__, api.__file__, threading.__file__)
        stack = [(frame, frame.f_lineno) for frame in frames if frame.f_code.co_filename not in own]
        return "Traceback (most recent call last):\n" + "".join(traceback.StackSummary.extract(stack).format())


encode = json.JSONEncoder(default=plain, allow_nan=False).encode
decode = json.JSONDecoder().raw_decode


def send(answer: Json) -> None:
    outbox.put(encode(answer) + "\n")


def write() -> None:
    """Sends all answers that are ready in one write, which wakes the server once."""
    with suppress(ConnectionError):
        while True:
            lines = [outbox.get()]
            lines += [outbox.get() for _ in range(outbox.qsize())]
            channel.sendall("".join(lines).encode())


def serve() -> None:
    episodes: dict[int, Episode] = {}
    for line in channel.makefile("rb"):
        id, key, name, *given = decode(line.decode())[0]
        if name == "abort":
            send({"id": id, "value": episodes[key]._abort() if key in episodes else ""})
            continue
        try:
            episode = episodes.get(key) or episodes.setdefault(key, Episode())
        except RuntimeError as error:
            send({"id": id, "failure": f"{error}. Lower --capacity, or raise this user's limit on threads."})
            continue
        episode.requests.put((id, name, given))
        if name == "close":
            del episodes[key]


faulthandler.enable(all_threads=False)
signal.signal(signal.SIGINT, signal.SIG_DFL)
faulthandler.register(signal.SIGINT, chain=True)
channel = socket.socket(fileno=3)
channel.setblocking(True)
channel.set_inheritable(False)
outbox: queue.SimpleQueue[str] = queue.SimpleQueue()
# On Linux, a thread that is woken then does not preempt the one that woke it, only to wait for the GIL that it holds.
with suppress(AttributeError, OSError):
    if os.sched_getscheduler(0) == os.SCHED_OTHER:
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
loop = asyncio.new_event_loop()
asyncio.set_event_loop(loop)
api = load_api(sys.argv[1])
cls = load_class(sys.argv[2])
threading.Thread(target=loop.run_forever, daemon=True).start()
threading.Thread(target=write, daemon=True).start()
send({"id": 0, "value": None})
with suppress(ConnectionError):
    serve()
# The server has gone. A thread of the user's must not keep this process alive.
os._exit(0)
