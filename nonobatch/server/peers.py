"""Whether a loopback connection comes straight from a program of the user who runs the server.

Linux knows who owns the socket at the other end. That alone is not enough: the user's own ssh tunnel or proxy
owns its sockets too, and anyone may be behind it. So the process that holds the socket is looked up as well.
Whatever cannot be learnt, as on other systems, counts as no.
"""

from __future__ import annotations

import os
import socket
import struct
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

Address = tuple[str, int]

# Programs that connect on behalf of others, as /proc/PID/comm names them.
FORWARDERS = frozenset(
    {"ssh", "sshd", "sshd-session", "dropbear", "socat", "ncat", "stunnel", "stunnel4", "tailscaled"}
    | {"nginx", "caddy", "haproxy", "traefik", "envoy", "apache2", "httpd", "ngrok", "cloudflared"}
    | {"docker-proxy", "rootlessport", "rootlesskit", "pasta", "slirp4netns", "systemd-socket-"}
)

# From sock_diag(7): `nlmsghdr`, `inet_diag_req_v2` and `inet_diag_msg`, with the socket's id as bytes.
_HEADER, _QUESTION, _ANSWER = (
    struct.Struct("=IHHII"),
    struct.Struct("=BBxxI48s"),
    struct.Struct("=4x48s12xII"),
)
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST = 4, 20, 1
_ANY_STATE, _ANY_INTERFACE_AND_COOKIE = 0xFFFFFFFF, bytes(4) + b"\xff" * 8
_ALL_USERS = ["0", "0", "4294967295"]  # the uid_map outside any user namespace


class _Socket(NamedTuple):
    id: bytes  # with the kernel's cookie, which no other socket ever has
    user: int
    inode: int


def is_own_connection(client: Address, server: Address) -> bool:
    with suppress(OSError, struct.error):
        found = _find_socket(client, server)
        return found is not None and found.user == os.geteuid() and _is_direct(found)
    return False


def _find_socket(client: Address, server: Address) -> _Socket | None:
    """The client's end of the connection."""
    if sys.platform != "linux":
        return None
    family = socket.AF_INET6 if ":" in server[0] else socket.AF_INET
    ports = struct.pack("!HH", client[1], server[1])
    hosts = b"".join(socket.inet_pton(family, host).ljust(16, b"\0") for host, _ in (client, server))
    question = _QUESTION.pack(
        family, socket.IPPROTO_TCP, _ANY_STATE, ports + hosts + _ANY_INTERFACE_AND_COOKIE
    )
    header = _HEADER.pack(_HEADER.size + len(question), _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, 0, 0)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        kernel.settimeout(1)
        kernel.send(header + question)
        answer = kernel.recv(4096)
    if _HEADER.unpack_from(answer)[1] != _SOCK_DIAG_BY_FAMILY:
        return None
    found = _Socket(*_ANSWER.unpack_from(answer, _HEADER.size))
    # If the client has gone, the kernel offers a listener on its port, or a closed socket that seems root's.
    return found if found.id.startswith(ports) and found.inode else None


@lru_cache(maxsize=1024)
def _is_direct(found: _Socket) -> bool:
    """sshd hides its descriptors even from its own user, so a socket with no visible holder is refused."""
    if _stands_for_any_user(found.user):
        return False
    link = f"socket:[{found.inode}]"
    for pid in sorted(map(int, filter(str.isdigit, os.listdir("/proc"))), reverse=True):  # newest first
        with suppress(OSError):
            if any(_target(file.path) == link for file in list(os.scandir(f"/proc/{pid}/fd"))):
                return Path(f"/proc/{pid}/comm").read_text(errors="replace").strip() not in FORWARDERS
    return False


def _stands_for_any_user(user: int) -> bool:
    """Inside a user namespace, all the users outside it have one number."""
    mapping = Path("/proc/self/uid_map")
    is_inside = mapping.exists() and mapping.read_text().split() != _ALL_USERS
    return is_inside and user == int(Path("/proc/sys/kernel/overflowuid").read_text())


def _target(link: str) -> str | None:
    with suppress(OSError):  # closed meanwhile
        return os.readlink(link)
    return None
