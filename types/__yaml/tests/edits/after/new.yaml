db:
  pool: 20
  a.b: "no"
ports:
  - 80
  - 443
