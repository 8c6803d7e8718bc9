"""A real Kafka broker and a real Elasticsearch, on loopback, each in a temporary folder."""

import hashlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
import zipfile
from contextlib import contextmanager
from pathlib import Path

POM = Path(__file__).with_name("pom.xml")
DOWNLOADS = POM.parents[2] / ".servers" / hashlib.sha256(POM.read_bytes()).hexdigest()[:12]
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]


def missing_tools():
    return [tool for tool in ("java", "mvn") if not shutil.which(tool)]


def download():
    if not DOWNLOADS.exists():
        unfinished = DOWNLOADS.with_suffix(".part")
        goal = ["dependency:copy-dependencies", f"-DoutputDirectory={unfinished}"]
        subprocess.run(["mvn", "-q", "-B", "-f", POM, *goal], check=True)
        unfinished.rename(DOWNLOADS)
    return DOWNLOADS


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def _serving(command, folder, is_ready, **options):
    log = folder / "server.log"
    with log.open("wb") as output:
        server = subprocess.Popen(
            command, cwd=folder, stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        deadline = time.monotonic() + 300
        while not is_ready(log):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"the server did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.5)
        yield
    finally:
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@contextmanager
def kafka():
    """Yields HOST:PORT."""
    java = ["java", "-Xmx512m", *QUICK_JVM, "-cp", f"{download()}/*"]
    address, controller = (f"127.0.0.1:{free_port()}" for _ in range(2))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "listeners": f"PLAINTEXT://{address},CONTROLLER://{controller}",
            "advertised.listeners": f"PLAINTEXT://{address}",
            "controller.listener.names": "CONTROLLER",
            "log.dirs": folder / "data",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
        }
        config = folder / "server.properties"
        config.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        formatting = ["kafka.tools.StorageTool", "format", "-t", "claimwatchTestCluster0", "-c"]
        subprocess.run([*java, *formatting, config], check=True, capture_output=True, cwd=folder)
        with _serving(
            [*java, "kafka.Kafka", config], folder, lambda log: "Server started" in log.read_text()
        ):
            yield address


@contextmanager
def elasticsearch():
    """Yields the URL."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"

    def is_ready(_log):
        try:
            return bool(urllib.request.urlopen(f"{url}/_cluster/health", timeout=60).read())
        except OSError:
            return False

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with zipfile.ZipFile(next(download().glob("elasticsearch-*.zip"))) as archive:
            archive.extractall(folder)
        (home,) = folder.iterdir()
        (folder / "tmp").mkdir()
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": free_port(),
            "xpack.security.enabled": "false",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        lines = (f"{key}: {value}\n" for key, value in settings.items())
        (home / "config" / "elasticsearch.yml").write_text("".join(lines))
        environment = {
            "PATH": os.environ["PATH"],
            "ES_JAVA_HOME": str(Path(shutil.which("java")).resolve().parents[1]),
            "ES_JAVA_OPTS": " ".join(["-Xms512m", "-Xmx512m", *QUICK_JVM]),
            "ES_TMPDIR": str(folder / "tmp"),
        }
        account = {}
        if os.geteuid() == 0:  # it refuses to run as root
            account = {"user": "nobody", "group": "nogroup", "extra_groups": []}
            for path in (folder, *folder.rglob("*")):
                shutil.chown(path, "nobody", "nogroup")
        command = ["bash", home / "bin" / "elasticsearch"]
        with _serving(command, folder, is_ready, env=environment, **account):
            yield url
