{{- $v := .Values }}
{{- $gpu := eq $v.backend "cuda" }}
{{- $tls := not $v.insecure }}
{{- $tokens := and $tls $v.tokens.secretName }}
{{- if and $tls (not (and $v.tls.secretName (or $v.tls.mutual $tokens))) }}
{{- fail "set tls.secretName with tokens.secretName or tls.mutual, or else insecure" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "vmafd.metadata" . | nindent 2 }}
spec:
  {{- if not $v.autoscaling.enabled }}
  replicas: {{ int $v.replicas }}
  {{- else }}
  {{- /* An upgrade that drops the field sets it to 1, so it keeps the count that the fleet has. */}}
  {{- with lookup "apps/v1" "Deployment" .Release.Namespace (include "vmafd.name" .) }}
  replicas: {{ int .spec.replicas }}
  {{- end }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "vmafd.selector" . | nindent 6 }}
  strategy:
    rollingUpdate:
      # A surge would need a spare GPU.
      maxSurge: {{ ternary 0 1 $gpu }}
      maxUnavailable: {{ ternary 1 0 $gpu }}
  template:
    metadata:
      labels:
        {{- include "vmafd.labels" . | nindent 8 }}
      {{- with $v.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add $v.preStopSeconds $v.drainSeconds 15 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      {{- with $v.runtimeClassName }}
      runtimeClassName: {{ . | quote }}
      {{- end }}
      imagePullSecrets: {{ toJson $v.image.pullSecrets }}
      nodeSelector: {{ toJson $v.nodeSelector }}
      affinity: {{ toJson $v.affinity }}
      {{- $tolerations := $v.tolerations }}
      {{- if $gpu }}
      {{- range list (default "nvidia.com/gpu" $v.gpuTaint) $v.gpuResource | uniq }}
      {{- $tolerations = append $tolerations (dict "key" . "operator" "Exists" "effect" "NoSchedule") }}
      {{- end }}
      {{- end }}
      tolerations: {{ toJson $tolerations }}
      containers:
        - name: vmafd
          image: {{ printf "%s:%s" $v.image.repository (default .Chart.AppVersion $v.image.tag) | quote }}
          imagePullPolicy: {{ $v.image.pullPolicy }}
          args:
            - --listen=0.0.0.0:{{ int $v.ports.grpc }}
            - --health_listen=0.0.0.0:{{ int $v.ports.health }}
            - --metrics_listen=0.0.0.0:{{ int $v.ports.metrics }}
            - --log_format=json
            - --backend={{ $v.backend }}
            {{- if not $gpu }}
            - --threads={{ int $v.cores }}
            {{- end }}
            - --max_sessions={{ int $v.maxSessions }}
            - --max_connections={{ mul 2 $v.maxSessions }}
            - --max_live_load={{ $v.maxLiveLoad }}
            - --network_gbps={{ $v.networkGbps }}
            - --pinned_budget_mib={{ int $v.memory.pinnedBudgetMiB }}
            - --pinned_reserve_mib={{ min 1024 $v.memory.pinnedBudgetMiB }}
            - --device_budget_mib={{ int $v.memory.deviceBudgetMiB }}
            - --device_reserve_mib={{ min 2048 $v.memory.deviceBudgetMiB }}
            - --drain_seconds={{ int $v.drainSeconds }}
            {{- /* An older image knows none of the next three, so they are left out by default. */}}
            {{- if ne (int (dig "keptBudgetMiB" 4096 $v.memory)) 4096 }}
            - --kept_budget_mib={{ int $v.memory.keptBudgetMiB }}
            {{- end }}
            {{- with $v.maxNamedStreams }}
            - --max_named_streams={{ int . }}
            {{- end }}
            {{- if $v.principals }}
            - --principals_file=/etc/vmafd/principals/principals.json
            {{- end }}
            {{- if $tls }}
            - --tls_cert=/etc/vmafd/tls/tls.crt
            - --tls_key=/etc/vmafd/tls/tls.key
            {{- if $v.tls.mutual }}
            - --tls_client_ca=/etc/vmafd/tls/ca.crt
            {{- end }}
            {{- else }}
            - --insecure
            {{- end }}
            {{- if $tokens }}
            - --token_file=/etc/vmafd/tokens/{{ $v.tokens.key }}
            {{- end }}
            {{- if $v.models }}
            - --model_dir=/etc/vmafd/models
            {{- end }}
            {{- if $v.sharedMemory.enabled }}
            - --shared_memory_socket={{ $v.sharedMemory.path }}/$(POD_UID)
            - --shared_memory_mib={{ int $v.memory.pinnedBudgetMiB }}
            {{- end }}
            {{- range $v.extraArgs }}
            - {{ . | quote }}
            {{- end }}
          env:
            - name: POD_UID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.uid
            {{- if not $gpu }}
            # Else a pod that asks for no GPU may see all of its node's.
            - name: NVIDIA_VISIBLE_DEVICES
              value: void
            {{- end }}
          ports:
            {{- range $name, $port := $v.ports }}
            - name: {{ $name }}
              containerPort: {{ int $port }}
            {{- end }}
          startupProbe:
            grpc:
              port: {{ int $v.ports.health }}
              service: liveness
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            grpc:
              port: {{ int $v.ports.health }}
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 2
          # It passes during a drain, and fails once the device has.
          livenessProbe:
            grpc:
              port: {{ int $v.ports.health }}
              service: liveness
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          {{- if gt (int $v.preStopSeconds) 0 }}
          lifecycle:
            preStop:
              sleep:
                seconds: {{ int $v.preStopSeconds }}
          {{- end }}
          resources:
            requests:
              cpu: {{ int $v.cores }}
              memory: {{ include "vmafd.memory" . }}
            limits:
              memory: {{ include "vmafd.memory" . }}
              {{- if $gpu }}
              {{ $v.gpuResource }}: 1
              {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            {{- if $tls }}
            - {name: tls, mountPath: /etc/vmafd/tls, readOnly: true}
            {{- end }}
            {{- if $tokens }}
            - {name: tokens, mountPath: /etc/vmafd/tokens, readOnly: true}
            {{- end }}
            {{- if $v.principals }}
            - {name: principals, mountPath: /etc/vmafd/principals, readOnly: true}
            {{- end }}
            {{- if $v.models }}
            - {name: models, mountPath: /etc/vmafd/models, readOnly: true}
            {{- end }}
            {{- if $v.sharedMemory.enabled }}
            - {name: sockets, mountPath: {{ $v.sharedMemory.path | quote }}}
            {{- end }}
      volumes:
        {{- if $tls }}
        - name: tls
          secret: {secretName: {{ $v.tls.secretName | quote }}, defaultMode: 288}
        {{- end }}
        {{- if $tokens }}
        - name: tokens
          secret: {secretName: {{ $v.tokens.secretName | quote }}, defaultMode: 288}
        {{- end }}
        {{- if $v.principals }}
        - name: principals
          secret: {secretName: {{ include "vmafd.name" . }}-principals, defaultMode: 288}
        {{- end }}
        {{- with $v.models }}
        - {{ merge (dict "name" "models") . | toJson }}
        {{- end }}
        {{- if $v.sharedMemory.enabled }}
        - name: sockets
          persistentVolumeClaim: {claimName: {{ $v.sharedMemory.claimName | quote }}}
        {{- end }}
