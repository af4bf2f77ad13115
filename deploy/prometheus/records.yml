# A ratio's denominator is filtered with `> 0`: no traffic then gives no sample, where NaN would spoil a day's mean.
groups:
  - name: hushfilter-records
    rules:
      - record: carrier:hushfilter_verdicts:rate5m
        expr: sum by (carrier) (rate(hushfilter_verdicts_total[5m]))

      - record: carrier:hushfilter_blocks:ratio_rate5m
        expr: |
          sum by (carrier) (rate(hushfilter_verdicts_total{action="block"}[5m]))
          / (carrier:hushfilter_verdicts:rate5m > 0)

      - record: carrier:hushfilter_fail_open:ratio_rate5m
        expr: |
          sum by (carrier) (rate(hushfilter_fail_open_total[5m]) or rate(hushfilter_smpp_fail_open_total[5m]))
          / (carrier:hushfilter_verdicts:rate5m > 0)

      - record: carrier_interface:hushfilter_verdict_latency_seconds:p99_rate5m
        expr: |
          histogram_quantile(0.99, sum by (carrier, interface, le) (rate(hushfilter_verdict_latency_seconds_bucket[5m])))
          >= 0

      # Filters divide the messages among themselves, so their lags add.
      - record: carrier:hushfilter_message_lag_records:sum
        expr: sum by (carrier) (hushfilter_lag_records{topic="messages"})

      - record: carrier:hushfilter_model_age_seconds:max
        expr: max by (carrier) (time() - hushfilter_model_built_timestamp_seconds)

      - record: carrier_model:hushfilter_spam_precision:ratio_rate1h
        expr: |
          sum by (carrier, model) (rate(hushfilter_label_calls_total{class="spam", outcome="hit"}[1h]))
          / (sum by (carrier, model) (rate(hushfilter_label_calls_total{class="spam", outcome!="miss"}[1h])) > 0)

      - record: carrier_model:hushfilter_spam_recall:ratio_rate1h
        expr: |
          sum by (carrier, model) (rate(hushfilter_label_calls_total{class="spam", outcome="hit"}[1h]))
          / (sum by (carrier, model) (rate(hushfilter_label_calls_total{class="spam", outcome!="false_alarm"}[1h])) > 0)
