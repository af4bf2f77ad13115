"""Writes the dashboards, whose JSON is too long to edit by hand: `python deploy/grafana/make_dashboards.py`."""

import json
from pathlib import Path
from typing import Any, NamedTuple

SOURCE = {"type": "prometheus", "uid": "${datasource}"}
COLUMNS = 24
HEIGHTS = {"row": 1, "stat": 4}
COLOURS = {"allow": "green", "review": "orange", "block": "red"}


class Panel(NamedTuple):
    kind: str
    title: str
    description: str
    unit: str
    #: Each legend's query. `@` stands for the dashboard's selector.
    queries: dict[str, str]


def stat(title: str, description: str, unit: str, query: str) -> Panel:
    return Panel("stat", title, description, unit, {title: query})


def graph(title: str, description: str, unit: str, queries: dict[str, str], kind: str = "timeseries") -> Panel:
    return Panel(kind, title, description, unit, queries)


def rate(metric: str, by: str) -> str:
    return f"sum by ({by}) (rate(hushfilter_{metric}{{@}}[$__rate_interval]))"


def quantiles(metric: str, window: str) -> dict[str, str]:
    buckets = f"sum by (le) (rate(hushfilter_{metric}_bucket{{@}}[{window}]))"
    return {name: f"histogram_quantile({q}, {buckets})" for name, q in (("median", 0.5), ("99th percentile", 0.99))}


def most(metric: str, by: str = "") -> str:
    return f"max by ({by}) (hushfilter_{metric}{{@}})" if by else f"max(hushfilter_{metric}{{@}})"


PROCESS = "{{role}} {{instance}}"
AGENTS = [
    graph("Processor", "Cores in use.", "short", {PROCESS: "rate(process_cpu_seconds_total{@}[$__rate_interval])"}),
    graph("Memory", "Resident.", "bytes", {PROCESS: "process_resident_memory_bytes{@}"}),
    graph("Retries", "Failed reads and sends.", "ops", {PROCESS: rate("log_retries_total", "role, instance")}),
]
LAG = "sum by (role, topic) (hushfilter_lag_records{@})"

#: A string is a heading, and a list is a line of panels.
CARRIER: list[str | list[Panel]] = [
    [
        stat("Verdicts", "Over five minutes.", "ops", "carrier:hushfilter_verdicts:rate5m{@}"),
        stat("Blocked", "Over five minutes.", "percentunit", "carrier:hushfilter_blocks:ratio_rate5m{@}"),
        stat("Failed open", "Allowed unscored.", "percentunit", "carrier:hushfilter_fail_open:ratio_rate5m{@}"),
        stat("Backlog", "Records that wait for a verdict.", "short", "carrier:hushfilter_message_lag_records:sum{@}"),
        stat("Model age", "Of the oldest in use.", "s", "carrier:hushfilter_model_age_seconds:max{@}"),
        stat("Ham needed to block", "Until it is 0, spam goes to review.", "short", most("needed_ham_labels")),
        stat("Filters switched off", "By the kill switch.", "short", "sum(hushfilter_switched_off{@})"),
        stat("Epsilon", "For one label. Infinite if sums are exact.", "short", most("privacy_epsilon")),
    ],
    "Traffic",
    [
        graph("Verdicts by action", "What was really done.", "ops", {"{{action}}": rate("verdicts_total", "action")}),
        graph(
            "Verdicts by rule",
            "In shadow mode, above_threshold is what would be blocked.",
            "ops",
            {"{{rule}}": rate("verdicts_total", "rule") + " > 0"},
        ),
        graph(
            "Latency",
            "The 99th percentile, from a record's timestamp or a request to the verdict.",
            "s",
            {"{{interface}}": "carrier_interface:hushfilter_verdict_latency_seconds:p99_rate5m{@}"},
        ),
    ],
    [
        graph("Scores", "Log-odds of spam.", "short", {"{{le}}": rate("score_bucket", "le")}, "heatmap"),
        graph("Lag", "Unread records.", "short", {"{{role}} {{topic}}": LAG}),
        graph(
            "Failures",
            "Messages allowed unscored, and records that could not be read.",
            "ops",
            {
                "failed open: {{reason}}": rate("fail_open_total", "reason"),
                "dead letters: {{topic}}": rate("dead_letters_total", "topic"),
            },
        ),
    ],
    "Quality",
    [
        graph(
            "Spam precision",
            "Over an hour, on labels scored before they were learned.",
            "percentunit",
            {"{{model}}": "carrier_model:hushfilter_spam_precision:ratio_rate1h{@}"},
        ),
        graph(
            "Spam recall",
            "Over an hour, on labels scored before they were learned.",
            "percentunit",
            {"{{model}}": "carrier_model:hushfilter_spam_recall:ratio_rate1h{@}"},
        ),
        graph(
            "Joint against alone",
            "Spam F1, cross-validated on the carrier's own labels.",
            "percentunit",
            {"{{model}}": most("gate_quality_ratio", "model")},
        ),
        graph(
            "Gate",
            "Pooled models tested in the last hour, and how much the others' counts weigh.",
            "short",
            {
                "{{decision}}": "sum by (decision) (increase(hushfilter_gate_decisions_total{@}[1h]))",
                "weight of others": most("gate_weight_ratio"),
            },
        ),
    ],
    "Labels",
    [
        graph("Labels", "By what became of them.", "ops", {"{{fate}}": rate("labels_total", "fate")}),
        graph("Label age", "When it was learned.", "s", quantiles("label_age_seconds", "1h")),
        graph(
            "Privacy levels",
            "By default, level 4 stays out of the shared counts.",
            "ops",
            {"level {{level}}": rate("label_privacy_levels_total", "level")},
        ),
        graph(
            "Waiting for a round",
            "The party joins once it has enough.",
            "short",
            {"unshared": most("unshared_labels"), "needed": most("join_threshold_labels")},
        ),
    ],
    "Campaigns",
    [
        graph(
            "Largest campaigns",
            "Their shares of the distorted reports. Needs a miner.",
            "percentunit",
            {"{{signature}}": most("campaign_support_ratio", "signature")},
        ),
        graph(
            "Reports",
            "With fewer than needed, only large campaigns show.",
            "short",
            {"in the window": most("window_reports"), "needed": most("needed_reports")},
        ),
    ],
    "Agents",
    AGENTS,
]

STANDINGS = {name: f"sum(hushfilter_member_{name}{{@}})" for name in ("present", "benched", "owing")}
FEDERATION: list[str | list[Panel]] = [
    [
        stat("Round", "The latest.", "none", most("round")),
        stat("Members", "In the federation file.", "short", f"count({most('member_present', 'member')})"),
        stat("Pooled rounds", "In the model.", "short", most("pool_rounds")),
        stat("Pooled labels", "Noise included.", "short", most("pool_labels")),
        stat("Pending rounds", "Committed, but short of a Reveal.", "short", most("pending_rounds")),
        stat("Epsilon", "For one label. Infinite if sums are exact.", "short", most("privacy_epsilon")),
        stat("Delta", "For one label.", "sci", most("privacy_delta")),
        stat("Colluders", "That the masks and the noise withstand.", "short", most("privacy_colluders")),
    ],
    "Rounds",
    [
        graph(
            "Outcomes",
            "In the last hour. An abandoned round loses nothing; a voided or stranded one loses its labels.",
            "short",
            {
                "{{result}}": "max by (result) (increase(hushfilter_round_outcomes_total{@}[1h]))",
                "abandoned": "sum(increase(hushfilter_abandoned_rounds_total{@}[1h]))",
            },
        ),
        graph("Duration", "From a quorum of Joins to the Commit.", "s", quantiles("round_duration_seconds", "1h")),
        graph("Phase", "At each scrape.", "none", {"{{phase}}": most("round_phase", "phase")}, "state-timeline"),
    ],
    "Members",
    [
        graph("Standing", "Numbers of members.", "short", STANDINGS | {"quorum": most("quorum_members")}),
        graph(
            "Last round",
            "A flat line is a member that is down, or short of labels.",
            "none",
            {"{{member}}": most("member_last_round", "member")},
        ),
        graph(
            "Stalled rounds",
            "Since the member's last committed round.",
            "short",
            {"{{member}}": most("member_strikes", "member")},
        ),
    ],
    "Pool",
    [
        graph("Labels in the pool", "Noise included.", "short", {"labels": most("pool_labels")}),
        graph("Noise", "Its standard deviation in one count.", "short", {"deviation": most("pool_noise_deviation")}),
        graph("Lag", "Unread records.", "short", {"{{topic}}": LAG}),
    ],
    "Aggregator",
    AGENTS,
]

OPTIONS: dict[str, dict[str, Any]] = {
    "stat": {"reduceOptions": {"calcs": ["lastNotNull"]}, "colorMode": "none", "graphMode": "none"},
    "timeseries": {"legend": {"displayMode": "list", "placement": "bottom"}, "tooltip": {"mode": "multi"}},
    "heatmap": {"calculate": False, "color": {"mode": "scheme", "scheme": "Blues", "steps": 64}},
    "state-timeline": {"showValue": "never", "mergeValues": True, "legend": {"showLegend": False}},
}
ON_AND_OFF = {"0": {"text": "no", "color": "transparent"}, "1": {"text": "yes", "color": "blue"}}


def _panel(panel: Panel, selector: str) -> dict[str, Any]:
    instant = panel.kind == "stat"
    targets = [
        {
            "refId": chr(ord("A") + place),
            "expr": query.replace("@", selector),
            "legendFormat": legend,
            "format": "heatmap" if panel.kind == "heatmap" else "time_series",
            "instant": instant,
            "range": not instant,
        }
        for place, (legend, query) in enumerate(panel.queries.items())
    ]
    defaults: dict[str, Any] = {"unit": panel.unit}
    if panel.kind == "state-timeline":
        defaults["mappings"] = [{"type": "value", "options": ON_AND_OFF}]
    overrides = [
        {
            "matcher": {"id": "byName", "options": action},
            "properties": [{"id": "color", "value": {"mode": "fixed", "fixedColor": colour}}],
        }
        for action, colour in COLOURS.items()
        if "{{action}}" in panel.queries
    ]
    return {
        "type": panel.kind,
        "title": panel.title,
        "description": panel.description,
        "datasource": SOURCE,
        "targets": targets,
        "fieldConfig": {"defaults": defaults, "overrides": overrides},
        "options": OPTIONS[panel.kind],
    }


def _dashboard(name: str, lines: list[str | list[Panel]], selector: str, *variables: object) -> dict[str, Any]:
    panels: list[dict[str, Any]] = []
    top = 0
    for line in lines:
        row = [{"type": "row", "title": line}] if isinstance(line, str) else [_panel(it, selector) for it in line]
        width, height = COLUMNS // len(row), HEIGHTS.get(row[0]["type"], 8)
        for place, panel in enumerate(row):
            position = {"x": place * width, "y": top, "w": width, "h": height}
            panels.append({"id": len(panels) + 1, **panel, "gridPos": position})
        top += height
    return {
        "uid": f"hushfilter-{name}",
        "title": f"hushfilter: {name}",
        "tags": ["hushfilter"],
        "schemaVersion": 39,
        "time": {"from": "now-3h", "to": "now"},
        "refresh": "30s",
        "graphTooltip": 1,
        "templating": {"list": [{"name": "datasource", "type": "datasource", "query": "prometheus"}, *variables]},
        "panels": panels,
    }


def dashboards() -> dict[str, dict[str, Any]]:
    query = "label_values(hushfilter_agent_info, carrier)"
    carrier = {"name": "carrier", "type": "query", "datasource": SOURCE, "query": query, "refresh": 2, "sort": 1}
    return {
        "carrier": _dashboard("carrier", CARRIER, 'carrier="$carrier"', carrier),
        "federation": _dashboard("federation", FEDERATION, 'role="aggregator"'),
    }


if __name__ == "__main__":
    for name, dashboard in dashboards().items():
        (Path(__file__).parent / "dashboards" / f"{name}.json").write_text(json.dumps(dashboard, indent=2) + "\n")
