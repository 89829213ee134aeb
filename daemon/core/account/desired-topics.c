/* Counts the apps that want each topic. */
#include "core/account/desired-topics.h"

typedef struct {
  guint later;
  guint qos_0;
  guint qos_1;
  guint awaited;
} Counts;

struct RelayDesiredTopics {
  GHashTable *counts; /* topic (owned) → Counts (owned) */
  gsize bytes;
  RelayDesiredTopicChanged changed;
  gpointer user_data;
};

RelayDesiredTopics *
relay_desired_topics_new (RelayDesiredTopicChanged changed, gpointer user_data)
{
  RelayDesiredTopics *self = g_new (RelayDesiredTopics, 1);

  *self = (RelayDesiredTopics){g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free), 0,
                               changed, user_data};
  return self;
}

void
relay_desired_topics_free (RelayDesiredTopics *self)
{
  g_hash_table_unref (self->counts);
  g_free (self);
}

static int
get_qos (const Counts *counts)
{
  if (counts == NULL || counts->qos_0 + counts->qos_1 == 0)
    return RELAY_NO_QOS;
  return counts->qos_1 > 0 ? 1 : 0;
}

static int
get_step (RelayDesire flag, RelayDesire from, RelayDesire to)
{
  return ((to & flag) != 0) - ((from & flag) != 0);
}

void
relay_desired_topics_change (RelayDesiredTopics *self, const char *topic, const char *app,
                             RelayDesire from, RelayDesire to)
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
  counts->later += get_step (RELAY_DESIRE_LATER, from, to);
  counts->qos_0 += get_step (RELAY_DESIRE_QOS_0, from, to);
  counts->qos_1 += get_step (RELAY_DESIRE_QOS_1, from, to);
  counts->awaited += get_step (RELAY_DESIRE_AWAITED, from, to);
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

gboolean
relay_desired_topics_contains (RelayDesiredTopics *self, const char *topic)
{
  return g_hash_table_contains (self->counts, topic);
}

gsize
relay_desired_topics_get_bytes (RelayDesiredTopics *self)
{
  return self->bytes;
}

const char **
relay_desired_topics_list (RelayDesiredTopics *self)
{
  return (const char **) g_hash_table_get_keys_as_array (self->counts, NULL);
}
