version: 5
hierarchy:
  - name: One host
    path: "hosts/%{trusted.certname}.yaml"
  - name: All hosts
    path: common.yaml
