"""Download a photo from an untrusted URL, with address, size and time limits."""

import http.client
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import quote, urljoin, urlsplit

from palate.common.errors import InvalidInputError, TooLargeError
from palate_batch.importers import limits

_DOWNLOAD_SEMAPHORE = threading.BoundedSemaphore(limits.MAX_CONCURRENT_DOWNLOADS)
_HEADERS = {"User-Agent": "Palate", "Accept": "image/*"}
_NAT64 = ip_network("64:ff9b::/96")
# Older versions of Python count this block as global.
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")


def is_unicast(address: str) -> bool:
    """Return whether `address` can be a web server. Link-local ones serve cloud credentials."""
    ip = _extract_effective_address(address)
    return not (ip.is_link_local or ip.is_multicast or ip.is_unspecified)


def is_public(address: str) -> bool:
    """Return whether `address` is a globally routable unicast address."""
    ip = _extract_effective_address(address)
    is_special = ip.is_reserved or ip in _PROTOCOL_ASSIGNMENTS
    is_site_local = isinstance(ip, IPv6Address) and ip.is_site_local
    return is_unicast(address) and ip.is_global and not is_special and not is_site_local


def fetch_url(url: str, is_permitted: Callable[[str], bool]) -> bytes:
    """Return the body at `url`. Every IP address of each host visited must pass `is_permitted`."""
    with _DOWNLOAD_SEMAPHORE:
        deadline = time.monotonic() + limits.DOWNLOAD_TIMEOUT_SECONDS
        try:
            return _fetch_with_redirects(url, is_permitted, deadline)
        except (OSError, ValueError, http.client.HTTPException) as error:
            is_timeout = isinstance(error, TimeoutError) or time.monotonic() >= deadline
            cause = (
                f"no answer within {limits.DOWNLOAD_TIMEOUT_SECONDS:g} s" if is_timeout else error
            )
            raise InvalidInputError(f"The photo could not be fetched: {cause}.") from None


def _fetch_with_redirects(url: str, is_permitted: Callable[[str], bool], deadline: float) -> bytes:
    for _ in range(limits.MAX_REDIRECTS + 1):
        with _send_request(url, is_permitted, deadline) as response:
            location = response.getheader("Location")
            if response.status in (301, 302, 303, 307, 308) and location:
                url = urljoin(url, location)
            elif response.status == 200:
                return _read_body(response, deadline)
            else:
                raise InvalidInputError(f"The photo's server answered {response.status}.")
    raise InvalidInputError(
        f"The photo's address redirects more than {limits.MAX_REDIRECTS} times."
    )


def _read_body(response: http.client.HTTPResponse, deadline: float) -> bytes:
    max_bytes = limits.MAX_PHOTO_BYTES
    if (response.length or 0) > max_bytes or len(body := response.read(max_bytes + 1)) > max_bytes:
        raise TooLargeError(f"The photo is larger than {max_bytes // limits.MB} MB.")
    if response.length or time.monotonic() >= deadline:
        raise ConnectionError("the answer was cut short")
    return body


@contextmanager
def _send_request(
    url: str, is_permitted: Callable[[str], bool], deadline: float
) -> Iterator[http.client.HTTPResponse]:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise InvalidInputError("The photo's address is not an http(s) address.")
    is_https = parts.scheme == "https"
    connection_class = http.client.HTTPSConnection if is_https else http.client.HTTPConnection
    port = parts.port or connection_class.default_port
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    with (
        _open_socket(parts.hostname, port, is_permitted, deadline) as tcp_socket,
        _schedule_socket_shutdown(tcp_socket, deadline),
    ):
        connection = http.client.HTTPConnection(parts.hostname, port)
        connection.default_port = connection_class.default_port
        # Setting the socket prevents a second DNS lookup, which could return another address.
        connection.sock = (
            _get_tls_context().wrap_socket(tcp_socket, server_hostname=parts.hostname)
            if is_https
            else tcp_socket
        )
        with closing(connection):
            connection.request("GET", quote(target, "%/?:@!$&'()*+,;=~"), headers=_HEADERS)
            with connection.getresponse() as response:
                yield response


def _open_socket(
    host: str, port: int, is_permitted: Callable[[str], bool], deadline: float
) -> socket.socket:
    address_info = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    addresses = [str(address[0]) for *_, address in address_info]
    if not all(map(is_permitted, addresses)):
        is_allowable = all(map(is_unicast, addresses))
        hint = " Pass --allow-private-addresses if it is yours." if is_allowable else ""
        raise InvalidInputError(f"The photo's host, {host}, has a private address.{hint}")
    last_error: OSError = TimeoutError()
    for index, address in enumerate(addresses):
        timeout_seconds = (deadline - time.monotonic()) / (len(addresses) - index)
        try:
            tcp_socket = socket.create_connection((address, port), max(timeout_seconds, 0.001))
        except OSError as error:
            last_error = error
        else:
            tcp_socket.settimeout(limits.DOWNLOAD_TIMEOUT_SECONDS)
            return tcp_socket
    raise last_error


@contextmanager
def _schedule_socket_shutdown(tcp_socket: socket.socket, deadline: float) -> Iterator[None]:
    """Shut down `tcp_socket` at `deadline`, since its own timeout restarts with each byte."""

    def close_connection() -> None:
        with suppress(OSError):
            duplicate.shutdown(socket.SHUT_RDWR)

    with tcp_socket.dup() as duplicate:
        timer = threading.Timer(deadline - time.monotonic(), close_connection)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()


def _extract_effective_address(address: str) -> IPv4Address | IPv6Address:
    """Return the IPv4 address embedded in `address` if there is one, else `address` itself."""
    ip = ip_address(address)
    if isinstance(ip, IPv4Address):
        return ip
    if ip in _NAT64:
        return IPv4Address(ip.packed[-4:])
    return ip.ipv4_mapped or ip.sixtofour or ip


@cache
def _get_tls_context() -> ssl.SSLContext:
    return ssl.create_default_context()
