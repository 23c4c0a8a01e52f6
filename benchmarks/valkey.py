"""`make valkey`: the profile's memory against a real server's own figure, and its rate of commands, on loopback."""

import itertools
import statistics
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.stores import planned
from benchmarks.validate.servers import HOST, free_ports, on_core, running

# Keys, the bytes in each key and value, and whether they expire. A count of 460,000, or a half or quarter of it, is
# just past a doubling of the hash table. The allocator treats round sizes in decimal best, and those in binary worst.
MIXES = [
    (460_000, 16, 16, False),
    (1_000_000, 24, 32, False),
    (460_000, 32, 64, True),
    (400_000, 32, 100, False),
    (230_000, 45, 256, True),
    (200_000, 32, 500, True),
    (100_000, 32, 1000, False),
    (115_000, 64, 1024, True),
    (25_000, 32, 4096, False),
    (5_000, 32, 25_000, True),
    (900, 32, 131_072, False),
]
_FILL = """
local value = string.rep('x', ARGV[3])
for number = 1, tonumber(ARGV[1]) do
  local key = string.format('k%0' .. (ARGV[2] - 1) .. 'd', number)
  if ARGV[4] == 'True' then redis.call('set', key, value, 'ex', 3600) else redis.call('set', key, value) end
end
"""


@contextmanager
def valkey() -> Iterator[int]:
    ports = free_ports("server")
    options = ["--bind", HOST, "--port", str(ports["server"]), "--save", ""]
    with running(["timeout", "300", "valkey-server", *options], ports):
        yield ports["server"]


def command(port: int, *words: object) -> str:
    arguments = ["valkey-cli", "-e", "-h", HOST, "-p", str(port), *map(str, words)]
    return subprocess.run(arguments, check=True, capture_output=True, text=True).stdout


def used_memory(port: int) -> int:
    return int(command(port, "info", "memory").partition("used_memory:")[2].split()[0])


def measured(mix: tuple[int, int, int, bool]) -> int:
    with valkey() as port:
        command(port, "eval", _FILL, 0, *mix)
        if int(command(port, "dbsize")) != mix[0]:
            raise RuntimeError("the server doesn't have every key")
        return used_memory(port)


def predicted(mix: tuple[int, int, int, bool]) -> float:
    inputs = {"keys": mix[0], "key_size": f"{mix[1]} B", "value_size": f"{mix[2]} B", "expiry": mix[3]}
    return 1e6 * planned("valkey", inputs).estimates["used_memory"].value


def commands_a_second(name: str, pipeline: int, commands: int) -> float:
    """Return the rate that would keep a server's thread fully busy, with values of 1 kB under 100,000 keys."""
    ports = free_ports("server")
    address = ["-h", HOST, "-p", ports["server"]]
    options = ["--bind", HOST, "--port", ports["server"], "--save", ""]
    with running(on_core(0, "valkey-server", *options), ports) as server:
        load = on_core(-1, "valkey-benchmark", *address, "-q", "-d", 1000, "-r", 100_000, "-c", 50)
        subprocess.run([*load, "-t", "set", "-P", "16", "-n", "500000"], check=True, capture_output=True, timeout=120)
        before = server.cpu_seconds()
        timed = ["-t", name, "-P", str(pipeline), "-n", str(commands)]
        subprocess.run([*load, *timed], check=True, capture_output=True, timeout=120)
        return commands / (server.cpu_seconds() - before)


def main() -> None:
    errors = []
    for mix in MIXES:
        real, planned = measured(mix), predicted(mix)
        errors.append(planned / real - 1)
        sizes = f"{mix[0]:,} | {mix[1]} B | {mix[2]:,} B | {'Yes' if mix[3] else 'No'}"
        print(f"| {sizes} | {real / 1e6:.1f} MB | {planned / 1e6:.1f} MB | {errors[-1]:+.0%} |")
    print(
        f"The least error is {min(errors):+.1%} (goal 0), and the median {statistics.median(errors):+.1%} (goal 20%)."
    )
    for name, (pipeline, commands) in itertools.product(("set", "get"), ((1, 400_000), (16, 2_000_000))):
        rates = sorted(commands_a_second(name, pipeline, commands) for _ in range(3))
        print(f"| {name.upper()} | {pipeline} | {' | '.join(f'{rate:,.0f}' for rate in rates)} |")


if __name__ == "__main__":
    main()
