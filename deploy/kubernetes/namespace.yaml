apiVersion: v1
kind: Namespace
metadata:
  name: hushfilter
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# Lists every agent for Prometheus, ready or not.
apiVersion: v1
kind: Service
metadata:
  name: hushfilter-metrics
  namespace: hushfilter
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: hushfilter}
  ports:
    - {name: web, port: 8400, targetPort: web}
