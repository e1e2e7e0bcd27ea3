nodegroups: []
next: "http://magnum.example/v1/next"
