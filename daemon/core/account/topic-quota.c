/* Counts topics and the bytes of their names. */
#include "config.h"

#include "core/account/topic-quota.h"

#include "core/limits.h"
#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

/* An app holds its old topics beside those of its waiting SetSubscriptions calls. */
#define MAX_SETS_AT_ONCE 4

gboolean
relay_topic_quota_check_count (guint topics, GError **error)
{
  if (topics <= RELAY_MAX_TOPICS)
    return TRUE;
  g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_LIMIT_EXCEEDED,
               _ ("An app can hold at most %d topics. Unsubscribe from some."), RELAY_MAX_TOPICS);
  return FALSE;
}

/* Returns the bytes of those keys of `topics` (nullable) that are new to the set `counted`. */
static gsize
count_once (GHashTable *counted, GHashTable *topics)
{
  GHashTableIter iter;
  gpointer topic;
  gsize bytes = 0;

  if (topics == NULL)
    return 0;
  g_hash_table_iter_init (&iter, topics);
  while (g_hash_table_iter_next (&iter, &topic, NULL))
    bytes += g_hash_table_add (counted, topic) ? strlen (topic) : 0;
  return bytes;
}

/* An app that merely claims to be the user must not use up the quota of those with proof. */
static gboolean
counts_against (const RelayMember *other, const RelayMember *member)
{
  gboolean member_has_proof = member->account == other->account && member->proven;

  return other != member &&
         (other->proven ||
          (!member_has_proof && !relay_credential_is (other->credential, RELAY_AUTH_REFUSED)));
}

static gboolean
check_bytes (const RelayAccountInfo *account, const RelayMember *member, GHashTable *more,
             gboolean exclusive, GError **error)
{
  g_autoptr (GHashTable) counted = g_hash_table_new (g_str_hash, g_str_equal);
  gsize bytes =
      count_once (counted, more) + count_once (counted, exclusive ? NULL : member->topics);

  for (guint i = 0; i < account->members->len; i++) {
    const RelayMember *other = account->members->pdata[i];

    if (counts_against (other, member))
      bytes += count_once (counted, other->topics);
  }
  if (bytes <= RELAY_MAX_TOPIC_BYTES)
    return TRUE;
  g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_LIMIT_EXCEEDED,
               _ ("The topic names of one account can take at most %d KiB. Unsubscribe from some."),
               (int) (RELAY_MAX_TOPIC_BYTES / RELAY_KIB));
  return FALSE;
}

gboolean
relay_topic_quota_check (const RelayAccountInfo *account, const RelayMember *member,
                         GHashTable *more, gboolean exclusive, GError **error)
{
  guint held = g_hash_table_size (member->topics);
  guint added = 0;
  gsize bytes = relay_desired_topics_get_bytes (account->desired);
  GHashTableIter iter;
  gpointer topic;

  if (member->account != account)
    return held == 0 || check_bytes (account, member, more, exclusive, error);

  g_hash_table_iter_init (&iter, more);
  while (g_hash_table_iter_next (&iter, &topic, NULL)) {
    added += g_hash_table_contains (member->topics, topic) ? 0 : 1;
    bytes += relay_desired_topics_contains (account->desired, topic) ? 0 : strlen (topic);
  }
  if (added == 0)
    return TRUE;

  /* `bytes` counts every app's topics, so the exact sum is needed only near the limit. */
  return relay_topic_quota_check_count (
             exclusive ? (held + added) / MAX_SETS_AT_ONCE : held + added, error) &&
         (bytes <= RELAY_MAX_TOPIC_BYTES || check_bytes (account, member, more, exclusive, error));
}
