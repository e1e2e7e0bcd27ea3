nodedefs: [{nodeGroupID: pool, maxSize: 5}]
groups: {pool: {service: canary, status: 0, minSize: 0, maxSize: 5}}
