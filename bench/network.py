"""Two network namespaces on this machine, joined by a link of a given speed. It needs root."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

DEVICE = "wire"
# MPICH would otherwise see that the ranks are on one machine, and use shared memory.
MPICH_OVER_TCP = {
    "MPIR_CVAR_NOLOCAL": "1",
    "MPIR_CVAR_CH4_NETMOD": "ofi",
    "FI_PROVIDER": "tcp",
    "FI_TCP_IFACE": DEVICE,
}


def _run(line: str) -> bytes:
    return subprocess.run(line.split(), stdout=subprocess.PIPE, check=True).stdout


@contextmanager
def linked_namespaces(bits_per_second: float) -> Iterator[list[str]]:
    """Their names. Each can reach only the other, and both are removed afterwards."""
    first, second = names = [f"ntsg-{os.getpid()}-{side}" for side in (0, 1)]
    with ExitStack() as stack:
        for name in names:
            _run(f"ip netns add {name}")
            stack.callback(_run, f"ip netns delete {name}")
        _run(f"ip -n {first} link add {DEVICE} type veth peer name {DEVICE} netns {second}")
        limit = f"tbf rate {bits_per_second:.0f}bit burst 256kb latency 20ms"
        for host, name in enumerate(names, 1):
            _run(f"ip -n {name} address add 192.0.2.{host}/30 dev {DEVICE}")
            _run(f"ip -n {name} link set lo up")
            _run(f"ip -n {name} link set {DEVICE} addrgenmode none")  # MPI is to use IPv4
            _run(f"ip -n {name} link set {DEVICE} up")
            _run(f"tc -n {name} qdisc add dev {DEVICE} root {limit}")
        time.sleep(1.5)  # Linux takes up to a second to mark a link as running
        yield names


def bytes_sent(namespace: str) -> int:
    """As the link's rate limit has counted them, with the packets' headers."""
    return json.loads(_run(f"tc -n {namespace} -s -j qdisc show dev {DEVICE}"))[0]["bytes"]
