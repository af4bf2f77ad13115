"""TLS, SASL and the generated ACLs, against a real broker that denies whatever no ACL allows."""

import asyncio
import datetime
import ipaddress
import json
import os
import shlex
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import TopicAuthorizationFailedError
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, Encoding, NoEncryption, PrivateFormat
from kafka import KafkaConsumer
from kafka.admin import UserScramCredentialUpsertion
from msgspec.structs import replace

from hushfilter.agents.aggregator import Aggregator
from hushfilter.agents.filter import Filter
from hushfilter.agents.miner import Miner
from hushfilter.agents.party import Party
from hushfilter.cli import main
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.settings import Cluster, Sasl, Tls
from hushfilter.schemas.topics import Topic
from hushfilter.streams.clusters import open_admin, open_log
from hushfilter.streams.kafka_acls import ROLES, grants, users_of
from hushfilter.streams.kafka_security import client_options
from hushfilter.streams.log import UnavailableError
from tests.broker import Broker, free_port
from tests.processes import Agents, eventually, run

CARRIERS = ["acme", "birch", "cedar"]
USERS = [user for member in ["aggregator", *CARRIERS] for user in users_of(member).values()]
PASSWORD = "correct horse"
on_broker = pytest.mark.xdist_group("secured")


def certify(folder, name, issuer=None, encryption=None):
    """Writes NAME.crt and NAME.key. Without an issuer, the certificate is an authority's."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    issuer_name, issuer_key = issuer or (subject, key)
    day = datetime.timedelta(days=1)
    draft = x509.CertificateBuilder(
        issuer_name, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
    )
    for extension, critical in [
        (x509.BasicConstraints(ca=issuer is None, path_length=None), True),
        (x509.KeyUsage(True, False, False, False, False, issuer is None, False, False, False), True),
        (x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False),
        (x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False),
        (x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key()), False),
    ]:
        draft = draft.add_extension(extension, critical)
    (folder / f"{name}.crt").write_bytes(draft.sign(issuer_key, hashes.SHA256()).public_bytes(Encoding.PEM))
    (folder / f"{name}.key").write_bytes(
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, encryption or NoEncryption())
    )
    return subject, key


def cli(line):
    assert main(shlex.split(line)) == 0


@contextmanager
def environment(variables):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        yield


def login(shared, own=None):
    """How a process logs in as someone other than its folder's party."""
    return environment(
        {"HUSHFILTER_SHARED__SASL__USERNAME": shared} | ({"HUSHFILTER_OWN__SASL__USERNAME": own} if own else {})
    )


class Secured:
    """One broker with three doors: TLS with SASL, TLS with client certificates, and a plain one for its own use."""

    def __init__(self, folder):
        self.folder, inner = folder, free_port()
        self.sasl, self.mutual = f"127.0.0.1:{free_port()}", f"127.0.0.1:{free_port()}"
        authority = certify(folder, "ca")
        for name in ("broker", "admin"):
            certify(folder, name, authority)
        certify(folder, "stranger", certify(folder, "other-ca"))
        (folder / "broker.pem").write_text((folder / "broker.key").read_text() + (folder / "broker.crt").read_text())
        (folder / "password").write_text(f"{PASSWORD}\n")
        (folder / "wrong").write_text("battery staple\n")
        controller, modules = f"127.0.0.1:{free_port()}", "org.apache.kafka.common.security"
        doors = f"CLIENT://127.0.0.1:{inner},LOGIN://{self.sasl},MUTUAL://{self.mutual}"
        settings = {
            "listeners": f"{doors},CONTROLLER://{controller}",
            "advertised.listeners": doors,
            "controller.quorum.voters": f"1@{controller}",
            "listener.security.protocol.map": "CLIENT:PLAINTEXT,CONTROLLER:PLAINTEXT,LOGIN:SASL_SSL,MUTUAL:SSL",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": folder / "broker.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": folder / "ca.crt",
            "listener.name.mutual.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
            "listener.name.login.plain.sasl.jaas.config": (
                f'{modules}.plain.PlainLoginModule required user_admin="{PASSWORD}";'
            ),
            "listener.name.login.scram-sha-256.sasl.jaas.config": f"{modules}.scram.ScramLoginModule required;",
            "listener.name.login.scram-sha-512.sasl.jaas.config": f"{modules}.scram.ScramLoginModule required;",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS;User:admin;User:CN=admin",
        }
        self.broker = Broker(folder / "kafka", settings, inner)

    def cluster(self, user, mechanism="SCRAM-SHA-512", password="password", **more):
        return Cluster(kafka=self.sasl, tls=Tls("ca.crt"), sasl=Sasl(user, password, mechanism), **more)

    def certified(self, name, **more):
        return Cluster(kafka=self.mutual, tls=Tls("ca.crt", name and f"{name}.crt", name and f"{name}.key"), **more)

    def ready(self):
        try:
            with open_admin(Cluster(kafka=self.broker.address), self.folder) as admin:
                logins = [(user, "SCRAM-SHA-512") for user in ["admin", *USERS]] + [("admin", "SCRAM-SHA-256")]
                for each in logins:
                    admin.client.alter_user_scram_credentials([UserScramCredentialUpsertion(*each, PASSWORD)])
        except UnavailableError:
            return False
        return True

    def allows(self, cluster, topic):
        """ACLs and logins take a moment to reach the broker from its controller."""
        try:
            with open_admin(cluster, self.folder) as admin:
                return admin.written(topic) >= 0
        except HushfilterError:
            return False

    def flags(self, side, user):
        files = f"--{side}-ca-file {self.folder}/ca.crt --{side}-password-file {self.folder}/password"
        return f"--{side}-kafka {self.sasl} --{side}-username {user} {files}"

    def found(self):
        """The steps of the manual."""
        at = self.folder
        cli(f"keys new {at}/aggregator --name aggregator {self.flags('shared', 'aggregator')}")
        for name in CARRIERS:
            flags = " ".join(self.flags(side, f"{name}-party") for side in ("shared", "own"))
            cli(f"keys new {at}/{name} --name {name} {flags} --own-prefix {name}.")
        cards = " ".join(f"{at}/{name}/card.toml" for name in ["aggregator", *CARRIERS])
        cli(f"federation create {at}/federation.toml {cards} --name club --exact --min-messages 2 --round-seconds 1")
        for name in ["aggregator", *CARRIERS]:
            shutil.copy(at / "federation.toml", at / name)
            with login("admin", None if name == "aggregator" else "admin"):
                cli(f"topics {at}/{name} --partitions 2")
                cli(f"acls {at}/{name} --apply")
        eventually(lambda: self.allows(self.cluster("cedar-operator", prefix="cedar."), Topic.DEAD_LETTERS))


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    secured = Secured(tmp_path_factory.mktemp("secured"))
    with secured.broker:
        eventually(secured.ready)
        secured.found()
        yield secured


@contextmanager
def agents_log(cluster, folder, topics):
    """The log that agents use, which is aiokafka's, as a function that runs one of its methods."""
    with asyncio.Runner() as runner:
        log = open_log(cluster, folder)
        try:
            runner.run(log.connect(topics))
            yield lambda method, *arguments: runner.run(getattr(log, method)(*arguments))
        finally:
            runner.run(log.close())


@on_broker
@pytest.mark.parametrize("way", ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "certificate"])
def test_both_clients_write_and_read_with_each_kind_of_login(secured, way):
    cluster = (
        secured.certified("admin", prefix=way) if way == "certificate" else secured.cluster("admin", way, prefix=way)
    )
    with open_admin(cluster, secured.folder) as admin:
        admin.create([Topic.LABELS], 1)
        admin.write(Topic.LABELS, [b"first"])
    with agents_log(cluster, secured.folder, [Topic.LABELS]) as log:
        log("send", Topic.LABELS, [b"second"])
        assert [entry.value for entry in log("read", Topic.LABELS, 0, 30).entries] == [b"first", b"second"]


REFUSALS = {
    "wrong password": (lambda it: it.cluster("acme-party", password="wrong"), "refused the login of acme-party"),
    "wrong plain password": (lambda it: it.cluster("admin", "PLAIN", "wrong"), "refused the login of admin"),
    "unknown user": (lambda it: it.cluster("nobody"), "refused the login of nobody"),
    "untrusted broker": (lambda it: Cluster(kafka=it.sasl, tls=Tls("other-ca.crt")), "is not trusted"),
    "another name": (
        lambda it: Cluster(kafka=it.sasl.replace("127.0.0.1", "localhost"), tls=Tls("ca.crt")),
        "Hostname mismatch",
    ),
    "no certificate": (lambda it: it.certified(None), "refused our TLS"),
    "untrusted certificate": (lambda it: it.certified("stranger"), "refused our TLS"),
    "no TLS": (lambda it: Cluster(kafka=it.mutual), "speaks TLS"),
    "no SASL offered": (lambda it: replace(it.certified("admin"), sasl=Sasl("admin", "password")), "does not offer"),
    "denied topic": (lambda it: it.cluster("acme-filter"), "deny acme-filter the topic hushfilter.rounds"),
}


@on_broker
@pytest.mark.parametrize("case", REFUSALS)
def test_a_refusal_is_named_and_is_not_taken_for_an_outage(secured, case):
    make, cause = REFUSALS[case]
    with (
        pytest.raises(HushfilterError, match=cause) as raised,
        agents_log(make(secured), secured.folder, [Topic.ROUNDS]),
    ):
        pass
    assert not isinstance(raised.value, UnavailableError)


@on_broker
def test_an_agent_with_a_wrong_password_exits_with_one_line(secured):
    with environment({"HUSHFILTER_SHARED__SASL__PASSWORD_FILE": str(secured.folder / "wrong")}):
        done = run("aggregator", secured.folder / "aggregator", "--port", free_port(), check=False, timeout=120)
    cause = f"Kafka at {secured.sasl} refused the login of aggregator: check the name and the password"
    *log, last = done.stderr.splitlines()
    assert (done.returncode, last) == (1, f"hushfilter: {cause}")
    assert all(json.loads(line)["level"] == "info" for line in log)


@on_broker
def test_a_federation_works_under_exactly_the_generated_acls(secured, tmp_path, capsys):
    at, rows = secured.folder, tmp_path / "rows.csv"
    rows.write_text("label,text\nspam,win a free prize\nham,see you at lunch\n")

    def status():
        capsys.readouterr()
        with login("acme-operator", "acme-operator"):
            cli(f"status {at}/acme --json")
        return json.loads(capsys.readouterr().out)

    with Agents(tmp_path) as agents:
        agents.start("aggregator", at / "aggregator", "--port", free_port())
        for name in CARRIERS:
            agents.start("party", at / name, "--port", free_port())
            with login(f"{name}-operator", f"{name}-operator"):
                cli(f"feed {at}/{name} labels {rows}")
        with login("unused", "acme-filter"):
            agents.start("filter", at / "acme", "--port", free_port())
        agents.wait()
        model = eventually(lambda: status()["pooled_model"], pause=1)
        assert model["labels"] == {"spam": 3, "ham": 3}
        eventually(lambda: status()["filters"]["ready"], pause=1)
        with open_admin(secured.cluster("acme-producer", prefix="acme."), at) as producer:
            producer.write(Topic.MESSAGES, [b'{"id": 7, "text": "win a free prize"}'])
        options = client_options(secured.cluster("acme-consumer"), at)
        consumer = KafkaConsumer("acme.verdicts", group_id="acme.consumer-1", auto_offset_reset="earliest", **options)
        try:
            assert json.loads(next(consumer).value)["id"] == 7
        finally:
            consumer.close()
        eventually(lambda: status()["filters"]["lag"] == 0, pause=1)
        with login("acme-operator", "acme-operator"):
            cli(f"switch {at}/acme on")
        agents.wait()


@on_broker
def test_a_party_cannot_write_models(secured):
    cluster = secured.cluster("acme-party")
    with (
        open_admin(cluster, secured.folder) as admin,
        pytest.raises(HushfilterError, match="deny acme-party the right"),
    ):
        admin.write(Topic.MODELS, [b"forged"])
    with agents_log(cluster, secured.folder, [Topic.MODELS]) as log, pytest.raises(HushfilterError) as raised:
        log("send", Topic.MODELS, [b"forged"])
    assert isinstance(raised.value.__cause__, TopicAuthorizationFailedError)


@on_broker
def test_a_party_cannot_read_masked_vectors_nor_any_topic_of_a_rival(secured):
    async def fetch():
        options = client_options(secured.cluster("acme-party"), secured.folder)
        async with AIOKafkaConsumer(auto_offset_reset="earliest", **options) as consumer:
            consumer.assign([TopicPartition("hushfilter.deltas", 0)])
            await consumer.getmany(timeout_ms=30_000)

    with pytest.raises(TopicAuthorizationFailedError):
        asyncio.run(fetch())
    with open_admin(secured.cluster("acme-party", prefix="birch."), secured.folder) as admin:
        assert not [name for name in admin.client.list_topics() if name.startswith(("birch.", "cedar."))]
        for topic in Topic.on(shared=False):
            with pytest.raises(HushfilterError, match="deny acme-party the topic birch"):
                admin.written(topic)


@on_broker
def test_only_an_administrator_can_change_acls_and_a_revoked_member_is_shut_out(secured, capsys):
    line, party = f"acls {secured.folder}/aggregator --apply", secured.cluster("cedar-party")
    assert main(line.split()) == 1
    assert "deny aggregator the right to change ACLs" in capsys.readouterr().err
    with login("admin"):
        cli(f"{line} --revoke cedar")
        eventually(lambda: not secured.allows(party, Topic.ROUNDS))
        assert secured.allows(secured.cluster("birch-party"), Topic.ROUNDS)
        assert main(f"{line} --revoke cedar".split()) == 1
        cli(line)
    eventually(lambda: secured.allows(party, Topic.ROUNDS))


@on_broker
def test_kafkas_own_tool_takes_a_printed_command(secured, capsys, tmp_path):
    capsys.readouterr()
    with environment({"HUSHFILTER_OWN__KAFKA": secured.broker.address}):
        cli(f"acls {secured.folder}/acme --rename 'acme-filter=new filter'")
    line = next(line for line in capsys.readouterr().out.splitlines() if "new filter" in line)
    (tmp_path / "admin.properties").touch()
    jars = max(
        Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")).glob("hushfilter/kafka-*"), key=os.path.getmtime
    )
    tool = ["java", "-cp", f"{jars}/*", "org.apache.kafka.tools.AclCommand"]
    subprocess.run([*tool, *shlex.split(line)[1:]], cwd=tmp_path, check=True, capture_output=True)
    wanted = grants("filter", "User:new filter", Cluster(kafka=secured.sasl, prefix="acme."), shared=False)
    with open_admin(secured.cluster("admin"), secured.folder) as admin:
        assert admin.revoke(wanted) == len(ROLES["filter"].reads) + 1


@pytest.mark.parametrize(
    ("role", "agent"), [("aggregator", Aggregator), ("party", Party), ("filter", Filter), ("miner", Miner)]
)
def test_each_agent_is_granted_the_topics_that_it_uses(role, agent):
    assert set(agent.topics) <= {*ROLES[role].reads, *ROLES[role].writes}


def test_every_topic_has_a_reader_and_a_writer():
    assert {topic for access in ROLES.values() for topic in access.reads} == set(Topic)
    assert {topic for access in ROLES.values() for topic in access.writes} == set(Topic)


def test_of_a_carriers_roles_only_the_party_writes_to_the_shared_cluster():
    cluster = Cluster(kafka="127.0.0.1:1")
    every = [grant for role in users_of("acme") for grant in grants(role, role, cluster, shared=True)]
    assert {grant.principal for grant in every if grant.operation == "Write"} == {"party"}


def test_principals_follow_the_form_and_the_renames(tmp_path, capsys):
    cli(f"keys new {tmp_path} --name acme --shared-kafka 127.0.0.1:1 --own-kafka 127.0.0.1:2")
    capsys.readouterr()
    cli(f"acls {tmp_path} --principal 'User:CN={{user}},O=Acme Ltd' --rename acme-party=svc17 --json")
    wanted = json.loads(capsys.readouterr().out)["grant"]
    assert [it["principal"] for it in wanted if (it["operation"], it["name"]) == ("Read", "hushfilter.labels")] == [
        "User:CN=svc17,O=Acme Ltd"
    ]
    assert main(["acls", str(tmp_path), "--rename", "birch-party=svc18"]) == 1


@pytest.mark.parametrize("brokers", ["kafka.example:9092", "192.0.2.1:9092", "127.0.0.1:9092,[2001:db8::1]:9092"])
def test_plain_text_off_loopback_needs_an_explicit_setting(brokers):
    for sasl in (None, Sasl("acme", "password")):
        with pytest.raises(ValueError, match="allow_plaintext"):
            Cluster(kafka=brokers, sasl=sasl)
    assert client_options(Cluster(kafka=brokers, allow_plaintext=True), Path())["security_protocol"] == "PLAINTEXT"
    assert client_options(Cluster(kafka=brokers, tls=Tls()), Path())["security_protocol"] == "SSL"


@pytest.mark.parametrize("content", [b"", b"\n", b"two\nlines\n", b"\xff"])
def test_a_password_file_holds_one_line(content, tmp_path):
    (tmp_path / "password").write_bytes(content)
    with pytest.raises(HushfilterError, match="one line of UTF-8"):
        client_options(Cluster(kafka="127.0.0.1:1", sasl=Sasl("acme", "password")), tmp_path)


def test_a_key_with_a_passphrase_is_an_error_and_not_a_prompt(tmp_path):
    certify(tmp_path, "locked", encryption=BestAvailableEncryption(b"secret"))
    with pytest.raises(HushfilterError, match="has a passphrase"):
        client_options(Cluster(kafka="127.0.0.1:1", tls=Tls(None, "locked.crt", "locked.key")), tmp_path)
