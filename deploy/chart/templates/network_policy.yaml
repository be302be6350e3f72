{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "vmafd.metadata" $ | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "vmafd.selector" $ | nindent 6 }}
  policyTypes: [Ingress, Egress]
  # Probes come from the node, which no policy holds back. A rule without peers would admit everyone.
  ingress:
    {{- with .clients }}
    - from: {{ toJson . }}
      ports: [{port: grpc}]
    {{- end }}
    {{- with .scrapers }}
    - from: {{ toJson . }}
      ports: [{port: metrics}]
    {{- end }}
{{- end }}
{{- end }}
