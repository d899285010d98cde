- hosts: all
  gather_facts: false
  tasks:
    - file: {path: {{.Top}}, state: directory, mode: "0755"}
{{- range $unit := upTo .Units}}
{{- $dir := printf "%s/u%d" $.Top $unit}}
    - file: {path: {{$dir}}, state: directory, mode: "0755", owner: {{$.Owner}} }
    - file: {path: {{$dir}}/private, state: directory, mode: "0700"}
{{- range upTo 8}}
    - copy: {dest: {{$dir}}/f{{.}}.conf, mode: "0640", owner: {{$.Owner}}, group: {{$.Group}}, content: "unit = {{$unit}}\nfile = {{.}}\n"}
{{- end}}
{{- range upTo 2}}
    - file: {path: {{$dir}}/l{{.}}, state: link, src: f{{.}}.conf}
{{- end}}
{{- range upTo 3}}
    - lineinfile: {path: {{$.Top}}/allow, line: "allow 10.{{.}}.0.{{$unit}}", create: true}
    - lineinfile: {path: {{$.Top}}/settings, regexp: "^key_{{$unit}}_{{.}}=", line: "key_{{$unit}}_{{.}}={{.}}", create: true}
{{- end}}
    - copy: {dest: {{$.Top}}/site{{$unit}}.vhost, mode: "0644", content: "listen 80{{$unit}}\n"}
    - command: {cmd: touch {{$.Top}}/site{{$unit}}.enabled, creates: {{$.Top}}/site{{$unit}}.enabled}
    - lineinfile: {path: {{$.Root}}/etc/hosts, line: "192.0.2.{{octet $unit}} peer{{$unit}}"}
{{- end}}
