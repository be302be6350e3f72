{{- with .Values.autoscaling }}
{{- if .enabled }}
{{- if ge (float64 .targetLoad) (float64 $.Values.maxLiveLoad) }}
{{- fail "autoscaling.targetLoad must be below maxLiveLoad, or pods are full before they multiply" }}
{{- end }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "vmafd.metadata" $ | nindent 2 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "vmafd.name" $ }}
  minReplicas: {{ int .minReplicas }}
  maxReplicas: {{ int .maxReplicas }}
  metrics:
    - type: Pods
      pods:
        metric: {name: vmafd_live_load_ratio}
        target: {type: AverageValue, averageValue: {{ .targetLoad | toString | quote }}}
    {{- range $name, $target := dict "vmafd_busy_ratio" .targetBusy "vmafd_waiting_seconds" .targetWaitingSeconds }}
    {{- if $target }}
    - type: Pods
      pods:
        metric: {name: {{ $name }}}
        target: {type: AverageValue, averageValue: {{ $target | toString | quote }}}
    {{- end }}
    {{- end }}
    {{- with .targetSessions }}
    - type: Pods
      pods:
        metric: {name: vmafd_sessions_active}
        target: {type: AverageValue, averageValue: {{ int . | quote }}}
    {{- end }}
  behavior:
    scaleDown:
      # The streams of each pod that goes must find room on the others.
      policies:
        - {type: Percent, value: 10, periodSeconds: 60}
        - {type: Pods, value: 1, periodSeconds: 60}
{{- end }}
{{- end }}
