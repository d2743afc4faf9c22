# Workers have no probes: a stuck job loses its lease, and the lag metric shows a stuck queue.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 2
  selector:
    matchLabels: {app: backscroll, role: worker}
  template:
    metadata:
      labels: {app: backscroll, role: worker}
    spec:
      containers:
        - name: backscroll
          args: [worker, pipeline]
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 4Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: slow-worker
spec:
  replicas: 1
  selector:
    matchLabels: {app: backscroll, role: slow-worker}
  template:
    metadata:
      labels: {app: backscroll, role: slow-worker}
    spec:
      containers:
        - name: backscroll
          args: [worker, slow, models]
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 4Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: beat
spec:
  replicas: 1
  selector:
    matchLabels: {app: backscroll, role: beat}
  template:
    metadata:
      labels: {app: backscroll, role: beat}
    spec:
      containers:
        - name: backscroll
          args: [beat]
          resources:
            requests: {cpu: 50m, memory: 192Mi}
            limits: {memory: 512Mi}
