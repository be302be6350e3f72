# docs/monitoring.md has each alert's remedy.
groups:
  - name: vmafd
    rules:
      - alert: VmafdDown
        expr: up{job="vmafd"} == 0 or absent(up{job="vmafd"})
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "A daemon does not answer, or there is none."}
      - alert: VmafdRestarting
        # The second part is for daemons too old to tell their start.
        expr: changes(vmafd_start_time_seconds[30m]) >= 2 or resets(vmafd_frames_total[30m]) >= 2
        labels: {severity: critical}
        annotations: {summary: "A daemon keeps restarting."}
      - alert: VmafdSessionsFailing
        expr: increase(vmafd_sessions_total{outcome="failed"}[10m]) > 3
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Sessions fail through no fault of their clients."}
      - alert: VmafdFull
        expr: sum by (job, namespace) (rate(vmafd_sessions_total{outcome="full"}[5m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Sessions are refused for lack of room."}
      - alert: VmafdLiveLoadHigh
        expr: sum by (job, namespace) (vmafd_live_load_ratio) / sum by (job, namespace) (vmafd_live_load_limit_ratio) > 0.9
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Live streams take nine tenths of what the fleet admits."}
      - alert: VmafdSlowForLiveStreams
        expr: >-
          histogram_quantile(0.99, rate(vmafd_frame_latency_seconds_bucket[5m])) > 1
          and vmafd_live_load_ratio > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Scores take over a second on a daemon with live streams."}
      - alert: VmafdPageableMemory
        expr: vmafd_memory_used_bytes{kind="pageable"} > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Memory cannot be pinned, so uploads are slow."}
      - alert: VmafdMixedFingerprints
        expr: count by (job, namespace) (count by (job, namespace, fingerprint) (vmafd_build_info)) > 1
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "Daemons differ in their arithmetic, so streams cannot move between them."}
      - alert: VmafdRotationFailing
        expr: vmafd_reload_failing == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "A daemon cannot use its new certificate, key, tokens or principals."}
      - alert: VmafdAccessDenied
        expr: sum by (job, namespace) (rate(vmafd_sessions_total{outcome="denied"}[5m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Clients keep coming without a valid token."}
      - alert: VmafdStreamQualityLow
        expr: min by (job, namespace, principal, stream, rendition) (vmafd_stream_score{metric="vmaf"} < 70)
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "A live stream's quality is low."}
      - alert: VmafdStreamStalled
        expr: max by (job, namespace, principal, stream, rendition) (rate(vmafd_stream_frames_total[1m])) == 0
        for: 15s
        labels: {severity: critical}
        annotations: {summary: "A live stream is open, but brings no frames."}
      - alert: VmafdStreamAlignmentLost
        expr: max by (job, namespace, principal, stream, rendition) (vmafd_stream_aligned) == 0
        for: 1m
        labels: {severity: warning}
        annotations: {summary: "A live stream is out of step with its reference, so its scores are too low."}
