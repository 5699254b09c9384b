apiVersion: apps/v1
kind: Deployment
metadata:
  name: nonobatch-worker
spec:
  selector:
    matchLabels:
      app: nonobatch-worker
  template:
    metadata:
      labels:
        app: nonobatch-worker
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: worker
          image: nonobatch:1.2.0 # built from deploy/Dockerfile; put your registry in front
          args: [worker, --concurrency, "4", --log-format, json, --health-file, /tmp/health]
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: nonobatch
                  key: password
            - name: NONOBATCH_BROKER
              value: redis://:$(REDIS_PASSWORD)@nonobatch-redis:6379/0
          startupProbe: # the kernels are compiled first, if the image's do not suit this processor
            exec:
              command: [test, -e, /tmp/health]
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            exec:
              command: [grep, -q, ready, /tmp/health]
          livenessProbe: # it passes while Redis is away, as a restart would only lose work
            exec:
              command: [sh, -c, "find /tmp/health -mmin -1 | grep -q ."]
            periodSeconds: 20
          resources:
            requests:
              cpu: "4"
              memory: 2Gi
            limits:
              memory: 8Gi # each of the four processes may use a fifth of this
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
