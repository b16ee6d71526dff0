apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [flink.yaml, cronjob.yaml]
images:
  - name: pronoun-repair
    newName: my-registry/pronoun-repair
    newTag: cpu
