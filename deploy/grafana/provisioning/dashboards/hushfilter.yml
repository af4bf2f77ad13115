apiVersion: 1
providers:
  - name: hushfilter
    folder: hushfilter
    type: file
    options:
      path: /etc/grafana/dashboards
