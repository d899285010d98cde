purpose: the monthly reports
admins: [reports]
nightly::hour: 5
