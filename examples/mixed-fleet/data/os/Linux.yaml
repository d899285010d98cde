# A system without a release file, such as bare BusyBox, is of the family Linux.
# Such devices have little room.
spool:
  keep_days: 2
  memory_percent: 1
