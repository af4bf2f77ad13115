"""TLS and SASL, in the keyword arguments that kafka-python and aiokafka both take."""

import asyncio
import socket
import ssl
import struct
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from aiokafka import errors
from aiokafka.conn import create_conn

from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.settings import Cluster, Tls, host_and_port
from hushfilter.streams.disk import read_file
from hushfilter.streams.log import UnavailableError

MAX_PASSWORD_BYTES = 1 << 20
RETRY_SECONDS = 0.25
#: ApiVersions, which a broker answers before any login: length, API key, version, correlation id, no client id.
_HELLO = struct.pack(">ihhih", 10, 18, 0, 0, -1)
_TLS_ALERT = b"\x15\x03"


def client_options(cluster: Cluster, folder: Path) -> dict[str, Any]:
    options: dict[str, Any] = {"bootstrap_servers": cluster.brokers, "client_id": "hushfilter"}
    options["security_protocol"] = ("SASL_" if cluster.sasl else "") + ("SSL" if cluster.tls else "PLAINTEXT")
    if cluster.tls:
        options["ssl_context"] = client_context(cluster.tls, folder)
    if cluster.sasl:
        options["sasl_mechanism"] = cluster.sasl.mechanism
        options["sasl_plain_username"] = cluster.sasl.username
        options["sasl_plain_password"] = read_password(folder / cluster.sasl.password_file)
    return options


def read_password(path: Path) -> str:
    with suppress(UnicodeDecodeError):
        password = read_file(path, MAX_PASSWORD_BYTES).decode("utf-8-sig").rstrip("\r\n")
        if password and "\n" not in password:
            return password
    raise HushfilterError(f"{path} must hold a password: one line of UTF-8")


def client_context(tls: Tls, folder: Path) -> ssl.SSLContext:
    """Verifies the server's certificate and name; there is no setting that turns that off."""
    if tls.key_file and not tls.cert_file:
        raise HushfilterError("a TLS `key_file` needs its `cert_file`")
    try:
        context = ssl.create_default_context(cafile=tls.ca_file and folder / tls.ca_file)
        if tls.cert_file:
            context.load_cert_chain(folder / tls.cert_file, tls.key_file and folder / tls.key_file, _no_passphrase)
    except OSError as error:
        files = ", ".join(str(folder / name) for name in (tls.ca_file, tls.cert_file, tls.key_file) if name)
        raise HushfilterError(f"cannot load the TLS files {files}: {error}") from error
    return context


def _no_passphrase() -> bytes:
    """OpenSSL would ask at the terminal, where nobody answers for an agent."""
    raise OSError("the key has a passphrase")


def unreachable(cluster: Cluster) -> UnavailableError:
    return UnavailableError(
        f"cannot reach Kafka at {cluster.kafka}: is it running, and do its TLS and SASL settings match?"
    )


def greet(cluster: Cluster, options: dict[str, Any], seconds: float) -> None:
    """Wait for a broker to let us in. Left to themselves, the clients report a refusal as a mere outage."""
    deadline, share = time.monotonic() + seconds, seconds / len(cluster.brokers)
    while time.monotonic() < deadline:
        for address in cluster.brokers:
            with suppress(OSError, errors.KafkaConnectionError):
                if _answers(address, options.get("ssl_context"), share):
                    if cluster.sasl:
                        asyncio.run(_log_in(address, options, share))
                    return
        time.sleep(RETRY_SECONDS)
    raise unreachable(cluster)


async def _log_in(address: str, options: dict[str, Any], seconds: float) -> None:
    """With aiokafka, because kafka-python drops a refusal that arrives together with the broker's hanging up."""
    security = {name: value for name, value in options.items() if name.startswith(("security", "ssl", "sasl"))}
    try:
        connection = await create_conn(*host_and_port(address), request_timeout_ms=seconds * 1000, **security)
    except errors.SaslAuthenticationFailed as error:
        user = options["sasl_plain_username"]
        raise HushfilterError(
            f"Kafka at {address} refused the login of {user}: check the name and the password"
        ) from error
    except (errors.UnsupportedSaslMechanismError, errors.IllegalSaslStateError) as error:
        mechanism = options["sasl_mechanism"]
        raise HushfilterError(f"Kafka at {address} does not offer {mechanism} logins: check `sasl`") from error
    connection.close()


def _answers(address: str, context: ssl.SSLContext | None, seconds: float) -> bool:
    host, port = host_and_port(address)
    try:
        with ExitStack() as stack:
            link = stack.enter_context(socket.create_connection((host, port), seconds))
            if context:
                link = stack.enter_context(context.wrap_socket(link, server_hostname=host.rstrip(".")))
            # TLS 1.3 judges a client's certificate after the handshake, so only an answer shows that it passed.
            link.sendall(_HELLO)
            answer = link.recv(1 << 16)
    except ssl.SSLCertVerificationError as error:
        cause = error.verify_message.rstrip(".")
        raise HushfilterError(f"the certificate of {address} is not trusted ({cause}): check `ca_file`") from error
    except ssl.SSLError as error:
        if "ALERT" not in (error.reason or ""):
            raise
        cause = error.reason.replace("_", " ").lower()
        raise HushfilterError(f"Kafka at {address} refused our TLS ({cause}): check `cert_file`") from error
    if answer.startswith(_TLS_ALERT):
        raise HushfilterError(f"Kafka at {address} speaks TLS: set `tls` for this cluster")
    return bool(answer)
