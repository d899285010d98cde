version: 5
hierarchy:
  - {name: host, path: "hosts/%{trusted.certname}.yaml"}
  - {name: common, path: common.yaml}
