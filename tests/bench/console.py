#!/usr/bin/env python3
"""Times the console's screens at 80x24 on a live simulated rig, and prints a Markdown table.

usage: console.py FORCEPRINT [PEOPLE ...]

Needs `pip install pyte`. Run it on an idle machine.
"""
import fcntl, json, os, pty, select, statistics, struct, subprocess, sys, tempfile, termios, time
from pathlib import Path

import pyte

# The keys that open each screen, a text that shows it has loaded, and the keys that lead back home.
SCREENS = {
    "A person's page": ("\r", "Usual force", "q"),
    "Search": ("/p007", "1 of 1 ", "\x1b"),
    "Sort": ("s", "status▼", "ssss"),
    "Audit log": ("l", "trained on", "q"),
    "Help": ("?", "Keys", "q"),
    "Doctor": ("d", "HANDS OFF", "q"),
    "Enroll": ("e\r", "The movement", "q"),
    "Verify": ("v", "hand still", "q"),
    "Report": ("r", "DET curve", "q"),
}


class Console:
    def __init__(self, command):
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        self.screen, self.bytes = pyte.Screen(80, 24), 0
        self.screen.write_process_input = lambda reply: os.write(self.master, reply.encode())
        self.stream, self.began = pyte.ByteStream(self.screen), time.perf_counter()
        environment = {**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
        self.child = subprocess.Popen(command, stdin=slave, stdout=slave, stderr=slave, env=environment)
        os.close(slave)

    def read(self):
        """When the bytes arrived."""
        assert select.select([self.master], [], [], 60)[0], "\n".join(self.screen.display)
        arrived, data = time.perf_counter(), os.read(self.master, 65536)
        self.bytes += len(data)
        self.stream.feed(data)
        return arrived

    def until(self, text, keys=""):
        """Milliseconds from the keys, or else from the start."""
        if keys:
            self.began = time.perf_counter()
            os.write(self.master, keys.encode())
        while True:
            arrived = self.read()
            if any(text in row for row in self.screen.display):
                return 1000 * (arrived - self.began)
            assert arrived - self.began < 45, "\n".join([text, *self.screen.display])

    def watch(self, seconds, keys=""):
        """Percent of a core, resident MB, and KB/s to the terminal."""
        os.write(self.master, keys.encode())
        stat = lambda: Path(f"/proc/{self.child.pid}/stat").read_text().split()
        before, began, self.bytes = stat(), time.perf_counter(), 0
        while self.read() < began + seconds:
            pass
        ticks = sum(int(now) - int(then) for now, then in zip(stat()[13:15], before[13:15]))
        return 100 * ticks / os.sysconf("SC_CLK_TCK") / seconds, int(stat()[23]) / 256, self.bytes / 1000 / seconds

    def close(self):
        os.close(self.master)
        self.child.wait()


def measure(binary, home, people):
    forceprint, cohort = [binary, "--home", home], f"{home}/cohort.csv"
    for args in (["simulate", "--out", cohort, "--people", people], ["import", cohort], ["train"]):
        subprocess.run(forceprint + args, check=True, stdout=subprocess.DEVNULL)
    rig = subprocess.Popen([binary, "simulate", "--json", "--bad", "0", "--person", "9999"], stdout=subprocess.PIPE)
    command, runs = forceprint + ["--port", json.loads(rig.stdout.readline())["port"]], {}
    try:
        for run in range(3):
            console = Console(command)
            runs.setdefault("First frame", []).append(console.until("forceprint"))
            runs.setdefault("Roster", []).append(console.until("Ready: "))
            for name, (keys, text, back) in SCREENS.items():
                if name != "Report" or run == 2:
                    console.watch(0.3)
                    runs.setdefault(name, []).append(console.until(text, keys))
                    console.watch(0.3, back)
            if run == 2:
                loads = {"Home, live": console.watch(10), "Enrolling": console.watch(10, "e\r\r")}
            console.close()
    finally:
        rig.terminate()
    cells = {name: f"{statistics.median(times):.0f} ms" for name, times in runs.items()}
    return cells | {name: "{:.1f}% of a core, {:.0f} MB, {:.0f} KB/s".format(*load) for name, load in loads.items()}


if __name__ == "__main__":
    sizes, columns = sys.argv[2:] or ["10", "86", "860"], []
    for people in sizes:
        with tempfile.TemporaryDirectory() as home:
            columns.append(measure(sys.argv[1], home, people))
    print("| Screen |", " | ".join(f"{people} people" for people in sizes), "|")
    print("| --- " * (len(sizes) + 1) + "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column[name] for column in columns), "|")
