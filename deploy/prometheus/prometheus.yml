rule_files: [alerts.yml]

scrape_configs:
  - job_name: nonobatch
    scrape_interval: 15s
    static_configs:
      - targets: ["localhost:8000"]
    authorization:
      credentials_file: /etc/prometheus/nonobatch-token # holds the server's NONOBATCH_TOKEN
