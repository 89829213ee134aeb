/* Adds up the topics that an account's apps want, and keeps them within the limits. */
#include "config.h"

#include "core/account/member.h"

#include "core/limits.h"
#include "mqtt/topic.h"
#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

/* An app holds its old topics beside those of its waiting SetSubscriptions calls. */
#define MAX_SETS_AT_ONCE 4

/* How one app wants a topic: by one of the first three, or 0 for not at all. */
typedef enum {
  DESIRE_LATER = 1 << 0, /* it counts against the limits, but the broker is not asked yet */
  DESIRE_QOS_0 = 1 << 1,
  DESIRE_QOS_1 = 1 << 2,
  DESIRE_AWAITED = 1 << 3, /* a call waits for it */
} Desire;

typedef struct {
  guint later;
  guint qos_0;
  guint qos_1;
  guint awaited;
} Counts;

static int
get_qos (const Counts *counts)
{
  if (counts == NULL || counts->qos_0 + counts->qos_1 == 0)
    return RELAY_NO_QOS;
  return counts->qos_1 > 0 ? 1 : 0;
}

static int
get_step (Desire flag, Desire from, Desire to)
{
  return ((to & flag) != 0) - ((from & flag) != 0);
}

static void
change_desire (RelayDesiredTopics *self, const char *topic, const char *app, Desire from, Desire to)
{
  Counts *counts = g_hash_table_lookup (self->counts, topic);
  int old_qos = get_qos (counts);
  gboolean was_awaited = counts != NULL && counts->awaited > 0;
  gboolean changed;

  if (counts == NULL) {
    counts = g_new0 (Counts, 1);
    g_hash_table_insert (self->counts, g_strdup (topic), counts);
    self->bytes += strlen (topic);
  }
  counts->later += get_step (DESIRE_LATER, from, to);
  counts->qos_0 += get_step (DESIRE_QOS_0, from, to);
  counts->qos_1 += get_step (DESIRE_QOS_1, from, to);
  counts->awaited += get_step (DESIRE_AWAITED, from, to);
  changed = get_qos (counts) != old_qos ||
            (old_qos != RELAY_NO_QOS && was_awaited != (counts->awaited > 0));

  if (counts->later + counts->qos_0 + counts->qos_1 == 0) {
    self->bytes -= strlen (topic);
    g_hash_table_remove (self->counts, topic);
  }
  if (changed)
    self->changed (topic, app, self->user_data);
}

int
relay_desired_topics_get_qos (RelayDesiredTopics *self, const char *topic)
{
  return get_qos (g_hash_table_lookup (self->counts, topic));
}

gboolean
relay_desired_topics_is_awaited (RelayDesiredTopics *self, const char *topic)
{
  const Counts *counts = g_hash_table_lookup (self->counts, topic);

  return counts != NULL && counts->awaited > 0;
}

static void
free_topic (gpointer data)
{
  RelayMemberTopic *wanted = data;

  g_free (wanted->options.title);
  g_free (wanted);
}

RelayMember *
relay_member_new (const RelayAccountInfo *account, const char *app, const RelayMemberEvents *events,
                  gpointer user_data)
{
  RelayMember *self = g_new (RelayMember, 1);

  *self = (RelayMember){
      .account = account,
      .app = g_strdup (app),
      .events = events,
      .user_data = user_data,
      .topics = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_topic),
      .patterns = g_hash_table_new (g_str_hash, g_str_equal),
  };
  return self;
}

/* An app without proof may learn nothing through the connection, so nothing is asked for it. */
static Desire
get_desire (const RelayMemberTopic *wanted, gboolean proven)
{
  if (wanted == NULL)
    return 0;
  if (wanted->later || !proven)
    return DESIRE_LATER;
  return (relay_topic_options_get_qos (&wanted->options) > 0 ? DESIRE_QOS_1 : DESIRE_QOS_0) |
         (wanted->awaited ? DESIRE_AWAITED : 0);
}

void
relay_member_free (RelayMember *self)
{
  GHashTableIter iter;
  gpointer topic, wanted;

  g_hash_table_iter_init (&iter, self->topics);
  while (g_hash_table_iter_next (&iter, &topic, &wanted))
    change_desire (self->account->desired, topic, self->app, get_desire (wanted, self->proven), 0);

  g_hash_table_unref (self->patterns);
  g_hash_table_unref (self->topics);
  g_clear_pointer (&self->credential, relay_credential_unref);
  g_free (self->app);
  g_free (self);
}

void
relay_member_set_credential (RelayMember *self, RelayCredential *credential)
{
  g_autoptr (RelayCredential) old = self->credential;

  self->credential = relay_credential_ref (credential);
  relay_schedule_queue (self->account->schedule);
}

static void
set_proof (RelayMember *self, gboolean proven)
{
  GHashTableIter iter;
  gpointer topic, wanted;

  if (self->proven == proven)
    return;
  self->proven = proven;
  self->compared = FALSE;
  g_hash_table_iter_init (&iter, self->topics);
  while (g_hash_table_iter_next (&iter, &topic, &wanted))
    change_desire (self->account->desired, topic, self->app, get_desire (wanted, !proven),
                   get_desire (wanted, proven));
  relay_schedule_queue (self->account->schedule);
}

void
relay_member_set_proven (RelayMember *self)
{
  set_proof (self, TRUE);
}

void
relay_member_drop_proof (RelayMember *self)
{
  set_proof (self, FALSE);
}

void
relay_member_note_missed (RelayMember *self)
{
  self->missed = TRUE;
  relay_schedule_queue (self->account->schedule);
}

void
relay_member_mark_resumed (RelayMember *self,
                           gboolean (*test) (const char *topic, gpointer user_data),
                           gpointer user_data)
{
  GHashTableIter iter;
  RelayMemberTopic *wanted;
  gpointer topic;

  g_hash_table_iter_init (&iter, self->topics);
  while (g_hash_table_iter_next (&iter, &topic, (gpointer *) &wanted))
    wanted->resumed = test != NULL && (wanted->resumed || test (topic, user_data));
}

void
relay_member_set_awaiting (RelayMember *self, gboolean awaiting)
{
  self->awaiting = awaiting;
  relay_schedule_queue (self->account->schedule);
}

static RelayMemberTopic *
add_topic (RelayMember *self, const char *topic)
{
  RelayMemberTopic *entry = g_new0 (RelayMemberTopic, 1);
  char *key = g_strdup (topic);

  g_hash_table_insert (self->topics, key, entry);
  if (mqtt_topic_filter_is_pattern (key))
    g_hash_table_add (self->patterns, key);
  return entry;
}

void
relay_member_set_topic (RelayMember *self, const char *topic, const RelayMemberTopic *wanted)
{
  RelayMemberTopic *entry = g_hash_table_lookup (self->topics, topic);

  change_desire (self->account->desired, topic, self->app, get_desire (entry, self->proven),
                 get_desire (wanted, self->proven));
  if (wanted == NULL) {
    g_hash_table_remove (self->patterns, topic);
    g_hash_table_remove (self->topics, topic);
  } else {
    /* A topic that comes without a call has been loaded from the store. */
    gboolean resumed = entry != NULL ? entry->resumed : !wanted->awaited;

    if (entry == NULL)
      entry = add_topic (self, topic);
    g_free (entry->options.title);
    *entry = *wanted;
    entry->resumed = resumed;
    entry->options.title = g_strdup (wanted->options.title);
  }
  relay_schedule_queue (self->account->schedule);
}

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
  gsize bytes = account->desired->bytes;
  GHashTableIter iter;
  gpointer topic;

  if (member->account != account)
    return held == 0 || check_bytes (account, member, more, exclusive, error);

  g_hash_table_iter_init (&iter, more);
  while (g_hash_table_iter_next (&iter, &topic, NULL)) {
    added += g_hash_table_contains (member->topics, topic) ? 0 : 1;
    bytes += g_hash_table_contains (account->desired->counts, topic) ? 0 : strlen (topic);
  }
  if (added == 0)
    return TRUE;

  /* `bytes` counts every app's topics, so the exact sum is needed only near the limit. */
  return relay_topic_quota_check_count (
             exclusive ? (held + added) / MAX_SETS_AT_ONCE : held + added, error) &&
         (bytes <= RELAY_MAX_TOPIC_BYTES || check_bytes (account, member, more, exclusive, error));
}
