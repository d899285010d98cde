db:
    pool:  5 # ours
old: 1
m: 1.50
