secret: canary
minNode: 0
maxNode: 5
default-machine: small
machines: {small: {vcpus: 2, memsize: 2048, disksize: 10240}}
vmware:
  default:
    password: canary
    template-name: ubuntu
    network:
      interfaces:
        - {network: lan, dhcp: false, use-dhcp-routes: true, address: "192.0.2.255", netmask: "255.255.255.0", gateway: "192.0.2.1", routes: [{to: "10.0.0.0/8", via: "192.0.2.2", metric: 5}]}
