/* The local broker's shared state. */
#include "broker.h"

#include "appwrite/broker-limits.h"

const char *const broker_answer_names[BROKER_PACKET_TYPES] = {
    [MQTT_PACKET_CONNECT] = "connack",  [MQTT_PACKET_PUBLISH] = "puback",
    [MQTT_PACKET_SUBSCRIBE] = "suback", [MQTT_PACKET_UNSUBSCRIBE] = "unsuback",
    [MQTT_PACKET_PINGREQ] = "pingresp", [MQTT_PACKET_AUTH] = "auth",
};

Broker *
broker_new (BrokerFolder *folder, const char *project_id)
{
  Broker *self = g_new0 (Broker, 1);

  self->folder = folder;
  self->settings = (BrokerSettings){
      .replay_depth = APPWRITE_REPLAY_DEPTH,
      .max_filters = APPWRITE_MAX_FILTERS,
      .receive_maximum = 256,
      .denial_code = MQTT_REASON_UNSPECIFIED_ERROR,
      .one_target_per_session = TRUE,
  };
  self->projects =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) broker_project_free);
  self->project = broker_ensure_project (self, project_id);
  self->devices = broker_project_new ("");
  self->api_keys =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_strfreev);
  self->rejections = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->connections = g_ptr_array_new ();
  return self;
}

void
broker_free (Broker *self)
{
  g_ptr_array_unref (self->connections);
  for (gsize type = 0; type < BROKER_PACKET_TYPES; type++)
    g_queue_clear_full (&self->holds[type].waiting, g_rc_box_release);
  broker_journal_clear (&self->journal);
  g_hash_table_unref (self->api_keys);
  g_hash_table_unref (self->rejections);
  broker_project_free (self->devices);
  g_hash_table_unref (self->projects);
  broker_folder_free (self->folder);
  g_free (self);
}

gint64
broker_now (const Broker *self)
{
  return g_get_real_time () / G_USEC_PER_SEC + self->clock_offset;
}

BrokerProject *
broker_ensure_project (Broker *self, const char *id)
{
  BrokerProject *project = id != NULL ? g_hash_table_lookup (self->projects, id) : self->project;

  if (project == NULL) {
    project = broker_project_new (id);
    g_hash_table_insert (self->projects, project->id, project);
  }
  return project;
}
