/* The routing of a push. */
#include "push-worker.h"

#include "delivery.h"
#include "push-targets.h"

typedef struct {
  Broker *broker;
  BrokerProject *project;
  GBytes *payload;
  GHashTable *reached; /* (owned) the BrokerTopics that have it, and the phones' BrokerTargets */
} Push;

/* A NULL id asks for any. NULL unless it is enabled. */
static const BrokerProvider *
find_provider (const BrokerProject *project, const char *id)
{
  GHashTableIter iter;
  gpointer key;
  gpointer value;

  g_hash_table_iter_init (&iter, project->providers);
  while (g_hash_table_iter_next (&iter, &key, &value)) {
    const BrokerProvider *provider = value;

    if (provider->enabled && (id == NULL || g_str_equal (id, key)))
      return provider;
  }
  return NULL;
}

static gboolean
is_phone (const BrokerProject *project, const BrokerTarget *target)
{
  return target->provider_id == NULL ||
         !g_hash_table_contains (project->providers, target->provider_id);
}

static void
publish_once (Push *push, BrokerTopic *topic, const BrokerProvider *provider)
{
  if (provider == NULL || !g_hash_table_add (push->reached, topic))
    return;
  g_info ("Sending a push on %s", topic->name);
  broker_publish_via (push->broker, topic, push->payload, provider);
}

static BrokerTopic *
ensure_own_topic (const Push *push, const char *user_id)
{
  g_autofree char *name = g_strconcat ("users/", user_id, NULL);

  return broker_project_ensure_topic (push->project, name);
}

static void
send_to_target (Push *push, BrokerTarget *target, BrokerTopic *topic)
{
  if (target->expired)
    return;
  if (is_phone (push->project, target))
    g_hash_table_add (push->reached, target);
  else
    publish_once (push, topic, find_provider (push->project, target->provider_id));
}

static void
send_to_user (Push *push, const char *id)
{
  BrokerTopic *topic = ensure_own_topic (push, id);
  gboolean has_target = FALSE;

  for (guint i = 0; i < push->project->targets->len; i++) {
    BrokerTarget *target = push->project->targets->pdata[i];

    if (g_str_equal (target->user->id, id) && !target->expired) {
      has_target = TRUE;
      send_to_target (push, target, topic);
    }
  }
  if (!has_target)
    publish_once (push, topic, find_provider (push->project, NULL));
  else if (!g_hash_table_contains (push->reached, topic))
    g_message ("A push for %s does not go over MQTT: the user has a push target, but none on an "
               "enabled Appwrite provider. Sign in with one, as in \"push-relay login --provider "
               "%s\".",
               id, BROKER_DEFAULT_PROVIDER);
}

static void
send_to_topic (Push *push, const char *id)
{
  BrokerTopic *topic = g_hash_table_lookup (push->project->topics, id);

  if (topic == NULL || !topic->offered) {
    g_message ("A push names the topic %s, which does not exist. Add it with --topic.", id);
    return;
  }
  for (guint i = 0; i < push->project->targets->len; i++) {
    BrokerTarget *target = push->project->targets->pdata[i];

    if (g_hash_table_contains (target->rows, topic))
      send_to_target (push, target, topic);
  }
  /* Those enrolled when the topic was added count as having a target on the Appwrite provider. */
  if (topic->subscribers == NULL || g_hash_table_size (topic->subscribers) > 0)
    publish_once (push, topic, find_provider (push->project, NULL));
}

guint
broker_send_push (Broker *broker, BrokerProject *project, const BrokerAudience *audience,
                  GBytes *payload, const char **failure)
{
  g_autoptr (GHashTable) reached = g_hash_table_new (NULL, NULL);
  Push push = {broker, project, payload, reached};

  for (gsize i = 0; audience->users != NULL && audience->users[i] != NULL; i++)
    send_to_user (&push, audience->users[i]);
  for (gsize i = 0; audience->targets != NULL && audience->targets[i] != NULL; i++) {
    BrokerTarget *target = broker_target_find (project, audience->targets[i]);

    if (target != NULL)
      send_to_target (&push, target, ensure_own_topic (&push, target->user->id));
  }
  for (gsize i = 0; audience->topics != NULL && audience->topics[i] != NULL; i++)
    send_to_topic (&push, audience->topics[i]);

  *failure = find_provider (project, NULL) == NULL ? "No enabled provider found."
                                                   : "No valid recipients found.";
  return g_hash_table_size (reached);
}
