account_sources = files(
  '../schedule.c',
  'account.c',
  'accounts.c',
  'auth-state.c',
  'broker-kind.c',
  'broker-subscriptions.c',
  'connection.c',
  'member.c',
  'push-target.c',
  'rate-limits.c',
  'routing.c',
)
