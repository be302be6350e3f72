# Scrapes a daemon on this host: prometheus --config.file=deploy/prometheus.yml
rule_files: [chart/alerts.yaml]
scrape_configs:
  - job_name: vmafd
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:9464"]
