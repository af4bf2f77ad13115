# Needs a Secret that holds the member's folder, with any certificate or password that its settings name:
#   kubectl --namespace hushfilter create secret generic hushfilter-aggregator \
#     --from-file settings.toml --from-file federation.toml --from-file web.token --from-file secret.key
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: hushfilter-aggregator
  namespace: hushfilter
spec:
  replicas: 1
  serviceName: hushfilter-aggregator
  selector:
    matchLabels: {app.kubernetes.io/name: hushfilter, app.kubernetes.io/component: aggregator}
  template:
    metadata:
      labels: {app.kubernetes.io/name: hushfilter, app.kubernetes.io/component: aggregator}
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
      # A Secret's files belong to root and are readable by the group, and the agent refuses such a key.
      initContainers:
        - name: key
          image: hushfilter:0.1.0
          command: [install, --mode, "600", /member/secret.key, /key/secret.key]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 10m, memory: 16Mi}
            limits: {memory: 64Mi}
          volumeMounts:
            - {name: member, mountPath: /member, readOnly: true}
            - {name: key, mountPath: /key}
      containers:
        - name: aggregator
          image: hushfilter:0.1.0
          args: [aggregator, /member, --port, "8400"]
          env:
            - {name: HUSHFILTER_WEB__HOST, value: 0.0.0.0}
            - {name: HUSHFILTER_WEB__TOKEN_FILE, value: web.token}
            - {name: HUSHFILTER_STATE_DIR, value: /state}
            - {name: HUSHFILTER_KEY_FILE, value: /key/secret.key}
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
          readinessProbe:
            httpGet: {path: /readyz, port: web}
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: member, mountPath: /member, readOnly: true}
            - {name: state, mountPath: /state}
            - {name: tmp, mountPath: /tmp}
            - {name: key, mountPath: /key, readOnly: true}
      volumes:
        - {name: member, secret: {secretName: hushfilter-aggregator, defaultMode: 288}}  # 0440
        - {name: tmp, emptyDir: {}}
        - {name: key, emptyDir: {medium: Memory}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: hushfilter-aggregator
  namespace: hushfilter
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: hushfilter, app.kubernetes.io/component: aggregator}
  ports:
    - {name: web, port: 8400, targetPort: web}
