/* Push targets and subscriber rows. */
#include "push-targets.h"

#define PHONE_PROVIDER "fcm"

static void
target_free (gpointer data)
{
  BrokerTarget *self = data;

  g_hash_table_unref (self->rows);
  g_free (self->session_id);
  g_free (self->identifier);
  g_free (self->provider_id);
  g_free (self->id);
  g_free (self);
}

BrokerTarget *
broker_target_add (BrokerProject *project, const char *id, BrokerUser *user,
                   const char *provider_id, const char *identifier, const char *session_id)
{
  BrokerTarget *self = g_new0 (BrokerTarget, 1);

  self->id = g_strdup (id);
  self->user = user;
  self->provider_id = g_strdup (provider_id);
  self->identifier = g_strdup (identifier);
  self->session_id = g_strdup (session_id);
  self->rows = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_ptr_array_set_free_func (project->targets, target_free);
  g_ptr_array_add (project->targets, self);
  return self;
}

void
broker_target_remove (BrokerProject *project, BrokerTarget *target)
{
  g_ptr_array_remove (project->targets, target);
}

void
broker_target_set_identifier (BrokerTarget *self, const char *identifier)
{
  g_free (self->identifier);
  self->identifier = g_strdup (identifier);
  self->expired = FALSE;
}

void
broker_target_expire (BrokerTarget *self)
{
  self->expired = TRUE;
}

void
broker_targets_remove_session (BrokerProject *project, const char *session_id)
{
  for (guint i = project->targets->len; i-- > 0;) {
    BrokerTarget *target = project->targets->pdata[i];

    if (g_strcmp0 (target->session_id, session_id) == 0)
      broker_target_remove (project, target);
  }
}

BrokerTarget *
broker_target_find (const BrokerProject *project, const char *id)
{
  for (guint i = 0; i < project->targets->len; i++) {
    BrokerTarget *target = project->targets->pdata[i];

    if (g_str_equal (target->id, id))
      return target;
  }
  return NULL;
}

BrokerTarget *
broker_target_find_identifier (const BrokerProject *project, const char *identifier)
{
  for (guint i = 0; i < project->targets->len; i++) {
    BrokerTarget *target = project->targets->pdata[i];

    if (g_str_equal (target->identifier, identifier))
      return target;
  }
  return NULL;
}

void
broker_target_describe (const BrokerTarget *self, JsonObject *object)
{
  json_object_set_string_member (object, "$id", self->id);
  json_object_set_string_member (object, "name", "");
  json_object_set_string_member (object, "userId", self->user->id);
  json_object_set_string_member (object, "providerId", self->provider_id);
  json_object_set_string_member (object, "providerType", "push");
  json_object_set_string_member (object, "identifier", self->identifier);
  json_object_set_boolean_member (object, "expired", self->expired);
}

void
broker_target_join (BrokerTarget *self, BrokerTopic *topic, const char *subscriber_id)
{
  g_hash_table_insert (self->rows, topic, g_strdup (subscriber_id));
}

void
broker_target_leave (BrokerTarget *self, const BrokerTopic *topic)
{
  g_hash_table_remove (self->rows, topic);
}

static gboolean
row_has_id (gpointer topic, gpointer id, gpointer wanted)
{
  return g_str_equal (id, wanted);
}

BrokerTarget *
broker_target_find_row (const BrokerProject *project, const BrokerTopic *topic,
                        const char *subscriber_id)
{
  for (guint i = 0; i < project->targets->len; i++) {
    BrokerTarget *target = project->targets->pdata[i];

    if (topic != NULL
            ? g_strcmp0 (g_hash_table_lookup (target->rows, topic), subscriber_id) == 0
            : g_hash_table_find (target->rows, row_has_id, (gpointer) subscriber_id) != NULL)
      return target;
  }
  return NULL;
}

gboolean
broker_user_is_subscriber (const BrokerProject *project, const BrokerUser *user,
                           const BrokerTopic *topic)
{
  for (guint i = 0; topic->offered && i < project->targets->len; i++) {
    const BrokerTarget *target = project->targets->pdata[i];

    if (target->user == user && g_hash_table_contains (target->rows, topic))
      return TRUE;
  }
  return broker_topic_is_offered_to (topic, user->id);
}

static char *
build_phone_id (const BrokerUser *user)
{
  return g_compute_checksum_for_string (G_CHECKSUM_MD5, user->id, -1);
}

BrokerTarget *
broker_user_find_phone (const BrokerProject *project, const BrokerUser *user)
{
  g_autofree char *id = build_phone_id (user);

  return broker_target_find (project, id);
}

void
broker_user_set_phone (BrokerProject *project, BrokerUser *user, gboolean has_phone)
{
  BrokerTarget *phone = broker_user_find_phone (project, user);
  g_autofree char *id = build_phone_id (user);

  if (phone != NULL && !has_phone)
    broker_target_remove (project, phone);
  else if (phone == NULL && has_phone)
    broker_target_add (project, id, user, PHONE_PROVIDER, id, NULL);
}
