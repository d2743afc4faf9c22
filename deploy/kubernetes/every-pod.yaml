apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: cache, emptyDir: {}}
      # Every pod checks the stores and migrates; a lock lets one do so at a time.
      initContainers:
        - name: prepare
          image: backscroll
          args: [prepare, --wait, "60"]
          envFrom: &settings
            - configMapRef: {name: backscroll}
            - secretRef: {name: backscroll-secrets}
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: &folders
            - {name: tmp, mountPath: /tmp}
            - {name: cache, mountPath: /var/cache/backscroll}
      containers:
        - name: backscroll
          image: backscroll
          envFrom: *settings
          securityContext: *confined
          volumeMounts: *folders
