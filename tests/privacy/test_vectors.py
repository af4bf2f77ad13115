"""The vectors of docs/protocol.md, checked against hushfilter and against a second implementation of that page.

The second shares no code and no library with the first. The vectors are frozen: whatever changes one of them
changes the protocol, and needs a new version.
"""

import copy
import hashlib
import hmac
import json
import re
import struct
import zlib
from pathlib import Path

import msgpack
import msgspec
import numpy as np
import pytest
from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF, HKDFExpand

from hushfilter.commands.keys import fingerprint
from hushfilter.privacy.coordinator import Coordinator
from hushfilter.privacy.keys import Keyring
from hushfilter.privacy.ledger import advance
from hushfilter.privacy.member import Member
from hushfilter.schemas.errors import RejectedError
from hushfilter.schemas.federation import Federation, KeyFile
from hushfilter.schemas.model import decode_model
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.rounds import Committed, Ledger, Removal, Share

VECTORS = json.loads(Path(__file__).with_name("vectors.json").read_text())
unhex = bytes.fromhex
SECRETS = {name: unhex(each["secret"]) for name, each in VECTORS["keys"].items()}
ROUND, LOG = VECTORS["round"], VECTORS["log"]
PARTIES, ROSTER = ROUND["parties"], unhex(ROUND["roster"])
RECORDS = {entry["note"]: unhex(entry["record"]) for entry in LOG}


# The second implementation, in the order of the page.


def need(condition):
    if not condition:
        raise ValueError


def hashed(label, data):
    return hashlib.sha256(b"hushfilter/1/%s\0%s" % (label, data)).digest()


def derived(secret, label, context=b""):
    return HKDF(SHA256(), 32, None, b"hushfilter/1/%s\0%s" % (label, context)).derive(secret)


def stream(key, length):
    cipher = Cipher(algorithms.AES(key), modes.CTR(bytes(16))).encryptor()
    return struct.unpack(f"<{length}I", cipher.update(bytes(4 * length)))


def public(private):
    return X25519PrivateKey.from_private_bytes(private).public_key().public_bytes_raw()


def agreed(private, key):
    return X25519PrivateKey.from_private_bytes(private).exchange(X25519PublicKey.from_public_bytes(key))


def signer(secret):
    return Ed25519PrivateKey.from_private_bytes(derived(secret, b"signing"))


def card(name, secret):
    signing = signer(secret).public_key().public_bytes_raw()
    return {"name": name, "signing": signing, "sealing": public(derived(secret, b"sealing"))}


def hpke_key_and_nonce(shared, enc, recipient):
    """RFC 9180, sections 4.1 and 5.1. The HPKE in `cryptography` takes no associated data."""

    def extract(suite, salt, label, material):
        return hmac.digest(salt, b"HPKE-v1" + suite + label + material, "sha256")

    def expand(suite, key, label, info, size):
        return HKDFExpand(SHA256(), size, size.to_bytes(2) + b"HPKE-v1" + suite + label + info).derive(key)

    kem, suite = b"KEM\0\x20", b"HPKE\0\x20\0\1\0\2"
    shared = expand(kem, extract(kem, b"", b"eae_prk", shared), b"shared_secret", enc + recipient, 32)
    context = (
        b"\0" + extract(suite, b"", b"psk_id_hash", b"") + extract(suite, b"", b"info_hash", b"hushfilter/1/reveal")
    )
    secret = extract(suite, shared, b"secret", b"")
    return expand(suite, secret, b"key", context, 32), expand(suite, secret, b"base_nonce", context, 12)


def unsealed(sealed, name):
    private, enc = derived(SECRETS["aggregator"], b"sealing"), sealed[:32]
    key, nonce = hpke_key_and_nonce(agreed(private, enc), enc, public(private))
    return AESGCM(key).decrypt(nonce, sealed[32:], ROSTER + name.encode())


def written(secret, sender, body, **others):
    envelope = {"federation": VECTORS["federation"], "features": VECTORS["features"], "sender": sender, "body": body}
    payload = msgpack.packb(envelope | others)
    return b"\1" + signer(secret).sign(hashed(b"record", payload)) + payload


#: A number stands for so many bytes.
FIELDS = {
    "open": {"previous": 32, "nonce": 32, "terms": dict, "stalled": list, "remove": list},
    "join": {"open": 32, "last_committed": int, "key": 32},
    "roster": {"previous": 32, "joins": list},
    "masked": {"roster": 32, "nonce": 32, "vector_hash": 32, "seed_hash": 32, "bookmark": 24},
    "chunk": {"roster": 32, "index": int, "words": bytes},
    "commit": {"previous": 32, "headers": list},
    "reveal": {"roster": 32, "sealed_seed": 80},
    "checkpoint": {"offset": int, "ledger": dict, "history": dict, "model": bytes},
}


def check_terms(terms):
    names, keys = ({each[field] for each in terms["members"]} for field in ("name", "signing"))
    colluders, t = terms["privacy"]["colluders"], terms["t"]
    need(all(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,39}", name) for name in names) and "aggregator" not in names)
    need(colluders + 2 <= len(names) == len(keys) == len(terms["members"]) <= 128)
    need(t is None or (t > colluders and (t % 2 == 0 or t >= len(names) - 1)))


def opened(record, terms):
    need(record[:1] == b"\1" and len(record) <= 1_000_000)
    envelope, record_hash = msgpack.unpackb(record[65:]), hashed(b"record", record[65:])
    need(envelope.keys() == {"federation", "features", "sender", "body"})
    need((envelope["federation"], envelope["features"]) == (VECTORS["federation"], VECTORS["features"]))
    sender, body = envelope["sender"], envelope["body"]
    fields = {"type": str, "round": int, **FIELDS[body["type"]]}
    need(body.keys() == fields.keys())
    for name, kind in fields.items():
        need(type(body[name]) is kind or (type(body[name]) is bytes and len(body[name]) == kind))
    if body["type"] == "open":
        check_terms(body["terms"])
    cards = terms["members"] if terms else []
    if body["type"] in ("open", "roster", "commit", "checkpoint"):
        cards = [card("aggregator", SECRETS["aggregator"])]
    (key,) = [each["signing"] for each in cards if each["name"] == sender]
    Ed25519PublicKey.from_public_bytes(key).verify(record[1:65], record_hash)
    return sender, body, record_hash


def debtors(committed):
    return {name for name, (_, _, sealed) in committed["shares"].items() if sealed is None}


def reduced(ledger, record):
    """The ledger after a record, and what it closed."""
    ledger, closed = copy.deepcopy(ledger), []
    sender, body, record_hash = opened(record, ledger["terms"])
    kind, current, pending = body["type"], ledger["current"], ledger["pending"]
    phase = current["type"] if current and body["round"] == ledger["round"] else None
    if kind in ("open", "roster", "commit"):
        need(body["previous"] == ledger["head"])
        ledger["head"] = record_hash
    if kind == "open":
        need(body["round"] == ledger["round"] + 1)
        names = {each["name"] for each in body["terms"]["members"]}
        bench = {name: entry for name, entry in ledger["bench"].items() if name in names}
        for name in names & set(body["stalled"]):
            strikes = bench.get(name, {"strikes": 0})["strikes"]
            bench[name] = {"strikes": strikes + 1, "until": body["round"] + min(2**strikes, 64)}
        closed = [["stranded", each["round"]] for each in pending if debtors(each) - names]
        closed += [["removal", number] for number in body["remove"]]
        ledger["pending"] = [each for each in pending if debtors(each) <= names]
        ledger["current"] = {"type": "joining", "open": record_hash, "joins": {}}
        ledger.update(round=body["round"], terms=body["terms"], bench=bench)
    elif kind == "join":
        need(phase == "joining" and body["open"] == current["open"] and sender not in current["joins"])
        need(body["last_committed"] == ledger["last"].get(sender, {"round": 0})["round"])
        need(not any(sender in debtors(each) for each in pending))
        need(ledger["round"] >= ledger["bench"].get(sender, {"until": 0})["until"])
        agreed(bytes(32), body["key"])
        current["joins"][sender] = [record_hash, body["key"]]
    elif kind == "roster":
        need(phase == "joining" and len(pending) < 12)
        keys = {name: key for name, (join, key) in current["joins"].items() if join in body["joins"]}
        need(len(body["joins"]) == len(keys) >= ledger["terms"]["privacy"]["colluders"] + 2)
        ledger["current"] = {"type": "masking", "roster": record_hash, "keys": keys, "headers": {}}
    elif kind == "masked":
        need(phase == "masking" and body["roster"] == current["roster"])
        need(sender in current["keys"].keys() - current["headers"].keys())
        current["headers"][sender] = [record_hash, body]
    elif kind == "commit":
        need(phase == "masking" and current["headers"].keys() == current["keys"].keys())
        need(body["headers"] == [current["headers"][name][0] for name in sorted(current["keys"])])
        shares = {}
        for name, (_, header) in current["headers"].items():
            shares[name], ledger["last"][name] = [header["vector_hash"], header["seed_hash"], None], header
            ledger["bench"].pop(name, None)
        facts = {"round": body["round"], "roster": current["roster"], "privacy": ledger["terms"]["privacy"]}
        pending.append({"type": "committed", **facts, "shares": shares})
        ledger["current"] = None
    else:
        need(kind == "reveal")
        (owed,) = [each for each in pending if (each["round"], each["roster"]) == (body["round"], body["roster"])]
        need(sender in debtors(owed))
        owed["shares"][sender][2] = body["sealed_seed"]
        if not debtors(owed):
            pending.remove(owed)
            closed = [["revealed", owed["round"]]]
    ledger["accepted"] += 1
    ledger["closings"] += len(closed)
    return ledger, closed


EMPTY = {"accepted": 0, "closings": 0, "round": 0, "head": bytes(32), "terms": None, "current": None}
EMPTY |= {"pending": [], "last": {}, "bench": {}}


def checksum(words, roster):
    weights = stream(derived(roster, b"checksum"), len(words))
    return sum((weight | 1) * word for weight, word in zip(weights, words, strict=True)) % 2**32


def pair_keys(name, private, keys, roster, t):
    ring = sorted(keys)
    steps = range(1, len(ring)) if t is None or t >= len(ring) - 1 else range(-t // 2, t // 2 + 1)
    for peer in sorted({ring[(ring.index(name) + step) % len(ring)] for step in steps} - {name}):
        low, high = sorted([name, peer])
        context = roster + keys[low] + keys[high] + f"{low} {high}".encode()
        yield peer, derived(agreed(private, keys[peer]), b"pair", context)


def masked(name, values, seed, pairs, roster):
    words = [*values, checksum(values, roster)]
    for sign, key in [(1, seed), *((1 if name < peer else -1, key) for peer, key in pairs.items())]:
        words = [(word + sign * mask) % 2**32 for word, mask in zip(words, stream(key, len(words)), strict=True)]
    return struct.pack(f"<{len(words)}I", *words)


def bookmark_cipher(name, roster, nonce):
    return AESGCM(derived(SECRETS[name], b"bookmark", roster + nonce))


def unmasked(parties):
    length = len(ROUND["sum"]) + 1
    rows = []
    for name, party in parties.items():
        seed = unsealed(unhex(party["sealed_seed"]), name)
        need(hashed(b"seed", seed) == unhex(party["seed_hash"]))
        rows += [struct.unpack(f"<{length}I", unhex(party["vector"])), [-word for word in stream(seed, length)]]
    *words, check = (sum(column) % 2**32 for column in zip(*rows, strict=True))
    need(check == checksum(words, ROSTER))
    values = [word - 2**32 * (word >> 31) for word in words]
    need(max(map(abs, values)) <= len(parties) * 10_000_000 + 1_000_000)
    return values


def counts_in(model):
    need(model.startswith(b"hushfilter-model 1\n") and hashlib.sha256(model[51:]).digest() == model[19:51])
    body = msgpack.unpackb(model[51:])
    planes, entries = zlib.decompress(body["counts"]), body["classes"] * body["columns"]
    return [struct.unpack("<d", planes[place::entries])[0] for place in range(entries)]


# The page against the vectors.


@pytest.mark.parametrize("name", SECRETS)
def test_the_page_derives_each_card_and_its_fingerprint(name):
    made, expected = card(name, SECRETS[name]), VECTORS["keys"][name]
    assert (made["signing"].hex(), made["sealing"].hex()) == (expected["signing"], expected["sealing"])
    whole = hashed(b"card", made["signing"] + made["sealing"] + name.encode())
    assert whole[:20].hex(" ", 2) == expected["fingerprint"]


def test_the_page_counts_and_ignores_the_same_records():
    ledger = EMPTY
    for entry in LOG:
        try:
            ledger, closed = reduced(ledger, unhex(entry["record"]))
        except ValueError, InvalidSignature:
            assert not entry["counts"], entry["note"]
            continue
        assert (entry["counts"], entry.get("closes", [])) == (True, closed), entry["note"]
        if "ledger" in entry:
            assert ledger == msgpack.unpackb(unhex(entry["ledger"])), entry["note"]


@pytest.mark.parametrize("name", PARTIES)
def test_the_page_masks_to_the_same_bytes(name):
    party, keys = PARTIES[name], {name: public(unhex(each["round_key"])) for name, each in PARTIES.items()}
    nonce = unhex(party["nonce"])
    seed = derived(SECRETS[name], b"seed", ROSTER + nonce)
    pairs = dict(pair_keys(name, unhex(party["round_key"]), keys, ROSTER, ROUND["t"]))
    assert (seed.hex(), {peer: key.hex() for peer, key in pairs.items()}) == (party["seed"], party["pair_keys"])
    vector, step = masked(name, party["values"], seed, pairs, ROSTER), {"round": 1, "roster": ROSTER}
    assert vector.hex() == party["vector"]
    assert written(SECRETS[name], name, {"type": "chunk", **step, "index": 0, "words": vector}).hex() == party["chunk"]
    bookmark = bookmark_cipher(name, ROSTER, nonce).encrypt(bytes(12), party["offset"].to_bytes(8), None)
    hashes = {"vector_hash": hashed(b"vector", vector), "seed_hash": hashed(b"seed", seed)}
    header = {"type": "masked", **step, "nonce": nonce, **hashes, "bookmark": bookmark}
    assert written(SECRETS[name], name, header) == RECORDS[f"{name} masks in round 1"]


def test_the_page_unmasks_the_sum_and_reads_it_in_the_checkpoint():
    assert unmasked(PARTIES) == ROUND["sum"] == np.sum([each["values"] for each in PARTIES.values()], 0).tolist()
    _, checkpoint, _ = opened(unhex(VECTORS["checkpoint"]), None)
    assert counts_in(checkpoint["model"]) == ROUND["sum"]
    assert checkpoint["ledger"] == msgpack.unpackb(unhex(LOG[checkpoint["offset"] - 1]["ledger"]))


def spoiled(case):
    return PARTIES | {case["party"]: PARTIES[case["party"]] | case["instead"]}


each_voided = pytest.mark.parametrize("case", VECTORS["voided"], ids=lambda case: case["note"])


@each_voided
def test_the_page_voids_a_spoiled_round(case):
    with pytest.raises((ValueError, InvalidTag)):
        unmasked(spoiled(case))


def test_the_page_opens_only_a_partys_own_intact_bookmark():
    for case in VECTORS["bookmarks"]:
        cipher = bookmark_cipher(case["party"], ROSTER, unhex(case["nonce"]))
        try:
            offset = int.from_bytes(cipher.decrypt(bytes(12), unhex(case["bookmark"]), None))
        except InvalidTag:
            offset = None
        assert offset == case["offset"], case["note"]


# hushfilter against the vectors.

KEYRINGS = {name: Keyring(KeyFile(name=name, secrets=(secret,))) for name, secret in SECRETS.items()}
FEDERATION = Federation(
    name=VECTORS["federation"],
    t=ROUND["t"],
    privacy=Privacy(exact=True),
    aggregator=KEYRINGS["aggregator"].card,
    members=tuple(KEYRINGS[name].card for name in PARTIES),
)
COORDINATOR = Coordinator(FEDERATION, KEYRINGS["aggregator"], VECTORS["features"])


def after(ledger, record):
    return advance(COORDINATOR.channel, ledger, COORDINATOR.channel.read(record))


def ledger_before(note):
    ledger = Ledger()
    for entry in LOG[: list(RECORDS).index(note)]:
        if entry["counts"]:
            ledger, _ = after(ledger, unhex(entry["record"]))
    return ledger


def described(closing):
    return ["removal" if isinstance(closing, Removal) else "stranded" if closing.debtors else "revealed", closing.round]


@pytest.mark.parametrize("name", SECRETS)
def test_hushfilter_derives_each_card_and_its_fingerprint(name):
    made, expected = KEYRINGS[name].card, VECTORS["keys"][name]
    assert (made.signing.hex(), made.sealing.hex()) == (expected["signing"], expected["sealing"])
    assert fingerprint(made) == expected["fingerprint"]


def test_hushfilter_counts_and_ignores_the_same_records():
    ledger = Ledger()
    for entry in LOG:
        try:
            ledger, closed = after(ledger, unhex(entry["record"]))
        except RejectedError:
            assert not entry["counts"], entry["note"]
            continue
        assert (entry["counts"], entry.get("closes", [])) == (True, list(map(described, closed))), entry["note"]
        if "ledger" in entry:
            assert msgpack.unpackb(msgspec.msgpack.encode(ledger)) == msgpack.unpackb(unhex(entry["ledger"]))


@pytest.mark.parametrize("name", PARTIES)
def test_hushfilter_writes_a_partys_records_byte_for_byte(name, monkeypatch):
    party, member = PARTIES[name], Member(FEDERATION, KEYRINGS[name], VECTORS["features"], 32)
    joins, masks, reveals = (f"{name} {step} in round 1" for step in ("joins", "masks", "reveals"))
    draws = [unhex(party["round_key"]), unhex(party["nonce"])]
    monkeypatch.setattr("secrets.token_bytes", lambda size: draws.pop(0))
    assert member.join(ledger_before(joins)) == RECORDS[joins]
    chunks, header = member.mask(ledger_before(masks), np.array(party["values"]), party["offset"])
    assert (chunks, header) == ([unhex(party["chunk"])], RECORDS[masks])
    monkeypatch.undo()
    # Sealing draws a key of its own, so a Reveal is compared by what it holds.
    _, reveal, _ = opened(member.reveal(ledger_before(reveals)), {"members": [card(name, SECRETS[name])]})
    assert unsealed(reveal["sealed_seed"], name).hex() == party["seed"]


def test_hushfilter_writes_the_aggregators_records_byte_for_byte(monkeypatch):
    monkeypatch.setattr("secrets.token_bytes", lambda size: unhex(ROUND["nonce"]))
    for step, note in [("open", "round 1 opens"), ("roster", "round 1 has its roster"), ("commit", "round 1 commits")]:
        assert getattr(COORDINATOR, step)(ledger_before(note)) == RECORDS[note]


def unmasked_by_hushfilter(parties):
    shares = {name: Share(b"", unhex(it["seed_hash"]), unhex(it["sealed_seed"])) for name, it in parties.items()}
    vectors = [unhex(party["vector"]) for party in parties.values()]
    return COORDINATOR.unmask(Committed(1, ROSTER, FEDERATION.privacy, shares), vectors, len(ROUND["sum"])).tolist()


def test_hushfilter_unmasks_the_sum_and_reads_it_in_the_checkpoint():
    assert unmasked_by_hushfilter(PARTIES) == ROUND["sum"]
    record = COORDINATOR.channel.read(unhex(VECTORS["checkpoint"]))
    record.authenticate(FEDERATION.aggregator)
    assert decode_model(record.body.model).counts.ravel().tolist() == ROUND["sum"]
    assert record.body.ledger == ledger_before(LOG[record.body.offset]["note"])


@each_voided
def test_hushfilter_voids_a_spoiled_round(case):
    with pytest.raises(RejectedError, match=case["fails"]):
        unmasked_by_hushfilter(spoiled(case))


def test_hushfilter_opens_only_a_partys_own_intact_bookmark():
    for case in VECTORS["bookmarks"]:
        (identity,) = KEYRINGS[case["party"]].identities
        offset = identity.unlock_bookmark(ROSTER, unhex(case["nonce"]), unhex(case["bookmark"]))
        assert offset == case["offset"], case["note"]
