apiVersion: apps/v1
kind: Deployment
metadata:
  name: mcplug
spec:
  replicas: 3
  selector:
    matchLabels: { app: mcplug }
  template:
    metadata:
      labels: { app: mcplug }
    spec:
      # 5 s of preStop, 20 s for calls in flight, and a few to stop the servers.
      terminationGracePeriodSeconds: 35
      automountServiceAccountToken: false
      containers:
        - name: plug
          image: mcplug
          ports:
            - { name: http, containerPort: 8080 }
          env:
            - { name: GOMEMLIMIT, value: 640MiB }
          envFrom:
            - secretRef: { name: mcplug }
          # The port opens once the required servers are up, which may take startTimeout.
          startupProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 1
            failureThreshold: 190
          readinessProbe:
            httpGet: { path: /readyz, port: http }
          livenessProbe:
            httpGet: { path: /healthz, port: http }
          # plug stops listening at TERM, so the balancer must hear of it first.
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/mcplug, readOnly: true }
            - { name: home, mountPath: /home/node }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: mcplug } }
        - { name: home, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: mcplug
spec:
  selector: { app: mcplug }
  ports:
    - { name: http, port: 80, targetPort: http }
