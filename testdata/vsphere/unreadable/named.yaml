groups: {pool: {service: canary, status: 1, maxSize: 5, machine: large}}
