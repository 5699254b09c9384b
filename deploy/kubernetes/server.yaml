# One server at a time can use a data folder, so this is a StatefulSet of one.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nonobatch-server
spec:
  serviceName: nonobatch-server
  selector:
    matchLabels:
      app: nonobatch-server
  template:
    metadata:
      labels:
        app: nonobatch-server
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      shareProcessNamespace: true # gives the pod a first process that reaps orphans
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: server
          image: nonobatch:1.2.0 # built from deploy/Dockerfile; put your registry in front
          args: [serve, --data, /data, --host, 0.0.0.0, --port, "8000", --log-format, json]
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: nonobatch
                  key: password
            - name: NONOBATCH_BROKER
              value: redis://:$(REDIS_PASSWORD)@nonobatch-redis:6379/0
            - name: NONOBATCH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: nonobatch
                  key: token
          ports:
            - name: http
              containerPort: 8000
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 90 # long enough to compile the kernels, should the image's not fit
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests:
              cpu: "1"
              memory: 1Gi
            limits:
              memory: 4Gi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /data
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 20Gi
---
apiVersion: v1
kind: Service
metadata:
  name: nonobatch-server
spec:
  selector:
    app: nonobatch-server
  ports:
    - name: http
      port: 8000
      targetPort: http
