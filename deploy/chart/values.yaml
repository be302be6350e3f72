image:
  # Your own registry's copy of what deploy/Dockerfile makes.
  repository: vmafd
  # Empty for the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Ignored while the autoscaler is on.
replicas: 2

# cuda takes one GPU for each pod. cpu takes none, and gives the same scores.
backend: cuda
# Such as nvidia.com/mig-1g.10gb or nvidia.com/gpu.shared.
gpuResource: nvidia.com/gpu
# Pods tolerate this taint of the GPUs' nodes, and one that is named as the resource.
gpuTaint: nvidia.com/gpu
runtimeClassName: ""
# Requested cores. One receives about 450 1080p pairs a second. They are also the CPU back end's threads.
cores: 8

maxSessions: 128
maxLiveLoad: 0.8
# What the pod can receive. Live streams are admitted against it.
networkGbps: 25
# How many live streams of each pod may have their names and scores in its metrics.
maxNamedStreams: 0
# The memory limit is the pinned budget, 20 MiB for each session and the headroom; on the CPU also the
# device budget.
memory:
  pinnedBudgetMiB: 8192
  # A GPU with less lowers it.
  deviceBudgetMiB: 16384
  # Of that, for kept references. They get no more than half.
  keptBudgetMiB: 4096
  headroomMiB: 1024

# A stopping pod serves on while DNS forgets it, and then drains. The grace period is both and 15 s.
preStopSeconds: 5
drainSeconds: 20

ports:
  grpc: 50051
  health: 50052
  metrics: 9464

# Serves without TLS and tokens, and ignores the two below.
insecure: false
tls:
  # Has tls.crt and tls.key. The certificate names the Service, as clients spell it.
  secretName: vmafd-tls
  # Clients need a certificate from the secret's ca.crt.
  mutual: false
tokens:
  # Has a token on each line. It may be empty with mutual TLS.
  secretName: vmafd-tokens
  key: tokens

# What a file of principals holds: see docs/principals.md. It may change under running pods.
principals: {}

# A volume's source, such as {configMap: {name: my-models}}, with models that go ahead of the image's.
models: {}

# For encoders on a daemon's node. See docs/kubernetes.md.
sharedMemory:
  enabled: false
  # Of a folder on each node. Encoders mount it at the same path.
  claimName: vmafd-sockets
  path: /run/vmafd

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# The pods reach nothing. These peers reach them.
networkPolicy:
  enabled: true
  clients:
    - podSelector: {}
  scrapers:
    - namespaceSelector: {}

# Needs an adapter that serves the gauges as metrics of pods.
autoscaling:
  enabled: false
  minReplicas: 1
  maxReplicas: 8
  # Of vmafd_live_load_ratio. Keep it below maxLiveLoad.
  targetLoad: 0.6
  # Of vmafd_busy_ratio, such as 0.7, and of vmafd_waiting_seconds, such as 0.05. They measure batch
  # jobs. 0 for none.
  targetBusy: 0
  targetWaitingSeconds: 0
  # Of vmafd_sessions_active. One batch job opens sessions on every pod, however many there are, so
  # set this to 0 once either of those two is set.
  targetSessions: 32

# These two need the Prometheus operator, and the labels that it selects.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}
alerts:
  enabled: false
  labels: {}
  # A named stream's mean score "vmaf" should not stay below this.
  lowVmaf: 70

# A ConfigMap for Grafana's sidecar.
dashboards:
  enabled: true
  # Empty for the release's.
  namespace: ""
  labels:
    grafana_dashboard: "1"

extraArgs: []
podAnnotations: {}
nodeSelector: {}
affinity: {}
# Beside that of the GPU's taint.
tolerations: []
