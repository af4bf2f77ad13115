# For the Compose stack. Elsewhere, change the targets and the token's path. The rules expect the job `hushfilter`;
# the agents add the labels `role` and `carrier` themselves.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - records.yml
  - alerts.yml

scrape_configs:
  - job_name: hushfilter
    authorization:
      credentials_file: /data/web.token
    static_configs:
      - targets:
          - aggregator:8400
          - party-1:8400
          - party-2:8400
          - party-3:8400
          - filter-1:8400
          - filter-2:8400
          - filter-3:8400
          - miner-1:8400
