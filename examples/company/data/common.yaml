# An account with sudo on every host. Give each its public keys, as in
#   oncall: {key: ["ssh-ed25519 AAAA... oncall@laptop"]}
admins:
  deploy:
  oncall:

db:
  host: db1

shop_web::greeting: Welcome to the shop
