# Put the Containerfile's image where the cluster can pull it, and name it at both `image` keys.
# kubectl apply -f kubernetes.yaml
# kubectl exec ulam-0 -- ulam invite | kubectl create secret generic ulam --from-file=join=/dev/stdin
# kubectl exec -i ulam-0 -- ulam submit - --wait < job.json
apiVersion: v1
kind: Service
metadata:
  name: ulam
spec:
  clusterIP: None
  selector: {app: ulam-coordinator}
  ports:
    - {name: clients, port: 7741}
    - {name: workers, port: 7742}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ulam
spec:
  serviceName: ulam
  replicas: 1 # a database admits one coordinator
  selector:
    matchLabels: {app: ulam-coordinator}
  template:
    metadata:
      labels: {app: ulam-coordinator}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: coordinator
          image: ulam
          imagePullPolicy: IfNotPresent
          args: [serve, --no-worker, --listen, 0.0.0.0, --host, ulam]
          readinessProbe:
            httpGet: {path: /healthz, port: 7741, scheme: HTTPS}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /state}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce] # a block device: SQLite's log does not work over NFS
        resources:
          requests: {storage: 5Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ulam-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app: ulam-worker}
  template:
    metadata:
      labels: {app: ulam-worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: ulam
          imagePullPolicy: IfNotPresent
          args: [worker, --join, /secret/join]
          resources:
            limits: {cpu: 4, memory: 1Gi} # it starts a thread for each
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: invitation, mountPath: /secret, readOnly: true}
      volumes:
        - name: invitation
          secret: {secretName: ulam}
