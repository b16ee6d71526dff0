# A Flink session cluster. Each task manager has a Python worker beside it, and no disk is shared.
apiVersion: v1
kind: ConfigMap
metadata:
  name: pronoun-repair-flink
data:
  FLINK_PROPERTIES: |
    jobmanager.rpc.address: pronoun-repair-flink
    blob.server.port: 6124
    jobmanager.memory.process.size: 2g
    jobmanager.memory.jvm-metaspace.size: 512m
    taskmanager.memory.process.size: 3g
    taskmanager.memory.jvm-metaspace.size: 512m
    taskmanager.memory.task.off-heap.size: 256m
    taskmanager.numberOfTaskSlots: 1
    state.backend.type: rocksdb
    resourcemanager.standalone.start-up-time: 200d
    restart-strategy.type: failure-rate
    restart-strategy.failure-rate.max-failures-per-interval: 10
    restart-strategy.failure-rate.failure-rate-interval: 30min
    restart-strategy.failure-rate.delay: 30s
---
apiVersion: v1
kind: Service
metadata:
  name: pronoun-repair-flink
spec:
  selector: {app: pronoun-repair, role: jobmanager}
  ports:
    - {name: rpc, port: 6123}
    - {name: blob, port: 6124}
    - {name: rest, port: 8081}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pronoun-repair-jobmanager
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: pronoun-repair, role: jobmanager}
  template:
    metadata:
      labels: {app: pronoun-repair, role: jobmanager}
    spec:
      containers:
        - name: jobmanager
          image: flink:2.0.1-java17
          args: [jobmanager]
          envFrom:
            - configMapRef: {name: pronoun-repair-flink}
          readinessProbe:
            tcpSocket: {port: 6123}
          resources:
            requests: {cpu: 500m, memory: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pronoun-repair-taskmanager
spec:
  # The CronJob's --parallelism must match.
  replicas: 2
  selector:
    matchLabels: {app: pronoun-repair, role: taskmanager}
  template:
    metadata:
      labels: {app: pronoun-repair, role: taskmanager}
    spec:
      containers:
        - name: taskmanager
          image: flink:2.0.1-java17
          args: [taskmanager]
          envFrom:
            - configMapRef: {name: pronoun-repair-flink}
          resources:
            requests: {cpu: 500m, memory: 3Gi}
        - name: worker
          image: pronoun-repair
          args: [--worker_pool]
          env:
            - name: OMP_NUM_THREADS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
            # Only workers talk to a judge.
            - name: OPENAI_API_KEY
              valueFrom:
                secretKeyRef: {name: pronoun-repair-judge, key: OPENAI_API_KEY, optional: true}
          envFrom:
            - secretRef: {name: pronoun-repair-storage, optional: true}
          readinessProbe:
            tcpSocket: {port: 50000}
          resources:
            requests: {cpu: "2", memory: 4Gi}
---
# Flink, the job server and the worker pool run whatever they are sent.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: pronoun-repair
spec:
  podSelector:
    matchLabels: {app: pronoun-repair}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: pronoun-repair}
