"""TLS and SASL, in the keyword arguments that kafka-python and aiokafka both take."""

import ssl
from pathlib import Path
from typing import Any

from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.settings import Cluster, Tls


def client_options(cluster: Cluster, folder: Path) -> dict[str, Any]:
    options: dict[str, Any] = {"bootstrap_servers": cluster.brokers, "client_id": "hushfilter"}
    options["security_protocol"] = ("SASL_" if cluster.sasl else "") + ("SSL" if cluster.tls else "PLAINTEXT")
    if cluster.tls:
        options["ssl_context"] = client_context(cluster.tls, folder)
    if cluster.sasl:
        options["sasl_mechanism"] = cluster.sasl.mechanism
        options["sasl_plain_username"] = cluster.sasl.username
        options["sasl_plain_password"] = (folder / cluster.sasl.password_file).read_text().rstrip("\r\n")
    return options


def client_context(tls: Tls, folder: Path) -> ssl.SSLContext:
    """Verifies the server's certificate and name; there is no setting that turns that off."""
    try:
        context = ssl.create_default_context(cafile=tls.ca_file and folder / tls.ca_file)
        if tls.cert_file:
            context.load_cert_chain(folder / tls.cert_file, tls.key_file and folder / tls.key_file)
    except OSError as error:
        files = ", ".join(str(folder / name) for name in (tls.ca_file, tls.cert_file, tls.key_file) if name)
        raise HushfilterError(f"cannot load the TLS files {files}: {error}") from error
    return context
