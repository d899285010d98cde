db:
    pool:  20 # ours
    a.b: "no"
m: 1.50
ports:
    - 80
    - 443
