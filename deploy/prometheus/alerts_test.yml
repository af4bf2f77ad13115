# promtool test rules alerts_test.yml
rule_files: [records.yml, alerts.yml]
evaluation_interval: 1m
group_eval_order: [hushfilter-records, hushfilter-agents, hushfilter-carrier, hushfilter-federation]

tests:
  - name: A target that is down for two minutes, and not one that restarts
    interval: 1m
    input_series:
      - {series: 'up{job="hushfilter", instance="party-1:8400"}', values: 1 0x9}
      - {series: 'up{job="hushfilter", instance="party-2:8400"}', values: 1 1 1 0 1x6}
      - {series: 'up{job="other", instance="x"}', values: 0x10}
    alert_rule_test:
      - {eval_time: 2m, alertname: HushfilterAgentDown, exp_alerts: []}
      - eval_time: 3m
        alertname: HushfilterAgentDown
        exp_alerts:
          - exp_labels: {severity: warning, job: hushfilter, instance: 'party-1:8400'}
            exp_annotations:
              summary: party-1:8400 does not answer scrapes.
              runbook: docs/runbook.md#hushfilteragentdown

  - name: The last agent of a role goes, and not one that is replaced
    interval: 1m
    input_series:
      - {series: 'hushfilter_agent_info{carrier="a", role="party", instance="p"}', values: 1x4 stale}
      - {series: 'hushfilter_agent_info{carrier="a", role="filter", instance="old"}', values: 1x4 stale}
      - {series: 'hushfilter_agent_info{carrier="a", role="filter", instance="new"}', values: _x6 1x20}
      - {series: 'hushfilter_agent_info{role="aggregator"}', values: 1x4 stale}
    alert_rule_test:
      - {eval_time: 14m, alertname: HushfilterRoleMissing, exp_alerts: []}
      - eval_time: 16m
        alertname: HushfilterRoleMissing
        exp_alerts:
          - exp_labels: {severity: critical, carrier: a, role: party}
            exp_annotations:
              summary: No party of a is running.
              runbook: docs/runbook.md#hushfilterrolemissing
          - exp_labels: {severity: critical, role: aggregator}
            exp_annotations:
              summary: No aggregator of the federation is running.
              runbook: docs/runbook.md#hushfilterrolemissing

  - name: Retries that go on, and not a short outage
    interval: 1m
    input_series:
      - {series: 'hushfilter_log_retries_total{instance="p"}', values: 0+60x20}
      - {series: 'hushfilter_log_retries_total{instance="q"}', values: 0 30x19}
    alert_rule_test:
      - {eval_time: 9m, alertname: HushfilterLogUnreachable, exp_alerts: []}
      - eval_time: 12m
        alertname: HushfilterLogUnreachable
        exp_alerts:
          - exp_labels: {severity: warning, instance: p}
            exp_annotations:
              summary: p keeps failing to reach Kafka.
              runbook: docs/runbook.md#hushfilterlogunreachable

  - name: Verdicts stop at one carrier
    interval: 1m
    input_series:
      - {series: 'hushfilter_verdicts_total{carrier="a", action="allow"}', values: 0+100x5 500x30}
      - {series: 'hushfilter_verdicts_total{carrier="b", action="allow"}', values: 0+1x36}
    alert_rule_test:
      - {eval_time: 15m, alertname: HushfilterNoTraffic, exp_alerts: []}
      - eval_time: 25m
        alertname: HushfilterNoTraffic
        exp_alerts:
          - exp_labels: {severity: warning, carrier: a}
            exp_annotations:
              summary: The filters of a give no verdicts.
              runbook: docs/runbook.md#hushfilternotraffic

  - name: The lags of a carrier's filters add up
    interval: 1m
    input_series:
      - {series: 'hushfilter_lag_records{carrier="a", topic="messages", instance="f"}', values: 6000x9 2000000x10}
      - {series: 'hushfilter_lag_records{carrier="a", topic="messages", instance="g"}', values: 6000x9 0x10}
      - {series: 'hushfilter_lag_records{carrier="b", topic="messages"}', values: 9000x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: HushfilterFilterLagging, exp_alerts: []}
      - eval_time: 6m
        alertname: HushfilterFilterLagging
        exp_alerts:
          - exp_labels: {severity: warning, carrier: a}
            exp_annotations:
              summary: 12k records of a wait for a verdict.
              runbook: docs/runbook.md#hushfilterfilterlagging
      - eval_time: 16m
        alertname: HushfilterFilterLagging
        exp_alerts:
          - exp_labels: {severity: warning, carrier: a}
            exp_annotations:
              summary: 2M records of a wait for a verdict.
              runbook: docs/runbook.md#hushfilterfilterlagging
          - exp_labels: {severity: critical, carrier: a}
            exp_annotations:
              summary: 2M records of a wait for a verdict.
              runbook: docs/runbook.md#hushfilterfilterlagging

  - name: Labels stay unread, and not a file that is being worked through
    interval: 1m
    input_series:
      - {series: 'hushfilter_lag_records{carrier="a", topic="labels"}', values: 20000x20}
      - {series: 'hushfilter_lag_records{carrier="b", topic="labels"}', values: 900000-100000x9 0x10}
    alert_rule_test:
      - {eval_time: 14m, alertname: HushfilterPartyLagging, exp_alerts: []}
      - eval_time: 16m
        alertname: HushfilterPartyLagging
        exp_alerts:
          - exp_labels: {severity: warning, carrier: a, topic: labels}
            exp_annotations:
              summary: 20k label records of a are unread.
              runbook: docs/runbook.md#hushfilterpartylagging

  - name: Failing open, by its share of traffic
    interval: 1m
    input_series:
      - {series: 'hushfilter_verdicts_total{carrier="a", action="allow"}', values: 0+10000x20}
      - {series: 'hushfilter_smpp_fail_open_total{carrier="a"}', values: 0+100x20}
      - {series: 'hushfilter_verdicts_total{carrier="b", action="allow"}', values: 0+10000x20}
      - {series: 'hushfilter_fail_open_total{carrier="b"}', values: 0+10000x20}
      - {series: 'hushfilter_verdicts_total{carrier="c", action="allow"}', values: 0+10000x20}
      - {series: 'hushfilter_fail_open_total{carrier="c"}', values: 0+1x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: HushfilterFilterFailingOpen, exp_alerts: []}
      - eval_time: 8m
        alertname: HushfilterFilterFailingOpen
        exp_alerts:
          - exp_labels: {severity: critical, carrier: b}
            exp_annotations:
              summary: b allows 100% of messages unscored.
              runbook: docs/runbook.md#hushfilterfilterfailingopen
      - eval_time: 15m
        alertname: HushfilterFilterFailingOpen
        exp_alerts:
          - exp_labels: {severity: warning, carrier: a}
            exp_annotations:
              summary: a allows 1% of messages unscored.
              runbook: docs/runbook.md#hushfilterfilterfailingopen
          - exp_labels: {severity: warning, carrier: b}
            exp_annotations:
              summary: b allows 100% of messages unscored.
              runbook: docs/runbook.md#hushfilterfilterfailingopen
          - exp_labels: {severity: critical, carrier: b}
            exp_annotations:
              summary: b allows 100% of messages unscored.
              runbook: docs/runbook.md#hushfilterfilterfailingopen

  - name: The kill switch is forgotten
    interval: 1m
    input_series:
      - {series: 'hushfilter_switched_off{carrier="a"}', values: 1x70}
      - {series: 'hushfilter_switched_off{carrier="b"}', values: 1x30 0x40}
    alert_rule_test:
      - {eval_time: 50m, alertname: HushfilterFilterSwitchedOff, exp_alerts: []}
      - eval_time: 65m
        alertname: HushfilterFilterSwitchedOff
        exp_alerts:
          - exp_labels: {severity: warning, carrier: a}
            exp_annotations:
              summary: The kill switch of a still allows every message.
              runbook: docs/runbook.md#hushfilterfilterswitchedoff

  - name: Blocks jump, and not where they were always high or traffic is a trickle
    interval: 1m
    input_series:
      - {series: 'hushfilter_verdicts_total{carrier="a", action="allow"}', values: 0+990x60 60200+800x20}
      - {series: 'hushfilter_verdicts_total{carrier="a", action="block"}', values: 0+10x60 800+200x20}
      - {series: 'hushfilter_verdicts_total{carrier="b", action="allow"}', values: 0+800x81}
      - {series: 'hushfilter_verdicts_total{carrier="b", action="block"}', values: 0+200x81}
      - {series: 'hushfilter_verdicts_total{carrier="c", action="allow"}', values: 0+8x81}
      - {series: 'hushfilter_verdicts_total{carrier="c", action="block"}', values: 0x60 2+2x20}
    alert_rule_test:
      - {eval_time: 60m, alertname: HushfilterBlockRateSpike, exp_alerts: []}
      - eval_time: 75m
        alertname: HushfilterBlockRateSpike
        exp_alerts:
          - exp_labels: {severity: critical, carrier: a}
            exp_annotations:
              summary: a blocks 20%, over three times its usual share.
              runbook: docs/runbook.md#hushfilterblockratespike

  - name: An old model, unless it is pinned
    interval: 1m
    input_series:
      - {series: 'hushfilter_model_built_timestamp_seconds{carrier="a"}', values: -86400x30}
      - {series: 'hushfilter_model_pinned{carrier="a"}', values: 0x30}
      - {series: 'hushfilter_model_built_timestamp_seconds{carrier="b"}', values: -86400x30}
      - {series: 'hushfilter_model_pinned{carrier="b"}', values: 1x30}
      - {series: 'hushfilter_model_built_timestamp_seconds{carrier="c"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 10m, alertname: HushfilterModelStale, exp_alerts: []}
      - eval_time: 20m
        alertname: HushfilterModelStale
        exp_alerts:
          - exp_labels: {severity: warning, carrier: a}
            exp_annotations:
              summary: A model in use at a is 1d 0h 20m 0s old.
              runbook: docs/runbook.md#hushfiltermodelstale

  - name: A new refusal, until the round is removed, and not an old one
    interval: 1m
    input_series:
      - {series: 'hushfilter_refused_round{carrier="a"}', values: 0x4 1234567x9 0x9}
      - {series: 'hushfilter_refused_round{carrier="b"}', values: 7x25}
    alert_rule_test:
      - {eval_time: 4m, alertname: HushfilterModelRefused, exp_alerts: []}
      - eval_time: 6m
        alertname: HushfilterModelRefused
        exp_alerts:
          - exp_labels: {severity: warning, carrier: a}
            exp_annotations:
              summary: a refused round 1234567.
              runbook: docs/runbook.md#hushfiltermodelrefused
      - {eval_time: 20m, alertname: HushfilterModelRefused, exp_alerts: []}

  - name: Who stalled or owes and stays away; not who came back, nor who is short of labels
    interval: 1m
    input_series:
      - {series: 'hushfilter_member_strikes{role="aggregator", member="stalled"}', values: 1x20}
      - {series: 'hushfilter_member_present{role="aggregator", member="stalled"}', values: 0x20}
      - {series: 'hushfilter_member_owing{role="aggregator", member="debtor"}', values: 1x20}
      - {series: 'hushfilter_member_present{role="aggregator", member="debtor"}', values: 0x20}
      - {series: 'hushfilter_member_strikes{role="aggregator", member="back"}', values: 1x20}
      - {series: 'hushfilter_member_present{role="aggregator", member="back"}', values: 0x4 1x15}
      - {series: 'hushfilter_member_strikes{role="aggregator", member="idle"}', values: 0x20}
      - {series: 'hushfilter_member_owing{role="aggregator", member="idle"}', values: 0x20}
      - {series: 'hushfilter_member_present{role="aggregator", member="idle"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: HushfilterMemberMissing, exp_alerts: []}
      - eval_time: 12m
        alertname: HushfilterMemberMissing
        exp_alerts:
          - exp_labels: {severity: warning, member: stalled}
            exp_annotations:
              summary: stalled left in the middle of a round and has not come back.
              runbook: docs/runbook.md#hushfiltermembermissing
          - exp_labels: {severity: warning, member: debtor}
            exp_annotations:
              summary: debtor left in the middle of a round and has not come back.
              runbook: docs/runbook.md#hushfiltermembermissing

  - name: The moment between a Commit and its Reveals does not even leave an alert pending
    interval: 15s
    input_series:
      - {series: 'hushfilter_member_owing{role="aggregator", member="prompt"}', values: 0x7 1 0x7}
      - {series: 'hushfilter_member_owing{role="aggregator", member="late"}', values: 0x7 1x8}
    promql_expr_test:
      - expr: count by (member) (ALERTS{alertname="HushfilterMemberMissing"})
        eval_time: 2m
        exp_samples: []
      - expr: count by (member) (ALERTS{alertname="HushfilterMemberMissing"})
        eval_time: 4m
        exp_samples: [{labels: '{member="late"}', value: 1}]

  - name: A day without a round
    interval: 1m
    input_series:
      - {series: 'hushfilter_member_last_round{role="aggregator", member="quiet"}', values: 3x1500}
      - {series: 'hushfilter_member_last_round{role="aggregator", member="daily"}', values: 3x700 9x800}
    alert_rule_test:
      - {eval_time: 22h, alertname: HushfilterMemberSilent, exp_alerts: []}
      - eval_time: 24h
        alertname: HushfilterMemberSilent
        exp_alerts:
          - exp_labels: {severity: info, member: quiet}
            exp_annotations:
              summary: quiet has been in no round for a day. It is down, or short of labels.
              runbook: docs/runbook.md#hushfiltermembersilent

  - name: No new round, by the federation's own interval
    interval: 1m
    input_series:
      - {series: 'hushfilter_round_age_seconds{role="aggregator", instance="fast"}', values: 0+60x20}
      - {series: 'hushfilter_round_interval_seconds{role="aggregator", instance="fast"}', values: 60x20}
      - {series: 'hushfilter_round_age_seconds{role="aggregator", instance="hourly"}', values: 0+60x20}
      - {series: 'hushfilter_round_interval_seconds{role="aggregator", instance="hourly"}', values: 3600x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: HushfilterRoundStalled, exp_alerts: []}
      - eval_time: 15m
        alertname: HushfilterRoundStalled
        exp_alerts:
          - exp_labels: {severity: critical, role: aggregator, instance: fast}
            exp_annotations:
              summary: The aggregator opens no new round.
              runbook: docs/runbook.md#hushfilterroundstalled

  - name: Several rounds are abandoned, and not one
    interval: 1m
    input_series:
      - {series: 'hushfilter_abandoned_rounds_total', values: 0x9 1x9 2 3 4x9}
    alert_rule_test:
      - {eval_time: 19m, alertname: HushfilterRoundsAbandoned, exp_alerts: []}
      - eval_time: 25m
        alertname: HushfilterRoundsAbandoned
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Rounds keep being abandoned because a vector does not arrive.
              runbook: docs/runbook.md#hushfilterroundsabandoned

  - name: A round is lost, and not one from long ago
    interval: 1m
    input_series:
      - {series: 'hushfilter_round_outcomes_total{result="voided"}', values: 0x4 1x80}
      - {series: 'hushfilter_round_outcomes_total{result="stranded"}', values: 2x85}
      - {series: 'hushfilter_round_outcomes_total{result="pooled"}', values: 0+1x85}
    alert_rule_test:
      - {eval_time: 4m, alertname: HushfilterRoundVoided, exp_alerts: []}
      - eval_time: 6m
        alertname: HushfilterRoundVoided
        exp_alerts:
          - exp_labels: {severity: warning, result: voided}
            exp_annotations:
              summary: A round was voided, and its labels will never reach the pool.
              runbook: docs/runbook.md#hushfilterroundvoided
      - {eval_time: 80m, alertname: HushfilterRoundVoided, exp_alerts: []}

  - name: Precision and recall of spam
    interval: 1m
    input_series:
      - {series: 'hushfilter_label_calls_total{carrier="a", model="latest", class="spam", outcome="hit"}', values: 0+60x60}
      - {series: 'hushfilter_label_calls_total{carrier="a", model="latest", class="spam", outcome="miss"}', values: 0+60x60}
      - {series: 'hushfilter_label_calls_total{carrier="a", model="latest", class="spam", outcome="false_alarm"}', values: 0+180x60}
      - {series: 'hushfilter_label_calls_total{carrier="a", model="latest", class="ham", outcome="hit"}', values: 0+900x60}
    promql_expr_test:
      - expr: sum(carrier_model:hushfilter_spam_precision:ratio_rate1h)
        eval_time: 1h
        exp_samples: [{labels: "{}", value: 0.25}]
      - expr: sum(carrier_model:hushfilter_spam_recall:ratio_rate1h)
        eval_time: 1h
        exp_samples: [{labels: "{}", value: 0.5}]
