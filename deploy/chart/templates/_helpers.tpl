{{- define "vmafd.name" -}}
{{ ternary .Release.Name (printf "%s-vmafd" .Release.Name) (contains "vmafd" .Release.Name) | trunc 52 | trimSuffix "-" }}
{{- end }}

{{- define "vmafd.selector" -}}
app.kubernetes.io/name: vmafd
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "vmafd.labels" -}}
{{ include "vmafd.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "vmafd.metadata" -}}
name: {{ include "vmafd.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "vmafd.labels" . | nindent 2 }}
{{- end }}

{{/* Pinned memory counts against the container, and so does the CPU back end's device memory. */}}
{{- define "vmafd.memory" -}}
{{- $device := ternary .Values.memory.deviceBudgetMiB 0 (eq .Values.backend "cpu") -}}
{{ add .Values.memory.pinnedBudgetMiB $device (mul 20 .Values.maxSessions) .Values.memory.headroomMiB }}Mi
{{- end }}
