os: {family: debian}
