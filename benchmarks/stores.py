"""`make stores`: Kafka's planned disk and PostgreSQL's planned memory, against the real servers on loopback.

It needs Java and Maven, which fetches Kafka's jars, and PostgreSQL's programs.
"""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import sizer
from benchmarks.validate.servers import HOST, free_ports, running
from sizer.results import RolePlan

KAFKA_VERSION = "4.4.0"
# Megabytes a second, partitions, megabytes in a segment, and seconds of retention
KAFKA_LOADS = [(40, 100, 10, 10), (20, 20, 30, 5), (30, 10, 2, 45)]
# Connections, and pgbench's scale, each unit of which is about 15 MB
POSTGRESQL_LOADS = [(50, 10), (200, 30), (400, 60)]


def planned(profile: str, inputs: dict[str, object], **more: object) -> RolePlan:
    """Return the first role of a plan for one service."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "workload.yaml")
        path.write_text(json.dumps({"services": {"store": {"profile": profile, "inputs": inputs, **more}}}))
        return next(iter(sizer.plan(sizer.load_workload(path)).services["store"].roles.values()))


def highest_during(load: list[str], measure: Callable[[], int]) -> int:
    """Run a load, and return the highest of a measure, taken several times a second."""
    highest = 0
    with tempfile.TemporaryFile("w+") as log:
        with subprocess.Popen(["timeout", "300", *load], stdout=log, stderr=log) as process:
            while process.poll() is None:
                highest = max(highest, measure())
                time.sleep(0.2)
        log.seek(0)
        said = log.read()
    if process.returncode or "Exception" in said:  # Kafka's producer goes on after it has lost records
        raise RuntimeError(f"{load[0]} failed: {said[-1000:]}")
    return highest


def fetch_kafka(folder: Path) -> None:
    needs = "".join(
        f"<dependency><groupId>org.apache.kafka</groupId><artifactId>{name}</artifactId>"
        f"<version>{KAFKA_VERSION}</version></dependency>"
        for name in ("kafka_2.13", "kafka-tools")
    )
    own = "<modelVersion>4.0.0</modelVersion><groupId>trial</groupId><artifactId>trial</artifactId><version>1</version>"
    (folder / "pom.xml").write_text(f"<project>{own}<dependencies>{needs}</dependencies></project>")
    subprocess.run(["mvn", "-q", "dependency:copy-dependencies", "-DoutputDirectory=."], cwd=folder, check=True)


def bytes_on_disk(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):  # a segment that was just deleted
            total += 512 * path.stat().st_blocks
    return total


def kafkas_fullest_disk(jars: Path, megabytes: int, partitions: int, segment: int, retention: int) -> int:
    """Write to one broker until every partition has deleted several segments."""
    ports, java = free_ports("broker", "controller"), ["java", "-Xmx1g", "-cp", f"{jars}/*"]
    broker, controller = (f"{HOST}:{port}" for port in ports.values())
    with tempfile.TemporaryDirectory() as name:
        data, properties = Path(name, "data"), Path(name, "server.properties")
        settings = {
            "node.id": 1,
            "process.roles": "broker,controller",
            "listeners": f"PLAINTEXT://{broker},CONTROLLER://{controller}",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{controller}",
            "log.dirs": data,
            "num.partitions": partitions,
            "log.segment.bytes": segment * 10**6,
            "log.retention.ms": retention * 1000,
            # By default these take minutes, which is as little beside a retention of hours.
            "log.initial.task.delay.ms": 500,
            "log.retention.check.interval.ms": 500,
            "log.segment.delete.delay.ms": 100,
        }
        properties.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        format_it = ["kafka.tools.StorageTool", "format", "-t", "c2l6ZXItdHJpYWwtMDAwMQ", "-c", properties]
        subprocess.run([*java, *format_it], check=True, capture_output=True)
        seconds = max(2 * retention, retention + 3 * partitions * segment // megabytes)
        load = ["org.apache.kafka.tools.ProducerPerformance", "--topic", "trial", "--record-size", "1000"]
        load += ["--throughput", str(1000 * megabytes), "--num-records", str(1000 * megabytes * seconds)]
        load += ["--command-property", "enable.idempotence=false", "acks=1"]
        with running(["timeout", "400", *java, "kafka.Kafka", str(properties)], ports):
            return highest_during([*java, *load, "--bootstrap-server", broker], lambda: bytes_on_disk(data))


def try_kafka(jars: Path, megabytes: int, partitions: int, segment: int, retention: int) -> str:
    inputs = {"ingress": f"{megabytes} MB/s", "partitions": partitions, "segment_size": f"{segment} MB"}
    inputs |= {"retention": f"{retention} s", "replication_factor": 1, "min_in_sync": 1}
    plan = planned("kafka", inputs, policy={"survive": "none"}, pin={"broker": {"nodes": 1}})
    fullest = kafkas_fullest_disk(jars, megabytes, partitions, segment, retention)
    load = f"{megabytes} MB/s | {partitions} | {segment} MB | {retention} s"
    return f"| {load} | {fullest / 1e9:.2f} GB | {plan.required.disk_gb:.2f} GB | {plan.disk_gb} GB |"


def memory_of_family(parent: int) -> int:
    """Return the bytes that a process and its children hold, with each shared page counted once."""
    total = 0
    for pid in [parent, *Path(f"/proc/{parent}/task/{parent}/children").read_text().split()]:
        with suppress(OSError, IndexError):  # a process that has just ended
            total += 1024 * int(Path(f"/proc/{pid}/smaps_rollup").read_text().partition("\nPss:")[2].split()[0])
            total += 1024 * int(Path(f"/proc/{pid}/status").read_text().partition("VmPTE:")[2].split()[0])
    return total


def try_postgresql(programs: Path, connections: int, scale: int) -> str:
    """Start the server with the planned settings, and keep every planned connection busy."""
    plan = planned("postgresql", {"cpu": 1, "working_set": f"{15 * scale} MB", "connections": connections})
    ports = free_ports("server")
    as_user = ["setpriv", "--reuid=nobody", "--clear-groups"] if os.geteuid() == 0 else []  # it won't run as root
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)
        data = f"{name}/data"
        subprocess.run([*as_user, programs / "initdb", "-U", "trial", data], check=True, capture_output=True, cwd=name)
        settings = plan.settings | {"listen_addresses": HOST, "port": ports["server"], "unix_socket_directories": ""}
        settings |= {"log_min_messages": "fatal"}
        options = [f"--{key}={value}" for key, value in settings.items()]
        bench = [str(programs / "pgbench"), "-h", HOST, "-p", str(ports["server"]), "-U", "trial"]
        with running([*as_user, str(programs / "postgres"), "-D", data, *options], ports) as server:
            time.sleep(1)  # it listens before it takes connections
            subprocess.run([*bench, "-i", "-s", str(scale), "postgres"], check=True, capture_output=True, timeout=300)
            load = [*bench, "-n", "-c", str(connections), "-T", "20", "-b", "select-only@9", "-b", "tpcb-like@1"]
            used = highest_during([*load, "postgres"], lambda: memory_of_family(server.pid))
    given = f"{connections} | {15 * scale} MB | {plan.settings['max_connections']} | {plan.settings['shared_buffers']}"
    return f"| {given} | {used / 2**20:,.0f} MiB | {plan.memory_mib:,} MiB |"


def main() -> None:
    programs = Path(
        subprocess.run(["pg_config", "--bindir"], check=True, capture_output=True, text=True).stdout.strip()
    )
    for connections, scale in POSTGRESQL_LOADS:
        print(try_postgresql(programs, connections, scale), flush=True)
    with tempfile.TemporaryDirectory() as jars:
        fetch_kafka(Path(jars))
        for load in KAFKA_LOADS:
            print(try_kafka(Path(jars), *load), flush=True)


if __name__ == "__main__":
    main()
