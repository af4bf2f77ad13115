# For a Prometheus inside the cluster, with the web token mounted. It finds the pods through a headless Service, and
# so needs no access to the API.
rule_files:
  - records.yml
  - alerts.yml

scrape_configs:
  - job_name: hushfilter
    scrape_interval: 15s
    authorization:
      credentials_file: /etc/hushfilter/web.token
    dns_sd_configs:
      - names: [hushfilter-metrics.hushfilter.svc.cluster.local]
        type: A
        port: 8400
