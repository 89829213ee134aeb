/* Ranks the credentials of an account's apps. */
#include "core/account/credential-choice.h"

RelayRank
relay_rank_member (const RelayMember *member)
{
  const RelaySchedule *schedule = member->account->schedule;
  const RelayCredential *credential = member->credential;

  if (credential == NULL || !relay_member_is_active (member))
    return RELAY_RANK_UNUSABLE;
  if (credential->state == RELAY_AUTH_REFUSED)
    return credential->ask_again_at <= schedule->now ? RELAY_RANK_REFUSED : RELAY_RANK_UNUSABLE;
  if (credential->state == RELAY_AUTH_UNKNOWN)
    return member->proven ? RELAY_RANK_PROVEN_APP : RELAY_RANK_UNPROVEN_APP;
  return credential->expires <= schedule->date ? RELAY_RANK_EXPIRED : RELAY_RANK_ACCEPTED;
}

RelayCredential *
relay_choose_credential (const RelayAccountInfo *account, RelayRank at_least,
                         const RelayCredential *present)
{
  RelayCredential *best = NULL;
  RelayRank best_rank = at_least;

  for (guint i = 0; i < account->members->len; i++) {
    const RelayMember *member = account->members->pdata[i];
    RelayRank rank = relay_rank_member (member);

    if (rank > best_rank ||
        (rank == best_rank && (best == NULL || member->credential == present))) {
      best = member->credential;
      best_rank = rank;
    }
  }
  return best;
}

RelayInterest
relay_find_interest (const RelayAccountInfo *account, const RelayCredential *credential)
{
  RelayInterest interest = {0};

  for (guint i = 0; i < account->members->len; i++) {
    const RelayMember *member = account->members->pdata[i];
    gboolean holds = member->credential == credential;

    if (!relay_member_is_active (member))
      continue;
    interest.anyone_active = TRUE;
    interest.anyone_waits |= member->awaiting;
    interest.held |= holds;
    interest.awaited |= holds && member->awaiting;
    interest.others_depend |= !holds && member->proven;
  }
  return interest;
}

void
relay_age_credentials (const RelayAccountInfo *account)
{
  RelaySchedule *schedule = account->schedule;

  for (guint i = 0; i < account->members->len; i++) {
    RelayCredential *credential = ((const RelayMember *) account->members->pdata[i])->credential;

    if (credential == NULL || credential->state == RELAY_AUTH_UNKNOWN)
      continue;
    relay_schedule_wake_at (schedule, credential->ask_again_at);
    if (credential->state == RELAY_AUTH_REFUSED)
      continue;
    relay_schedule_wake_on_date (schedule, credential->expires);
    if (credential->expires <= schedule->date && credential->ask_again_at <= schedule->now)
      relay_credential_invalidate (credential);
  }
}
