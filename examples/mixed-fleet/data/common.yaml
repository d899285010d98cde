lookup_options:
  admins: {merge: unique}
  spool: {merge: deep}

admins: [ops]
purpose: general use

spool:
  directory: /var/spool/reports
  keep_days: 30
  memory_percent: 10

# TYPE::NAME gives a parameter that a call leaves out.
user::shell: /bin/sh
nightly::hour: 3
