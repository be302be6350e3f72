# For promtool. Each alert is silent while all is well or its cause is new, and then fires.
rule_files: [../../../deploy/chart/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="vmafd",instance="a"}', values: 1x10 0x20}
      - {series: 'up{job="vmafd",instance="b"}', values: 1x30}
      - {series: 'up{job="other"}', values: 0x30}
    alert_rule_test:
      - {alertname: VmafdDown, eval_time: 13m}
      - alertname: VmafdDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: vmafd, instance: a}
            exp_annotations: {summary: "A daemon does not answer, or there is none."}
  - interval: 1m
    input_series:
      - {series: 'up{job="vmafd",instance="a"}', values: 1x10}
    alert_rule_test:
      - {alertname: VmafdDown, eval_time: 10m}
      - alertname: VmafdDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, job: vmafd}
            exp_annotations: {summary: "A daemon does not answer, or there is none."}
  - interval: 1m
    input_series:
      - {series: 'vmafd_frames_total{instance="a"}', values: 1+9x9 1+9x4 1+9x9}
    alert_rule_test:
      - {alertname: VmafdRestarting, eval_time: 12m}
      - alertname: VmafdRestarting
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "A daemon keeps restarting."}
  - interval: 1m
    input_series:
      - {series: 'vmafd_sessions_total{outcome="failed",instance="a"}', values: 0x9 1x9 2+2x20}
      - {series: 'vmafd_sessions_total{outcome="invalid",instance="a"}', values: 0+9x40}
    alert_rule_test:
      - {alertname: VmafdSessionsFailing, eval_time: 19m}
      - alertname: VmafdSessionsFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, outcome: failed}
            exp_annotations: {summary: "Sessions fail through no fault of their clients."}
  - interval: 1m
    input_series:
      - {series: 'vmafd_sessions_total{job="vmafd",outcome="full",instance="a"}', values: 0+1x20 20+60x30}
    alert_rule_test:
      - {alertname: VmafdFull, eval_time: 30m}
      - alertname: VmafdFull
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, job: vmafd}
            exp_annotations: {summary: "Sessions are refused for lack of room."}
  - interval: 1m
    input_series:
      - {series: 'vmafd_live_load_ratio{job="vmafd",instance="a"}', values: 0.8x50}
      - {series: 'vmafd_live_load_ratio{job="vmafd",instance="b"}', values: 0.4x20 0.7x30}
      - {series: 'vmafd_live_load_limit_ratio{job="vmafd",instance="a"}', values: 0.8x50}
      - {series: 'vmafd_live_load_limit_ratio{job="vmafd",instance="b"}', values: 0.8x50}
    alert_rule_test:
      - {alertname: VmafdLiveLoadHigh, eval_time: 30m}
      - alertname: VmafdLiveLoadHigh
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, job: vmafd}
            exp_annotations: {summary: "Live streams take nine tenths of what the fleet admits."}
  - interval: 1m
    input_series:
      - {series: 'vmafd_frame_latency_seconds_bucket{le="1",instance="a"}', values: 0+90x40}
      - {series: 'vmafd_frame_latency_seconds_bucket{le="5",instance="a"}', values: 0+100x40}
      - {series: 'vmafd_frame_latency_seconds_bucket{le="+Inf",instance="a"}', values: 0+100x40}
      - {series: 'vmafd_live_load_ratio{instance="a"}', values: 0x20 0.5x20}
    alert_rule_test:
      - {alertname: VmafdSlowForLiveStreams, eval_time: 20m}
      - alertname: VmafdSlowForLiveStreams
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "Scores take over a second on a daemon with live streams."}
  - interval: 1m
    input_series:
      - {series: 'vmafd_memory_used_bytes{kind="pageable",instance="a"}', values: 0x20 9x20}
      - {series: 'vmafd_memory_used_bytes{kind="pinned",instance="a"}', values: 9x40}
    alert_rule_test:
      - {alertname: VmafdPageableMemory, eval_time: 30m}
      - alertname: VmafdPageableMemory
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, kind: pageable}
            exp_annotations: {summary: "Memory cannot be pinned, so uploads are slow."}
  - interval: 1m
    input_series:
      - {series: 'vmafd_build_info{job="vmafd",fingerprint="1",instance="a"}', values: 1x150}
      - {series: 'vmafd_build_info{job="vmafd",fingerprint="1",instance="b"}', values: 1x150}
      - {series: 'vmafd_build_info{job="vmafd",fingerprint="2",instance="c"}', values: _x70 1x80}
    alert_rule_test:
      - {alertname: VmafdMixedFingerprints, eval_time: 100m}
      - alertname: VmafdMixedFingerprints
        eval_time: 140m
        exp_alerts:
          - exp_labels: {severity: warning, job: vmafd}
            exp_annotations: {summary: "Daemons differ in their arithmetic, so streams cannot move between them."}
  - interval: 1m
    input_series:
      - {series: 'vmafd_sessions_total{job="vmafd",outcome="denied",instance="a"}', values: 0+1x20 20+60x30}
    alert_rule_test:
      - {alertname: VmafdAccessDenied, eval_time: 30m}
      - alertname: VmafdAccessDenied
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, job: vmafd}
            exp_annotations: {summary: "Clients keep coming without a valid token."}
  - interval: 1m
    input_series:
      - {series: 'vmafd_reload_failing{files="tls",instance="a"}', values: 0x9 1x20}
      - {series: 'vmafd_reload_failing{files="tokens",instance="a"}', values: 0x17 1 0x10}
    alert_rule_test:
      - {alertname: VmafdRotationFailing, eval_time: 12m}
      - alertname: VmafdRotationFailing
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, files: tls, instance: a}
            exp_annotations: {summary: "A daemon cannot use its new certificate, key, tokens or principals."}
  - interval: 1m
    input_series:
      - {series: 'vmafd_frames_total{instance="a"}', values: 0x30}
      - {series: 'vmafd_start_time_seconds{instance="a"}', values: 100x9 700x4 1000x9}
    alert_rule_test:
      - {alertname: VmafdRestarting, eval_time: 12m}
      - alertname: VmafdRestarting
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "A daemon keeps restarting."}
  - interval: 1m
    input_series:
      - {series: 'vmafd_stream_score{stream="news",rendition="0",metric="vmaf",instance="a"}', values: 90x5 50 90x5 60x20}
      - {series: 'vmafd_stream_score{stream="news",rendition="0",metric="psnr_y",instance="a"}', values: 40x30}
    alert_rule_test:
      - {alertname: VmafdStreamQualityLow, eval_time: 15m}
      - alertname: VmafdStreamQualityLow
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, stream: news, rendition: "0"}
            exp_annotations: {summary: "A live stream's quality is low."}
  # The second stream has moved to another daemon, and its old call has yet to time out.
  - interval: 15s
    input_series:
      - {series: 'vmafd_stream_frames_total{stream="news",rendition="0",instance="a"}', values: 0+375x20 7500x20}
      - {series: 'vmafd_stream_frames_total{stream="sport",rendition="0",instance="a"}', values: 0+375x20 7500x20}
      - {series: 'vmafd_stream_frames_total{stream="sport",rendition="0",instance="b"}', values: _x20 0+375x20}
    alert_rule_test:
      - {alertname: VmafdStreamStalled, eval_time: 5m}
      - alertname: VmafdStreamStalled
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, stream: news, rendition: "0"}
            exp_annotations: {summary: "A live stream is open, but brings no frames."}
  - interval: 1m
    input_series:
      - {series: 'vmafd_stream_aligned{stream="news",rendition="0",instance="a"}', values: 1x3 0 1x5 0x10}
    alert_rule_test:
      - {alertname: VmafdStreamAlignmentLost, eval_time: 4m}
      - alertname: VmafdStreamAlignmentLost
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, stream: news, rendition: "0"}
            exp_annotations: {summary: "A live stream is out of step with its reference, so its scores are too low."}
