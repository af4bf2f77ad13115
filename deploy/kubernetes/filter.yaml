# Needs a Secret that holds the member's folder, with any certificate or password that its settings name:
#   kubectl --namespace hushfilter create secret generic hushfilter-filter \
#     --from-file settings.toml --from-file federation.toml --from-file web.token
# A filter needs no secret key.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hushfilter-filter
  namespace: hushfilter
spec:
  # Replicas beyond the partitions of the messages topic serve only HTTP.
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: hushfilter, app.kubernetes.io/component: filter}
  template:
    metadata:
      labels: {app.kubernetes.io/name: hushfilter, app.kubernetes.io/component: filter}
    spec:
      # Links would add variables named HUSHFILTER_*, which the agent takes for misspelt settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: filter
          image: hushfilter:0.1.0
          args: [filter, /member, --port, "8400"]
          env:
            - {name: HUSHFILTER_WEB__HOST, value: 0.0.0.0}
            - {name: HUSHFILTER_WEB__TOKEN_FILE, value: web.token}
            - {name: HUSHFILTER_STATE_DIR, value: /state}
          ports:
            - {name: web, containerPort: 8400}
          # Compiling and reading a large state both keep the one thread busy, so these two are patient.
          startupProbe:
            httpGet: {path: /healthz, port: web}
            periodSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: web}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          # Plain /readyz fails until the first model, which would hold up a rollout and leave callers without the
          # fail-open answer. This passes once the filter has the approved model, or has found that there is none.
          readinessProbe:
            httpGet: {path: "/readyz?model=optional", port: web}
            periodSeconds: 5
            timeoutSeconds: 5
          # Time for the Service to stop sending before the server closes.
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: member, mountPath: /member, readOnly: true}
            - {name: state, mountPath: /state}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: member, secret: {secretName: hushfilter-filter, defaultMode: 288}}  # 0440
        - {name: tmp, emptyDir: {}}
        - {name: state, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: hushfilter-filter
  namespace: hushfilter
spec:
  selector: {app.kubernetes.io/name: hushfilter, app.kubernetes.io/component: filter}
  ports:
    - {name: web, port: 8400, targetPort: web}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hushfilter-filter
  namespace: hushfilter
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: hushfilter, app.kubernetes.io/component: filter}
