apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  annotations:
    # Each change makes a new copy, and so restarts the pods that use it.
    kapp.k14s.io/versioned: ""
data:
  GREETING: Hello
---
apiVersion: v1
kind: Secret
metadata:
  name: database
stringData:
  PASSWORD: first-example-password
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - name: web
          image: example.com/guestbook:1.0
          ports:
            - containerPort: 8080
          envFrom:
            - configMapRef: { name: settings }
            - secretRef: { name: database }
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: { app: web }
  ports:
    - port: 80
      targetPort: 8080
