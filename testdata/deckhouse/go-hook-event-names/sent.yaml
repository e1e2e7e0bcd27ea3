apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: ng-worker-3677df43a70b7c87, namespace: default}
