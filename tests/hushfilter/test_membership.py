"""Rivals set up from cards alone, and change who is in while their agents run."""

import asyncio
import inspect
import json
import shutil
import stat
import time
from contextlib import ExitStack
from pathlib import Path

import msgspec
import numpy as np
import pytest

from hushfilter.cli import main
from hushfilter.commands.serve import aggregator_runner, filter_runner, party_runner
from hushfilter.learning.counts import count
from hushfilter.learning.features import WORDS
from hushfilter.privacy.local import LocalFederation
from hushfilter.privacy.wire import Channel
from hushfilter.schemas.federation import Card, Federation
from hushfilter.schemas.model import Model, encode_model
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.rounds import Checkpoint, History, Ledger
from hushfilter.schemas.settings import Sasl, Tls
from hushfilter.schemas.topics import Topic
from hushfilter.streams.clusters import open_admin
from hushfilter.streams.disk import read_toml, write_toml
from hushfilter.streams.home import Home

FOUNDERS = ["acme", "birch", "cedar"]
FILE = "federation.toml"


def cli(line):
    assert main(line.split()) == 0


def enrol(name, folder=None):
    own = "" if name == "aggregator" else f"--own-embedded {name}.sqlite"
    cli(f"keys new {folder or name} --name {name} --shared-embedded shared.sqlite {own}")


@pytest.fixture(autouse=True)
def founded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ["aggregator", *FOUNDERS, "delta"]:
        enrol(name)
    cli(
        f"federation create {FILE} aggregator acme birch cedar --name club --exact --round-seconds 0.1 --min-messages 1"
    )
    # A party that is restarted between its Join and its vector holds the round up for this long.
    Path(FILE).write_text(Path(FILE).read_text().replace("mask_seconds = 30.0", "mask_seconds = 3.0"))


@pytest.fixture
def shown(capsys):
    def run(line):
        capsys.readouterr()
        cli(f"{line} --json")
        return json.loads(capsys.readouterr().out)

    return run


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_only_its_owner_can_read_a_secret_and_no_public_file_holds_it():
    assert stat.S_IMODE(Path("acme/secret.key").stat().st_mode) == 0o600
    (secret,) = msgspec.to_builtins(Home(Path("acme")).keyring.file.secrets)
    assert [path for path, data in files().items() if secret.encode() in data] == [Path("acme/secret.key")]


def test_the_flags_become_settings():
    Path("eagle").mkdir()
    Path("eagle/password").write_text("correct horse\n")
    cli(
        "keys new eagle --name eagle --shared-kafka 127.0.0.1:1 --shared-tls --shared-username eagle-party "
        "--shared-password-file eagle/password --shared-mechanism PLAIN --own-kafka 127.0.0.1:2 --own-prefix sms."
    )
    settings = Home(Path("eagle")).settings
    assert (settings.shared.tls, settings.shared.sasl) == (Tls(), Sasl("eagle-party", "password", "PLAIN"))
    assert (settings.own.tls, settings.own.name(Topic.LABELS)) == (None, "sms.labels")


def test_rotating_keeps_every_older_secret(shown):
    before, old = Home(Path("acme")).keyring.file.secrets, shown("keys show acme")["fingerprint"]
    rotated = shown("keys rotate acme")
    assert Home(Path("acme")).keyring.file.secrets[1:] == before
    assert stat.S_IMODE(Path("acme/secret.key").stat().st_mode) == 0o600
    assert rotated["replaces"] == old != rotated["fingerprint"] == shown("keys show acme/card.toml")["fingerprint"]


def test_a_cards_fingerprint_covers_its_name_and_both_keys(shown):
    ours, theirs = (read_toml(Path(name, "card.toml"), Card) for name in ("acme", "birch"))
    genuine = shown(f"federation show {FILE}")["cards"]["acme"]
    assert shown("keys show acme")["fingerprint"] == genuine
    for field in Card.__struct_fields__:
        write_toml(Path("mixed.toml"), msgspec.structs.replace(ours, **{field: getattr(theirs, field)}))
        assert shown("keys show mixed.toml")["fingerprint"] != genuine


def test_a_federations_fingerprint_covers_its_terms_but_not_the_order_of_edits(shown):
    direct = shown("federation create a.toml aggregator acme birch cedar delta --name club")
    cli("federation create b.toml delta cedar birch aggregator --name club")
    assert shown("federation add b.toml acme") == direct
    assert Path("a.toml").read_bytes() == Path("b.toml").read_bytes()
    weaker = shown("federation create c.toml aggregator acme birch cedar delta --name club --epsilon 17")
    assert weaker["fingerprint"] != direct["fingerprint"]


def test_edits_keep_the_terms():
    cli("federation create p.toml aggregator acme birch cedar --name club --profile paper --min-messages 7")
    before = read_toml(Path("p.toml"), Federation)
    cli("federation add p.toml delta")
    cli("federation remove p.toml delta")
    assert read_toml(Path("p.toml"), Federation) == before
    assert (before.privacy.exact, before.schedule.min_messages, type(before.profile).__name__) == (
        True,
        7,
        "Dictionary",
    )


NEW = "keys new eagle --name eagle --shared-embedded shared.sqlite"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("keys new acme --name acme --shared-embedded a --own-embedded b", "secret.key exists already"),
        ("keys new eagle --name eagle", "--shared-kafka"),
        (NEW, "--own-kafka"),
        (f"{NEW} --own-tls", "either --own-kafka or --own-embedded"),
        (f"{NEW} --own-embedded shared.sqlite", "--own-prefix"),
        (f"{NEW} --own-kafka nowhere", "not HOST:PORT"),
        (f"{NEW} --own-kafka 127.0.0.1:1 --own-username u", "--own-password-file"),
        (f"{NEW} --own-kafka 127.0.0.1:1 --own-username u --own-password-file absent", "cannot read"),
        (f"{NEW} --own-kafka 127.0.0.1:1 --own-ca-file {FILE}", "cannot load the TLS files"),
        ("keys new eagle --name e/agle --shared-embedded a --own-embedded b", "$.name"),
        ("keys new eagle --name aggregator --shared-embedded a --own-embedded b", "no cluster of its own"),
        (f"federation create {FILE} aggregator acme birch cedar --name club", "exists already"),
        ("federation create new.toml acme birch cedar --name club", "needs a card named aggregator"),
        ("federation create new.toml aggregator acme acme birch --name club", "2 of the cards are named acme"),
        ("federation create new.toml aggregator acme birch cedar --name club --colluders 2", "4 carriers are needed"),
        (f"federation add {FILE} acme", "a member already"),
        (f"federation add {FILE} delta/secret.key", "is a secret"),
        (f"federation replace {FILE} delta", "no member named 'delta'"),
        (f"federation remove {FILE} delta", "no member named 'delta'"),
        (f"federation remove {FILE} acme", "3 carriers are needed"),
        (f"federation remove {FILE} aggregator", "needs a card named aggregator"),
        ("acls acme", "the embedded log has no ACLs"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(line, cause, capsys):
    before = files()
    assert main(line.split()) == 1
    assert cause in capsys.readouterr().err
    assert files() == before


@pytest.mark.parametrize(("field", "cause"), [("signing", "anybody could sign"), ("sealing", "X25519 key")])
def test_a_card_with_a_key_of_small_order_is_refused(field, cause, capsys):
    card = read_toml(Path("delta/card.toml"), Card)
    write_toml(Path("weak.toml"), msgspec.structs.replace(card, **{field: bytes(32)}))
    assert main(["federation", "add", FILE, "weak.toml"]) == 1
    assert cause in capsys.readouterr().err


class Club:
    """Each member has its own copy of the federation file, and its own agents, which it can restart."""

    def __init__(self):
        self.running = {}
        self.fed = np.zeros(WORDS.shape, np.int64)
        self._next_id = 0

    async def install(self, *names):
        """What a member does with a new federation file: put it in its folder, and restart its agents."""
        for name in names:
            await self.stop(name)
            shutil.copy(FILE, name)
            cli(f"topics {name}")
            home, stack = Home(Path(name)), ExitStack()
            if home.is_aggregator:
                runners = [aggregator_runner(home, stack)]
            else:
                runners = [party_runner(home, stack), filter_runner(home)]
            for runner in runners:
                await runner.start()
            self.running[name] = runners, [asyncio.create_task(runner.run()) for runner in runners], stack

    async def stop(self, *names):
        for name in self.running.keys() & set(names):
            runners, tasks, stack = self.running.pop(name)
            with stack:
                for runner, task in zip(runners, tasks, strict=True):
                    runner.stop()
                    task.cancel()
                await asyncio.wait(tasks)
                assert all(task.cancelled() or task.result() is None for task in tasks)

    def agent(self, name, place=0):
        return self.running[name][0][place].agent

    @property
    def pool(self):
        return self.agent("aggregator").pool

    @property
    def ledger(self):
        return self.agent("aggregator").follower.ledger

    def feed(self, *names):
        for name in names:
            texts, home = [f"win a prize from {name}", f"see you at {name}"], Home(Path(name))
            labels = [
                {"id": self._next_id + place, "text": text, "label": label}
                for place, (text, label) in enumerate(zip(texts, ["spam", "ham"], strict=True))
            ]
            self._next_id += 2
            self.fed += count(WORDS, WORDS.extract(texts), [1, 0])
            with open_admin(home.cluster(shared=False), home.folder) as admin:
                admin.write(Topic.LABELS, [json.dumps(labels).encode()])

    async def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            for _, tasks, _ in self.running.values():
                assert not any(task.done() and not task.result() for task in tasks)
            assert time.monotonic() < deadline, (self.ledger, self.pool.history)
            await asyncio.sleep(0.02)

    async def idle(self, rounds=3):
        end = self.ledger.round + rounds
        await self.until(lambda: self.ledger.round >= end)

    async def pooled(self):
        """The pooled model comes to hold each label once."""
        await self.until(lambda: self.pool.model.counts[:, -1].sum() >= self.fed[:, -1].sum())
        assert np.array_equal(self.pool.model.counts, self.fed)

    async def share(self, *names):
        """One more round, whose model reaches the filters of these carriers."""
        self.feed(*names)
        await self.pooled()
        await self.until(lambda: all(self.rounds_in_filter(name) == self.pool.model.about.rounds for name in names))

    def rounds_in_filter(self, name):
        approval = self.agent(name, 1).approval
        return approval and approval.round


def live(story):
    """Makes a test of a story, which starts with a federation that has pooled one round."""

    async def run(options):
        club = Club()
        try:
            await club.install("aggregator", *FOUNDERS)
            await club.share(*FOUNDERS)
            await story(club, **options)
        finally:
            await club.stop(*club.running)

    def test(**options):
        asyncio.run(run(options))

    test.__signature__ = inspect.Signature(list(inspect.signature(story).parameters.values())[1:])
    return test


@live
async def test_a_carrier_is_added_without_a_pause_when_the_aggregator_goes_last(club):
    cli(f"federation add {FILE} delta")
    await club.install("acme", "delta")
    await club.share(*FOUNDERS)
    await club.install("birch", "cedar", "aggregator")
    await club.share("acme", "birch", "delta")
    assert club.pool.history.totals == {"pooled": 3}


@live
async def test_carriers_sit_out_rounds_with_a_stranger_until_they_accept_its_card(club, caplog):
    cli(f"federation add {FILE} delta")
    await club.install("aggregator", "delta")
    await club.idle(1)
    club.feed(*FOUNDERS)
    await club.until(lambda: caplog.text.count("lacks the aggregator's card for delta") == 3)
    assert club.pool.history.totals == {"pooled": 1}
    await club.install(*FOUNDERS)
    await club.pooled()


@live
async def test_a_removed_carriers_counts_stay_and_do_not_count_again_when_it_returns(club):
    cli(f"federation add {FILE} delta")
    await club.install(*FOUNDERS, "delta", "aggregator")
    cli(f"federation remove {FILE} acme")
    await club.install("aggregator")
    await club.until(lambda: club.ledger.terms.card("acme") is None)
    await club.share("birch", "cedar", "delta")

    await club.stop("acme")
    shutil.rmtree("acme/state")
    cli(f"federation add {FILE} acme")
    await club.install("acme", "aggregator")
    await club.share("acme", "birch", "delta")
    assert club.pool.history.totals == {"pooled": 3}


async def leave_owing(club, name):
    """A round is committed, and `name` goes down before it reveals."""
    club.agent(name).member.reveal = lambda ledger: None
    club.feed(*FOUNDERS)
    await club.until(lambda: [committed.debtors for committed in club.ledger.pending] == [[name]])
    await club.stop(name)


@live
async def test_removing_a_debtor_strands_its_round_and_says_so(club):
    before = club.fed.copy()
    await leave_owing(club, "acme")
    cli(f"federation add {FILE} delta")
    cli(f"federation remove {FILE} acme")
    await club.install("birch", "cedar", "delta", "aggregator")
    club.fed = before
    await club.share("birch", "cedar", "delta")
    assert club.pool.history.totals == {"pooled": 2, "stranded": 1}


@live
async def test_a_carrier_with_new_keys_pays_its_old_debt_and_finds_its_bookmark(club):
    await leave_owing(club, "acme")
    cli("keys rotate acme")
    shutil.rmtree("acme/state")
    cli(f"federation replace {FILE} acme")
    await club.install("aggregator", "birch", "cedar")
    await club.until(lambda: club.ledger.terms.card("acme") == Home(Path("acme")).keyring.card)
    await club.install("acme")
    await club.pooled()
    await club.share(*FOUNDERS)
    assert club.pool.history.totals == {"pooled": 3}


@live
async def test_rotating_changes_nothing_until_the_federation_file_has_the_card(club):
    cli("keys rotate acme")
    cli("keys rotate aggregator")
    await club.install("acme", "aggregator")
    await club.share(*FOUNDERS)


@live
async def test_the_aggregator_takes_new_keys_by_stopping_first_and_starting_last(club):
    await club.stop("aggregator")
    cli("keys rotate aggregator")
    cli(f"federation replace {FILE} aggregator")
    club.feed(*FOUNDERS)
    await club.install(*FOUNDERS, "aggregator")
    await club.pooled()
    await club.share(*FOUNDERS)


@live
async def test_carriers_that_missed_the_aggregators_new_card_catch_up_from_a_checkpoint(club):
    cli("keys rotate aggregator")
    cli(f"federation replace {FILE} aggregator")
    await club.install("aggregator")
    club.feed(*FOUNDERS)
    await club.idle(5)
    await club.install(*FOUNDERS, "aggregator")
    await club.pooled()


@live
async def test_seeds_sealed_to_the_aggregators_old_key_still_open_and_a_newcomer_needs_only_the_new_one(club):
    await leave_owing(club, "acme")
    await club.stop("aggregator")
    cli("keys rotate aggregator")
    cli(f"federation replace {FILE} aggregator")
    cli(f"federation add {FILE} delta")
    await club.install(*FOUNDERS, "delta", "aggregator")
    await club.pooled()
    await club.share("acme", "birch", "delta")
    assert club.pool.history.totals == {"pooled": 3}


@pytest.mark.parametrize("first", [["aggregator"], FOUNDERS, ["acme", "aggregator"]], ids="+".join)
@live
async def test_the_aggregator_takes_new_keys_in_any_order(club, first):
    cli("keys rotate aggregator")
    cli(f"federation replace {FILE} aggregator")
    await club.install(*first)
    club.feed(*FOUNDERS)
    await club.idle()
    await club.install(*(name for name in ["aggregator", *FOUNDERS] if name not in first))
    await club.pooled()


@live
async def test_the_aggregators_old_key_counts_for_nothing_once_the_new_one_has_led(club):
    cli("keys rotate aggregator")
    cli(f"federation replace {FILE} aggregator")
    await club.stop("aggregator")
    await club.install(*FOUNDERS, "aggregator")
    await club.share(*FOUNDERS)
    home, follower = Home(Path("aggregator")), club.agent("aggregator").follower
    poisoned = encode_model(Model(club.pool.model.about, club.pool.model.counts + 1))
    forged = Checkpoint(0, 0, Ledger(), History({"pooled": 99}), poisoned)
    with open_admin(home.cluster(shared=True), home.folder) as admin:
        admin.write(Topic.MODELS, [Channel("club", WORDS.digest, ()).write(home.keyring.identities[1], forged)])
        await club.until(lambda: follower.models_offset == admin.written(Topic.MODELS))
    await club.pooled()


def test_a_party_does_not_mask_on_terms_that_a_checkpoint_swapped_in_after_its_join():
    local = LocalFederation(3, Privacy(), None, "features", 32)
    local.post(local.coordinator.open(local.ledger))
    for member in local.members:
        local.post(member.join(local.ledger))
    local.post(local.coordinator.roster(local.ledger))
    noiseless = msgspec.structs.replace(local.ledger.terms, privacy=Privacy(exact=True))
    assert local.members[0].on_roster(local.ledger)
    assert not local.members[0].on_roster(msgspec.structs.replace(local.ledger, terms=noiseless))
