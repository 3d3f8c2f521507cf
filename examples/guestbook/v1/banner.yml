apiVersion: v1
kind: ConfigMap
metadata:
  name: launch-banner
data:
  TEXT: We are open
