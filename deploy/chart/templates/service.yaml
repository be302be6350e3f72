# Headless: its name gives every ready pod, and clients balance over them.
apiVersion: v1
kind: Service
metadata:
  {{- include "vmafd.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "vmafd.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: {{ int .Values.ports.grpc }}, targetPort: grpc}
    - {name: metrics, port: {{ int .Values.ports.metrics }}, targetPort: metrics}
{{- if .Values.sharedMemory.enabled }}
---
# Leads to a pod on the client's own node.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "vmafd.name" . }}-local
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "vmafd.labels" . | nindent 4 }}
spec:
  internalTrafficPolicy: Local
  selector:
    {{- include "vmafd.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: {{ int .Values.ports.grpc }}, targetPort: grpc}
{{- end }}
