# A StatefulSet, so that each replica keeps its data directory: results wait there while the store is down.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tofugate
spec:
  replicas: 3
  serviceName: tofugate-replicas
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: tofugate}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tofugate}
    spec:
      serviceAccountName: tofugate
      enableServiceLinks: false
      # The preStop pause, twice the provider's timeout, and time to store the result.
      terminationGracePeriodSeconds: 275
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: tofugate}
      containers:
        - name: tofugate
          image: tofugate
          ports:
            - {name: http, containerPort: 8080}
          envFrom:
            - secretRef: {name: tofugate}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe: # not /readyz: a restart does not mend the store
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle:
            preStop: # keeps serving until the Service has stopped sending requests here
              sleep: {seconds: 5}
          resources: # providers run in this container, so this must hold twice pool.max_processes of each
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/tofugate, readOnly: true}
            - {name: data, mountPath: /var/lib/tofugate}
            - {name: tmp, mountPath: /tmp} # for the providers' sockets and homes
      volumes:
        - {name: config, configMap: {name: tofugate}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
