# A tenant's pod that calls the gateway as its service account. It holds no secret, and needs no
# rights in the cluster.
apiVersion: v1
kind: Namespace
metadata:
  name: acme
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: deployer
  namespace: acme
---
apiVersion: v1
kind: Pod
metadata:
  name: caller
  namespace: acme
spec:
  serviceAccountName: deployer
  automountServiceAccountToken: false # that token is for the API server, and the gateway refuses it
  restartPolicy: OnFailure
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: curl
      image: docker.io/curlimages/curl:8.11.1
      env:
        - {name: GATEWAY, value: "http://tofugate.tofugate.svc"}
        - {name: TOKEN_FILE, value: /var/run/secrets/tofugate/token}
      command:
        - sh
        - -c
        # The kubelet replaces the token before it expires, so read the file for each call.
        - >-
          curl -sS --fail-with-body -H "Authorization: Bearer $(cat "$TOKEN_FILE")"
          -X PUT "$GATEWAY/v1/namespaces/acme/resources/role/app" -d '{"spec": {}}'
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: token, mountPath: /var/run/secrets/tofugate, readOnly: true}
  volumes:
    - name: token
      projected:
        sources:
          - serviceAccountToken: {audience: tofugate, expirationSeconds: 600, path: token}
