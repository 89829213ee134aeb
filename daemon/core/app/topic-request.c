/* Checks the topics of a call, and merges its options into stored ones. */
#include "config.h"

#include "core/app/topic-request.h"

#include "core/account/topic-quota.h"
#include "core/checks.h"
#include "core/limits.h"
#include "mqtt/topic.h"
#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

static const RelayTopicOptions default_options = {RELAY_TOPIC_NOTIFY | RELAY_TOPIC_RETRY |
                                                  RELAY_TOPIC_INBOX};

static gboolean
add_topic (RelayTopicRequest *self, const RelayAccountInfo *account, const char *name,
           GError **error)
{
  g_autofree char *topic = g_strdup (name);

  if (account->kind->trims_topics)
    g_strstrip (topic);
  if (!relay_check_wire_text ("topic", topic, error))
    return FALSE;
  if (!mqtt_topic_filter_is_valid (topic)) {
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
                 _ ("“%s” is not a topic. It must not be empty, “+” must fill a whole level, and "
                    "“#” the last one."),
                 topic);
    return FALSE;
  }
  if (!g_hash_table_contains (self->set, topic)) {
    g_hash_table_add (self->set, topic);
    g_ptr_array_add (self->topics, g_steal_pointer (&topic));
  }
  return TRUE;
}

static gboolean
take_options (RelayTopicRequest *self, const RelaySubscribeOptions *options, GError **error)
{
  const RelayTopicChange *change = &options->change;

  if (change->title != NULL &&
      !relay_check_length ("title", change->title, RELAY_MAX_TEXT_LENGTH, error))
    return FALSE;
  self->given = change->given;
  self->flags = change->flags & change->given;
  self->title = g_strdup (change->title);
  self->joining = options->wait && relay_topic_request_passes_join (self);
  if (options->exclusive)
    self->spared = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return TRUE;
}

RelayTopicRequest *
relay_topic_request_new (const RelayAccountInfo *account, const char *const *names,
                         const RelaySubscribeOptions *options, GError **error)
{
  g_autoptr (RelayTopicRequest) self = g_new0 (RelayTopicRequest, 1);
  const char *const own[] = {account->own_topic, NULL};

  self->topics = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  self->set = g_hash_table_new (g_str_hash, g_str_equal);
  if (options != NULL && !take_options (self, options, error))
    return NULL;

  if (names[0] == NULL && self->spared == NULL) {
    if (!account->kind->has_own_topic) {
      g_set_error_literal (
          error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
          _ ("A sign-in with a password has no topic of its own. Name the topics."));
      return NULL;
    }
    names = own;
  }
  for (; *names != NULL; names++) {
    if (!add_topic (self, account, *names, error) ||
        (options != NULL && !relay_topic_quota_check_count (self->topics->len, error)))
      return NULL;
  }
  return g_steal_pointer (&self);
}

void
relay_topic_request_free (RelayTopicRequest *self)
{
  g_hash_table_unref (self->set);
  g_ptr_array_unref (self->topics);
  g_clear_pointer (&self->spared, g_hash_table_unref);
  g_free (self->title);
  g_free (self);
}

RelayTopicOptions
relay_topic_request_merge (const RelayTopicRequest *self, const RelayTopicOptions *stored)
{
  RelayTopicOptions options = stored != NULL ? *stored : default_options;

  options.flags = (options.flags & ~self->given) | self->flags;
  if (options.flags & RELAY_TOPIC_MUTED)
    options.flags &= ~(guint) RELAY_TOPIC_NOTIFY;
  if (self->title != NULL)
    options.title = *self->title != '\0' ? self->title : NULL;
  return options;
}

gboolean
relay_topic_request_passes_join (const RelayTopicRequest *self)
{
  return (self->flags & RELAY_TOPIC_JOIN) != 0;
}

gboolean
relay_topic_request_drops (const RelayTopicRequest *self, const char *topic)
{
  return self->spared != NULL && !g_hash_table_contains (self->set, topic) &&
         !g_hash_table_contains (self->spared, topic);
}

void
relay_topic_request_end_joining (RelayTopicRequest *self)
{
  self->joining = FALSE;
}

void
relay_topic_request_clear_join (RelayTopicRequest *self)
{
  self->flags &= ~(guint) RELAY_TOPIC_JOIN;
  self->joining = FALSE;
}

void
relay_topic_request_rename (RelayTopicRequest *self, const char *from, const char *to)
{
  guint index;

  if (self->spared != NULL && g_hash_table_remove (self->spared, from))
    g_hash_table_add (self->spared, g_strdup (to));
  if (!g_ptr_array_find_with_equal_func (self->topics, from, g_str_equal, &index))
    return;
  g_hash_table_remove (self->set, from);
  g_ptr_array_remove_index (self->topics, index);
  if (!g_hash_table_contains (self->set, to)) {
    g_ptr_array_insert (self->topics, (gint) index, g_strdup (to));
    g_hash_table_add (self->set, self->topics->pdata[index]);
  }
}

void
relay_topic_request_spare (RelayTopicRequest *self, const RelayTopicRequest *later)
{
  for (guint i = 0; self->spared != NULL && i < later->topics->len; i++)
    g_hash_table_add (self->spared, g_strdup (later->topics->pdata[i]));
}
