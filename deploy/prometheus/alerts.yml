# Every threshold is in this file. Each alert has a case in alerts_test.yml and an entry in docs/runbook.md.
groups:
  - name: hushfilter-agents
    rules:
      - alert: HushfilterAgentDown
        expr: up{job="hushfilter"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."
          runbook: docs/runbook.md#hushfilteragentdown

      # Also sees a pod that has left service discovery, for which there is no `up`.
      - alert: HushfilterRoleMissing
        expr: |
          max by (carrier, role) (max_over_time(hushfilter_agent_info[1d]))
          unless on (carrier, role) hushfilter_agent_info
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: 'No {{ $labels.role }} of {{ or $labels.carrier "the federation" }} is running.'
          runbook: docs/runbook.md#hushfilterrolemissing

      - alert: HushfilterLogUnreachable
        expr: rate(hushfilter_log_retries_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps failing to reach Kafka."
          runbook: docs/runbook.md#hushfilterlogunreachable

  - name: hushfilter-carrier
    rules:
      - alert: HushfilterNoTraffic
        expr: carrier:hushfilter_verdicts:rate5m == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The filters of {{ $labels.carrier }} give no verdicts."
          runbook: docs/runbook.md#hushfilternotraffic

      - alert: HushfilterFilterLagging
        expr: carrier:hushfilter_message_lag_records:sum > 10000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanize }} records of {{ $labels.carrier }} wait for a verdict."
          runbook: docs/runbook.md#hushfilterfilterlagging

      - alert: HushfilterFilterLagging
        expr: carrier:hushfilter_message_lag_records:sum > 1000000
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanize }} records of {{ $labels.carrier }} wait for a verdict."
          runbook: docs/runbook.md#hushfilterfilterlagging

      - alert: HushfilterPartyLagging
        expr: hushfilter_lag_records{topic="labels"} > 10000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanize }} label records of {{ $labels.carrier }} are unread."
          runbook: docs/runbook.md#hushfilterpartylagging

      - alert: HushfilterFilterFailingOpen
        expr: carrier:hushfilter_fail_open:ratio_rate5m > 0.001
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.carrier }} allows {{ $value | humanizePercentage }} of messages unscored."
          runbook: docs/runbook.md#hushfilterfilterfailingopen

      - alert: HushfilterFilterFailingOpen
        expr: carrier:hushfilter_fail_open:ratio_rate5m > 0.1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.carrier }} allows {{ $value | humanizePercentage }} of messages unscored."
          runbook: docs/runbook.md#hushfilterfilterfailingopen

      - alert: HushfilterFilterSwitchedOff
        expr: max by (carrier) (hushfilter_switched_off) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The kill switch of {{ $labels.carrier }} still allows every message."
          runbook: docs/runbook.md#hushfilterfilterswitchedoff

      # The offset keeps the spike out of its own baseline.
      - alert: HushfilterBlockRateSpike
        expr: |
          carrier:hushfilter_blocks:ratio_rate5m > 0.02
          and carrier:hushfilter_blocks:ratio_rate5m > 3 * avg_over_time(carrier:hushfilter_blocks:ratio_rate5m[1d] offset 30m)
          and carrier:hushfilter_verdicts:rate5m > 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.carrier }} blocks {{ $value | humanizePercentage }}, over three times its usual share."
          runbook: docs/runbook.md#hushfilterblockratespike

      - alert: HushfilterModelStale
        expr: |
          carrier:hushfilter_model_age_seconds:max > 86400
          unless on (carrier) hushfilter_model_pinned == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A model in use at {{ $labels.carrier }} is {{ $value | humanizeDuration }} old."
          runbook: docs/runbook.md#hushfiltermodelstale

      # A gauge from the party's state, so a refusal just after a restart is not missed.
      - alert: HushfilterModelRefused
        expr: |
          max by (carrier) (hushfilter_refused_round) > min by (carrier) (min_over_time(hushfilter_refused_round[6h]))
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.carrier }} refused round {{ $value | printf "%.0f" }}.'
          runbook: docs/runbook.md#hushfiltermodelrefused

  - name: hushfilter-federation
    rules:
      # Only a member that has joined before is known to have the labels to join, and so to be missing if it does not.
      # Everyone owes for a moment after each Commit, so a debt counts once it has lasted a minute.
      - alert: HushfilterMemberMissing
        expr: |
          max by (member) (
            (
              hushfilter_member_strikes{role="aggregator"} > 0
              or min_over_time(hushfilter_member_owing{role="aggregator"}[1m]) == 1
            )
            unless hushfilter_member_present == 1
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.member }} left in the middle of a round and has not come back."
          runbook: docs/runbook.md#hushfiltermembermissing

      - alert: HushfilterMemberSilent
        expr: max by (member) (changes(hushfilter_member_last_round{role="aggregator"}[1h])) == 0
        for: 23h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.member }} has been in no round for a day. It is down, or short of labels."
          runbook: docs/runbook.md#hushfiltermembersilent

      # The aggregator opens a round every interval, even if nobody joins.
      - alert: HushfilterRoundStalled
        expr: hushfilter_round_age_seconds > 2 * hushfilter_round_interval_seconds + 300
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The aggregator opens no new round."
          runbook: docs/runbook.md#hushfilterroundstalled

      - alert: HushfilterRoundsAbandoned
        expr: increase(hushfilter_abandoned_rounds_total[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "Rounds keep being abandoned because a vector does not arrive."
          runbook: docs/runbook.md#hushfilterroundsabandoned

      - alert: HushfilterRoundVoided
        expr: max by (result) (increase(hushfilter_round_outcomes_total{result=~"voided|stranded"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A round was {{ $labels.result }}, and its labels will never reach the pool."
          runbook: docs/runbook.md#hushfilterroundvoided
