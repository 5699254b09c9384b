# Needs KEDA. Without it, leave this file out and use `kubectl scale`.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: nonobatch-worker
spec:
  scaleTargetRef:
    name: nonobatch-worker
  minReplicaCount: 0
  maxReplicaCount: 20
  pollingInterval: 10
  cooldownPeriod: 120
  triggers:
    - type: redis
      metadata:
        address: nonobatch-redis.default.svc:6379 # `default` is the namespace
        passwordFromEnv: REDIS_PASSWORD
        listName: nonobatch:backlog
        # Open units for each pod. A hard puzzle splits only until every process is busy,
        # so this must be below a pod's concurrency for one such puzzle to draw more pods.
        listLength: "3"
