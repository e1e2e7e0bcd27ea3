"""Runs `watch` or `wait` beside a test, with its output in a file or on a terminal."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time

from harness import BINARY, Cluster, Process, clean_env, until


class Follower(Process):
    def __init__(
        self, cluster: Cluster, *arguments: str, env: dict[str, str] | None = None, launcher: tuple[str, ...] = ()
    ) -> None:
        command = [*launcher, BINARY, *arguments]
        log = cluster.home / f"{time.monotonic()}.log"
        super().__init__(cluster.stack, log, command, {"KUBECONFIG": cluster.kubeconfig} | (env or {}))
        self.seen = 0

    def output(self) -> str:
        return self.log.read_text()

    def shows(self, text: str) -> str:
        """Waits for the text, and returns the output since the last call up to the end of the text's line."""
        try:
            found = until(text, lambda: re.compile(re.escape(text) + ".*\n").search(self.output(), self.seen))
        except AssertionError:
            self.show_log()
            raise
        assert found
        start, self.seen = self.seen, found.end()
        return self.output()[start : self.seen]


class OnTerminal:
    """`watch` on a terminal of 80 columns and 24 lines."""

    def __init__(self, cluster: Cluster, *arguments: str) -> None:
        self.screen, self.terminal = pty.openpty()
        for descriptor in [self.screen, self.terminal]:
            cluster.stack.callback(os.close, descriptor)
        fcntl.ioctl(self.terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        self.mode_before = termios.tcgetattr(self.terminal)
        self.child = subprocess.Popen(
            [BINARY, "watch", *arguments],
            stdin=self.terminal,
            stdout=self.terminal,
            stderr=self.terminal,
            env=clean_env() | {"KUBECONFIG": cluster.kubeconfig},
            start_new_session=True,
        )
        cluster.stack.enter_context(self.child)
        cluster.stack.callback(self.child.kill)
        self.written = b""

    def lines(self) -> list[str]:
        """The last picture that was drawn whole."""
        while select.select([self.screen], [], [], 0)[0]:
            self.written += os.read(self.screen, 65536)
        pictures = re.findall(rb"\x1b\[H(.*?)\x1b\[J", self.written, re.DOTALL) or [b""]
        return [re.sub(r"\x1b\[[0-9;]*[mK]", "", line) for line in pictures[-1].decode().splitlines()]

    def shows(self, text: str) -> list[str]:
        return until(text, lambda: lines if text in "\n".join(lines := self.lines()) else [])

    def is_restored(self) -> bool:
        return termios.tcgetattr(self.terminal) == self.mode_before
