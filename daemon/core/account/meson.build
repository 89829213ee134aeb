account_sources = files(
  '../schedule.c',
  'account.c',
  'auth-state.c',
  'broker-subscriptions.c',
  'connection.c',
  'member.c',
  'push-target.c',
  'rate-limits.c',
  'routing.c',
)
