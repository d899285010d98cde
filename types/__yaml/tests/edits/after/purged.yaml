db:
    pool:  20 # ours
    a.b: "no"
ports:
    - 80
    - 443
