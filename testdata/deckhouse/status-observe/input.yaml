ngs:
  - metadata: {name: edge}
    spec: {nodeType: Static, staticInstances: {count: 1}}
    status:
      nodes: 0
      ready: 1
      upToDate: 0
      conditions:
        - {type: Ready, status: "True"}
        - {type: Updating, status: "False"}
        - {type: WaitingForDisruptiveApproval, status: "False"}
        - {type: Error, status: "False"}
        - {type: BackedUp, status: "True", reason: Nightly}
mds: [{metadata: {name: other}}]
