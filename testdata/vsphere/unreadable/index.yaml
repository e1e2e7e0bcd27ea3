groups: {pool: {service: canary, status: 1, maxSize: 5, running-nodes-state: {two: 2}}}
