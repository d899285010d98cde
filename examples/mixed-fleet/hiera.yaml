# The first level that has a key wins, unless lookup_options asks for a merge.
version: 5
defaults: {datadir: data, data_hash: yaml_data}
hierarchy:
  - {name: host, path: "hosts/%{trusted.certname}.yaml"}
  - {name: family, path: "os/%{facts.os.family}.yaml"}
  - {name: common, path: common.yaml}
