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
gpuResource: nvidia.com/gpu
runtimeClassName: ""
# Requested cores. One receives about 450 1080p pairs a second. They are also the CPU back end's threads.
cores: 8

maxSessions: 128
maxLiveLoad: 0.8
# What the pod can receive. Live streams are admitted against it.
networkGbps: 25
# The memory limit is the pinned budget, 20 MiB for each session and the headroom; on the CPU also the
# device budget.
memory:
  pinnedBudgetMiB: 8192
  deviceBudgetMiB: 16384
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
  # Of vmafd_sessions_active, which batch jobs raise too. 0 for none.
  targetSessions: 32

# These two need the Prometheus operator, and the labels that it selects.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}
alerts:
  enabled: false
  labels: {}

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
