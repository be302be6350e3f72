{{- with .Values.principals }}
# A secret, since a weak token could be guessed from its hash.
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "vmafd.name" $ }}-principals
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "vmafd.labels" $ | nindent 4 }}
data:
  principals.json: {{ toJson . | b64enc }}
{{- end }}
