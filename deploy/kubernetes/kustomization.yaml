# For managed PostgreSQL (with pgvector), Redis and S3. Set the image and the host below, make the
# Secret as docs/operations.md shows, then: kubectl apply --kustomize deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: backscroll
resources: [web.yaml, workers.yaml]
images:
  - {name: backscroll, newName: registry.example.com/backscroll, newTag: 0.1.0}
configMapGenerator:
  - name: backscroll
    literals:
      - BACKSCROLL_PUBLIC_URL=https://backscroll.example.com
      - S3_BUCKET=backscroll
      - S3_REGION=us-east-1
      - FORWARDED_ALLOW_IPS=*
      - WEB_CONCURRENCY=2
patches:
  - path: every-pod.yaml
    target: {kind: Deployment}
replacements:
  - source: {kind: ConfigMap, fieldPath: data.BACKSCROLL_PUBLIC_URL, options: {delimiter: //, index: 1}}
    targets:
      - select: {kind: Ingress}
        fieldPaths: [spec.rules.0.host, spec.tls.0.hosts.0]
