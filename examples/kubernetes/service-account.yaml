# With this account's token the gateway logs in to Vault, and fetches the keys that sign its callers'
# tokens. It needs no role: system:service-account-issuer-discovery lets every account do that.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tofugate
