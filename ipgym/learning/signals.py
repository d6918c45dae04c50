"""Holding Ctrl-C and SIGTERM back until the run can be saved."""

import signal
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any, Self

from stable_baselines3.common.callbacks import BaseCallback


class SaveOnSignal(BaseCallback):
    """A callback and a context. After SIGINT or SIGTERM it saves at the next env step, then passes it on.

    In the middle of an update, the weights and the optimiser do not agree. A second Ctrl-C does not wait.
    """

    def __init__(self, save: Callable[[], None]) -> None:
        super().__init__()
        self._save, self._pending = save, 0
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():  # No other can handle a signal.
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    self._handlers[number] = signal.signal(number, self._hold)
        return self

    def __exit__(self, *_: object) -> None:
        while self._handlers:
            signal.signal(*self._handlers.popitem())
        number, self._pending = self._pending, 0
        if number:
            signal.raise_signal(number)

    def _hold(self, number: int, _: FrameType | None) -> None:
        is_second_ctrl_c = number == self._pending == signal.SIGINT
        self._pending = signal.SIGTERM if self._pending == signal.SIGTERM else number
        if is_second_ctrl_c:
            self.__exit__()

    def _on_step(self) -> bool:
        if self._pending:
            self._save()
            self.__exit__()
            self.__enter__()  # The program's own handler let it go on.
        return True
