apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: backscroll, role: web}
  template:
    metadata:
      labels: {app: backscroll, role: web}
    spec:
      containers:
        - name: backscroll
          args: [web, --bind, "0.0.0.0:8000"]
          ports:
            - {name: http, containerPort: 8000}
          resources:
            requests: {cpu: "1", memory: 768Mi}
            limits: {memory: 3Gi}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          # Stores are shared, so in an outage a pod stays in service to answer 503 with Retry-After.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 6
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: web
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: backscroll, role: web}
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app: backscroll, role: web}
  ports:
    - {name: http, port: 80, targetPort: http}
---
# The ingress controller must allow request bodies of 129 MiB, and keep their Content-Length.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
spec:
  tls:
    - {hosts: [from-the-public-url], secretName: backscroll-tls}
  rules:
    - host: from-the-public-url
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: web, port: {name: http}}
