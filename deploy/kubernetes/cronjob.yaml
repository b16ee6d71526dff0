# The launcher, every night. Beam's job server runs beside it for as long as it does.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: pronoun-repair
spec:
  schedule: 0 2 * * *
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        metadata:
          labels: {app: pronoun-repair, role: launcher}
        spec:
          restartPolicy: Never
          initContainers:
            - name: job-server
              image: apache/beam_flink_job_server:2.78.0-flink2.0
              args: ["--flink-master=pronoun-repair-flink:8081"]
              restartPolicy: Always
              startupProbe:
                tcpSocket: {port: 8099}
                failureThreshold: 30
              resources:
                requests: {cpu: 250m, memory: 1Gi}
          containers:
            - name: launcher
              image: pronoun-repair
              command: [pronoun-repair]
              args:
                - run
                - s3://my-bucket/corpus
                - --output=s3://my-bucket/repaired
                - --runner=PortableRunner
                - --job_endpoint=localhost:8099
                - --parallelism=2
                - --environment_type=EXTERNAL
                - --environment_config=localhost:50000
                # These two leave nothing to stage, which would need a shared disk.
                - --sdk_location=container
                - --experiments=disable_logging_submission_environment
              envFrom:
                - secretRef: {name: pronoun-repair-storage, optional: true}
              resources:
                requests: {cpu: "1", memory: 2Gi}
