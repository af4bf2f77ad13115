// Draws state.json. Every string goes in as a text node, and the page's policy lets none be read as markup.

const POLL_MS = 2000;
const PATIENCE_MS = 8000;
const TONES = { allow: "good", review: "warn", block: "bad" };
const RESULT_TONES = { pooled: "good", removed: "soft", irremovable: "warn", voided: "bad", stranded: "bad" };
const RULES = {
  clean: "It scores as ham.",
  suspect: "It scores as ham, but holds enough spam words to deserve a look.",
  below_threshold: "It scores as spam, but under the threshold for blocking.",
  too_little_ham: "It scores as spam, but there are too few ham labels to block safely.",
  above_threshold: "It scores above the threshold for blocking.",
  block_cap: "It would be blocked, but the cap on blocks has been reached.",
  switched_off: "The kill switch allows everything.",
  not_ready: "There is no model yet, so it is allowed unscored.",
  error: "Scoring failed, so it is allowed unscored.",
};

const byId = (id) => document.getElementById(id);
const whole = (number) => Math.round(number).toLocaleString("en");
const brief = (number) => number.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
const percent = (part, all = 1) => (all ? `${((100 * part) / all).toFixed(1)}%` : "–");
const signed = (number) => `${number < 0 ? "−" : "+"}${Math.abs(number).toFixed(1)}`;
const clock = (seconds) => new Date(seconds * 1000).toLocaleTimeString("en-GB");
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function age(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${whole(Math.max(0, seconds) / size)} ${unit}`;
}

// Elements

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const pill = (tone, text) => html("span", { class: `pill ${tone}` }, text);
const empty = (text) => html("p", { class: "empty" }, text);

function table(headings, rows) {
  const row = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));
  return html("table", {}, row("th", headings), ...rows.map((cells) => row("td", cells)));
}

/** With `centred`, a negative size grows to the left. */
function bars(rows, centred = false) {
  const most = Math.max(...rows.map((row) => Math.abs(row.size))) || 1;
  const cells = rows.flatMap(({ name, size, tone, text }) => {
    const bar = html("div", { class: tone });
    const length = ((centred ? 50 : 100) * size) / most;
    bar.style.width = `${Math.abs(length)}%`;
    if (centred) bar.style.marginLeft = `${50 + Math.min(0, length)}%`;
    return [html("div", {}, name), html("div", { class: centred ? "track signed" : "track" }, bar), html("div", {}, text)];
  });
  return html("div", { class: "bars" }, ...cells);
}

/** Round numbers that span from `low` to `high` in a few steps. */
function ticks(low, high) {
  const rough = (high - low) / 4;
  const step = [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(rough))).find((each) => each >= rough);
  const first = Math.floor(low / step + 1e-9);
  return Array.from({ length: Math.ceil(high / step - 1e-9) - first + 1 }, (_, place) => (first + place) * step);
}

/** Each point is a time, then a value for each line. The axis always includes `span`. */
function chart(width, points, lines, span, format) {
  if (!points.length) return [empty("Nothing yet.")];
  const [height, left, top, bottom, right] = [164, 44, 8, 142, width - 5];
  const values = points.flatMap((point) => point.slice(1));
  const levels = ticks(Math.min(span[0], ...values), Math.max(span[1], ...values));
  const [start, end] = [points[0][0], points.at(-1)[0]];
  const x = (time) => right - ((right - left) * (end - time)) / (end - start || 1);
  const y = (value) => bottom - ((bottom - top) * (value - levels[0])) / (levels.at(-1) - levels[0]);
  const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);
  const grid = levels.flatMap((level) => [
    svg("line", { x1: left, x2: right, y1: y(level), y2: y(level) }),
    label(left - 8, y(level) + 4, "end", brief(level)),
  ]);
  const drawn = lines.map(([, tone], place) => {
    const path = points.map((point) => `${x(point[0])},${y(point[place + 1])}`).join(" ");
    const shade = span[0] ? [] : [svg("polygon", { points: `${x(start)},${bottom} ${path} ${right},${bottom}` })];
    const last = svg("circle", { cx: right, cy: y(points.at(-1)[place + 1]), r: 3 });
    return svg("g", { class: tone }, ...shade, svg("polyline", { points: path }), last);
  });
  const times = [label(left, height - 4, "start", clock(start)), label(right, height - 4, "end", clock(end))];
  const keys = lines.map(([name, tone], place) =>
    html("span", { class: tone }, `${name} `, html("b", {}, format(points.at(-1)[place + 1]))),
  );
  const picture = { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "A chart of the figures above" };
  return [html("div", { class: "legend" }, ...keys), svg("svg", picture, ...grid, ...drawn.reverse(), ...times)];
}

// The parts of the page. Each is shown only if the state has its subject.

function rates(totals) {
  return totals.slice(1).map(([time, ...counts], place) => {
    const [earlier, ...before] = totals[place];
    return [time, ...counts.map((count, action) => (count - before[action]) / (time - earlier))];
  });
}

function standing(member) {
  if (member.owing) return pill("bad", "owes a Reveal");
  if (member.benched) return pill("warn", "benched");
  if (member.present) return pill("good", "in this round");
  return member.strikes ? pill("warn", "stalled a round") : pill("soft", "waiting");
}

function members({ rounds }) {
  const rows = rounds.members.map((member) => [member.name, standing(member), String(member.last_round || "none")]);
  return [table(["Member", "Standing", "Last round"], rows)];
}

function recent({ rounds }) {
  const rows = rounds.recent.slice(-10).reverse().map(({ round, result, members, reason }) => [
    String(round),
    html("span", {}, pill(RESULT_TONES[result], result), " ", html("small", {}, reason)),
    String(members || "–"),
  ]);
  return [rows.length ? table(["Round", "Result", "Members"], rows) : empty("No round has been settled yet.")];
}

/** Only a party sees fresh labels. A filter knows how each model fared at the gate. */
function quality({ history: { fresh, gate } }, width) {
  const [points, first, about] = fresh.length
    ? [fresh, "in use", "Spam F1 on new labels, scored before they were learned."]
    : [gate, "joint", "Spam F1, or a table's accuracy, cross-validated on own labels."];
  const lines = [[first, "blue"], ["own labels alone", "soft"]];
  return [html("p", {}, about), ...chart(width, points, lines, [0.9, 1], (value) => value.toFixed(3))];
}

function campaigns({ campaigns: found }) {
  if (!found) return [empty("None published: no miner has run, or this agent may not read its topic.")];
  const rows = found.signatures.map(({ words, support }) => ({
    name: html("div", { class: "words" }, ...words.map((word) => html("span", {}, word))),
    size: support,
    tone: "warn",
    text: percent(support),
  }));
  const few = found.reports < found.reports_needed ? ` Small campaigns show at ${whole(found.reports_needed)}.` : "";
  const note = `Shares of ${whole(found.reports)} reports, each at ε = ${found.epsilon ?? "∞"}.${few}`;
  return [rows.length ? bars(rows) : empty("No campaign stands out."), html("p", {}, note)];
}

function calls({ labels }) {
  const names = { latest: "In use", alone: "Own labels alone" };
  const rows = Object.entries(labels.spam_calls).map(([model, { hit, miss, false_alarm }]) => [
    names[model],
    percent(hit, hit + false_alarm),
    percent(hit, hit + miss),
    whole(false_alarm),
  ]);
  const { accepted, refused } = labels.decisions;
  const note = `Pooled models: ${whole(accepted)} accepted, ${whole(refused)} refused. Standing: `;
  const scores = rows.length ? [table(["Model", "Precision", "Recall", "False alarms"], rows)] : [];
  return [...scores, html("p", {}, note, standing(labels.standing))];
}

function levels({ labels }) {
  const row = (size, level) => ({ name: `Level ${level}`, size, tone: level < 4 ? "blue" : "bad", text: whole(size) });
  return [bars(labels.levels.map(row))];
}

const PARTS = {
  members: [(state) => state.rounds, members],
  recent: [(state) => state.rounds, recent],
  pool: [
    (state) => state.rounds,
    (state, width) => chart(width, state.history.pool, [["labels", "good"]], [0, 4], whole),
  ],
  traffic: [
    (state) => state.traffic,
    (state, width) => chart(width, rates(state.history.traffic), Object.entries(TONES), [0, 1], (rate) => rate.toFixed(1)),
  ],
  quality: [(state) => state.traffic || state.labels, quality],
  campaigns: [(state) => !state.rounds, campaigns],
  calls: [(state) => state.labels, calls],
  levels: [(state) => state.labels && sum(state.labels.levels), levels],
};

function* tiles({ rounds, traffic, model, labels, now }) {
  if (rounds) {
    const { pooled, voided, stranded } = rounds.outcomes;
    const present = rounds.members.filter((member) => member.present).length;
    yield ["Round", whole(rounds.number), rounds.phase];
    yield ["Members", whole(rounds.members.length), `${present} in the round, ${rounds.quorum} needed`];
    yield ["Rounds pooled", whole(pooled), `${voided + stranded} lost, ${rounds.abandoned} abandoned`];
    yield ["Round time", rounds.mean_seconds ? `${rounds.mean_seconds.toFixed(2)} s` : "–", "mean, quorum to commit"];
    yield ["Pooled labels", whole(rounds.labels), rounds.noise ? `noise σ = ${brief(rounds.noise)} a count` : "exact"];
  }
  if (traffic) {
    const all = sum(Object.values(traffic.actions));
    yield ["Verdicts", whole(all), traffic.lag === null ? "since the start" : `${whole(traffic.lag)} records waiting`];
    yield ["Blocked", percent(traffic.actions.block, all), `${percent(traffic.actions.review, all)} sent to review`];
    yield ["Failed open", whole(traffic.failed_open), "allowed unscored"];
  }
  if (labels) yield ["Labels", whole(labels.read), `${whole(labels.unshared)} unshared, ${labels.needed} to join`];
  if (model) yield ["Model age", age(now - model.report.built_ms / 1000), model.report.name];
}

function* notices({ started, traffic, model, labels }) {
  if (!started) yield ["warn", "Still reading the topics."];
  if (traffic?.switched_off) yield ["bad", "Filtering is switched off: every message is allowed."];
  if (traffic && !traffic.ready) yield ["warn", "There is no model yet, so every message is allowed."];
  if (traffic?.shadow) yield ["blue", "Shadow mode: every message is allowed, and verdicts say what would be done."];
  if (model?.pinned) yield ["blue", `Model ${model.report.name} is pinned.`];
  if (model?.report.more_ham_needed) {
    yield ["blue", `Spam goes to review. Blocking starts after ${whole(model.report.more_ham_needed)} more ham labels.`];
  }
  for (const [round, reason] of labels?.refusals.slice(-3) ?? []) yield ["bad", `Refused round ${round}: ${reason}`];
}

/** Leaves an unchanged part alone, so that a selection or the focus in it survives. */
function put(element, children) {
  const same = (child, place) => child.isEqualNode(element.childNodes[place]);
  if (children.length !== element.childNodes.length || !children.every(same)) element.replaceChildren(...children);
}

function draw(state) {
  document.title = `${state.member} · hushfilter`;
  byId("member").textContent = state.member;
  byId("about").textContent = [`hushfilter ${state.roles.join(", ")}`, state.federation, state.privacy].join("  ·  ");
  const link = ([name, href]) => html("a", name === state.member ? { href, "aria-current": "page" } : { href }, name);
  put(byId("links"), Object.entries(state.links).map(link));
  byId("links").hidden = !byId("links").firstChild;
  put(byId("notices"), [...notices(state)].map(([tone, text]) => html("div", { class: `notice ${tone}` }, text)));
  const tile = ([name, value, note]) =>
    html("div", {}, html("dt", {}, name), html("dd", {}, html("b", {}, value), html("small", {}, note)));
  put(byId("tiles"), [...tiles(state)].map(tile));
  byId("try").hidden = !state.classifies;
  for (const [id, [applies]] of Object.entries(PARTS)) byId(id).hidden = !applies(state);
  for (const [id, [applies, part]] of Object.entries(PARTS)) {
    const body = byId(id).querySelector(".body");
    if (applies(state)) put(body, part(state, body.clientWidth));
  }
}

// Talking to the agent

async function ask(path, options = {}) {
  // Not `location.href`, which may hold the token: fetch refuses an address that does.
  const address = new URL(path, location.origin + location.pathname);
  const response = await fetch(address, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

async function poll() {
  const state = await ask("state.json").catch(() => null);
  setTimeout(() => (document.hidden ? addEventListener("visibilitychange", poll, { once: true }) : poll()), POLL_MS);
  document.body.classList.toggle("stale", !state);
  byId("status").className = `pill ${state ? "good" : "bad"}`;
  byId("status").textContent = state ? "Live" : "Not answering";
  if (state) draw(state);
}

function explanation({ action, shadow, score, rule, tokens, model }) {
  const summary = html(
    "div",
    { class: "verdict" },
    pill(TONES[action], shadow ? `${action}, would ${shadow}` : action),
    html("b", {}, model ? `Score ${signed(score)}` : ""),
    html("small", {}, RULES[rule] ?? rule),
  );
  if (!tokens?.length) return [summary];
  const row = ([name, odds]) => ({ name, size: odds, tone: odds > 0 ? "bad" : "good", text: signed(odds) });
  return [summary, bars(tokens.map(row), true), html("p", {}, "The weightiest tokens: ham to the left, spam right.")];
}

const form = document.querySelector("#try form");
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = JSON.stringify({ id: "page", text: form.elements.text.value.toWellFormed(), explain: true });
  const shown = await ask("v1/classify", { method: "POST", headers: { "Content-Type": "application/json" }, body }).then(
    explanation,
    (error) => [html("div", { class: "notice bad" }, `No verdict: ${error.message}`)],
  );
  document.querySelector("#try .body").replaceChildren(...shown);
});
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.name === "text" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    form.requestSubmit();
  }
});

poll();
