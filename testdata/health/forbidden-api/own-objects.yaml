capi_mds: []
