{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "vmafd.metadata" . | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  # The job is "vmafd" in every release, as the alerts expect.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "vmafd.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
{{- end }}
{{- if .Values.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "vmafd.metadata" . | nindent 2 }}
    {{- with .Values.alerts.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- .Files.Get "alerts.yaml" | replace `{metric="vmaf"} < 70` (printf `{metric="vmaf"} < %v` (dig "lowVmaf" 70 .Values.alerts)) | nindent 2 }}
{{- end }}
{{- if .Values.dashboards.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "vmafd.name" . }}-dashboards
  namespace: {{ default .Release.Namespace .Values.dashboards.namespace | quote }}
  labels:
    {{- include "vmafd.labels" . | nindent 4 }}
    {{- with .Values.dashboards.labels }}{{ toYaml . | nindent 4 }}{{ end }}
data:
  {{- (.Files.Glob "dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
