/* The core's answers as D-Bus values. */
#include "bus/values.h"

#include "bus/options.h"

const char *
relay_state_to_string (RelayState state)
{
  static const char *const names[] = {
      [RELAY_STATE_SIGNED_OUT] = "signed-out", [RELAY_STATE_IDLE] = "idle",
      [RELAY_STATE_CONNECTING] = "connecting", [RELAY_STATE_CONNECTED] = "connected",
      [RELAY_STATE_OFFLINE] = "offline",       [RELAY_STATE_NEEDS_CREDENTIAL] = "needs-credential",
  };

  return names[state];
}

static void
add (GVariantBuilder *dictionary, const char *key, GVariant *value)
{
  g_variant_builder_add (dictionary, "{sv}", key, value);
}

/* For text that may hold a file name, or come from a file. */
static GVariant *
new_text (const char *text)
{
  return g_variant_new_take_string (g_utf8_make_valid (text, -1));
}

static GVariant *
subscription_to_variant (const RelaySubscriptionStatus *subscription)
{
  static const char *const states[] = {
      [RELAY_GRANT_PENDING] = "pending",
      [RELAY_GRANT_ACTIVE] = "active",
      [RELAY_GRANT_DENIED] = "denied",
  };
  GVariantBuilder dictionary;

  g_variant_builder_init (&dictionary, G_VARIANT_TYPE_VARDICT);
  add (&dictionary, "state", g_variant_new_string (states[subscription->grant]));
  if (subscription->grant == RELAY_GRANT_ACTIVE)
    add (&dictionary, "qos", g_variant_new_uint32 (subscription->qos));
  relay_add_topic_options (&dictionary, subscription->options);
  return g_variant_builder_end (&dictionary);
}

static GVariant *
subscriptions_to_variant (GArray *subscriptions)
{
  GVariantBuilder dictionary;

  g_variant_builder_init (&dictionary, G_VARIANT_TYPE ("a{sa{sv}}"));
  for (guint i = 0; i < subscriptions->len; i++) {
    const RelaySubscriptionStatus *item =
        &g_array_index (subscriptions, RelaySubscriptionStatus, i);

    g_variant_builder_add (&dictionary, "{s@a{sv}}", item->topic, subscription_to_variant (item));
  }
  return g_variant_builder_end (&dictionary);
}

GVariant *
relay_status_to_variant (const RelayStatus *status)
{
  GVariantBuilder dictionary;

  g_variant_builder_init (&dictionary, G_VARIANT_TYPE_VARDICT);
  add (&dictionary, "state", g_variant_new_string (relay_state_to_string (status->state)));
  if (status->state == RELAY_STATE_SIGNED_OUT)
    return g_variant_builder_end (&dictionary);

  add (&dictionary, "reason", new_text (status->reason));
  add (&dictionary, "url", g_variant_new_string (status->url));
  add (&dictionary, "project", g_variant_new_string (status->project));
  add (&dictionary, "user-id", g_variant_new_string (status->user_id));
  add (&dictionary, "client-id", g_variant_new_string (status->client_id));
  add (&dictionary, "credential-store", g_variant_new_string (status->credential_store));
  add (&dictionary, "expires", g_variant_new_int64 (status->expires));
  add (&dictionary, "endpoint", g_variant_new_string (status->endpoint));
  add (&dictionary, "provider", g_variant_new_string (status->provider));
  add (&dictionary, "keyring-locked", g_variant_new_boolean (status->keyring_locked));
  add (&dictionary, "target", g_variant_new_string (status->target));
  add (&dictionary, "pending", g_variant_new_uint64 (status->counters.pending));
  add (&dictionary, "dropped", g_variant_new_uint64 (status->counters.dropped));
  add (&dictionary, "missed", g_variant_new_int64 (status->counters.missed));
  add (&dictionary, "last-received", g_variant_new_int64 (status->counters.last_received));
  add (&dictionary, "muted", g_variant_new_boolean (status->desktop.muted));
  add (&dictionary, "muted-until", g_variant_new_int64 (status->desktop.muted_until));
  add (&dictionary, "badge", g_variant_new_uint32 (status->desktop.badge));
  add (&dictionary, "uninstalled", g_variant_new_boolean (status->desktop.uninstalled));
  add (&dictionary, "target-error", new_text (status->target_error));
  add (&dictionary, "name", new_text (status->desktop.name));
  add (&dictionary, "subscriptions", subscriptions_to_variant (status->subscriptions));
  return g_variant_builder_end (&dictionary);
}

static GVariant *
extra_to_variant (const RelayEntry *entry, gboolean is_text)
{
  const RelayMessage *message = &entry->message;
  GVariantBuilder extra;

  g_variant_builder_init (&extra, G_VARIANT_TYPE_VARDICT);
  if (!is_text)
    add (&extra, "payload",
         g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, message->payload, message->payload_length,
                                    1));
  if (entry->interaction.action != NULL)
    add (&extra, "action", new_text (entry->interaction.action));
  if (entry->interaction.reply != NULL)
    add (&extra, "reply", new_text (entry->interaction.reply));
  if (entry->interaction.opened)
    add (&extra, "opened", g_variant_new_boolean (TRUE));
  if (message->content_type != NULL)
    add (&extra, "content-type", g_variant_new_string (message->content_type));
  if (message->user_properties != NULL)
    add (&extra, "user-properties", message->user_properties);
  return g_variant_builder_end (&extra);
}

/* The fields of the entry before; that entry's tuple owns them. Neighbours mostly differ in id and
 * text alone, and making and freeing GVariants is most of what a reply costs. */
typedef struct {
  GVariant *topic;
  GVariant *qos;
  GVariant *received;
  GVariant *empty_extra;
} Shared;

static GVariant *
entry_to_variant (const RelayEntry *entry, Shared *shared)
{
  const RelayMessage *message = &entry->message;
  const char *bytes = message->payload_length > 0 ? (const char *) message->payload : "";
  gboolean is_text = g_utf8_validate_len (bytes, message->payload_length, NULL);
  gboolean has_extra = !is_text || entry->interaction.opened || entry->interaction.action != NULL ||
                       message->content_type != NULL || message->user_properties != NULL;

  if (shared->topic == NULL ||
      !g_str_equal (g_variant_get_string (shared->topic, NULL), message->topic))
    shared->topic = g_variant_new_string (message->topic);
  if (shared->qos == NULL || g_variant_get_uint32 (shared->qos) != message->qos)
    shared->qos = g_variant_new_uint32 (message->qos);
  if (shared->received == NULL || g_variant_get_int64 (shared->received) != message->received)
    shared->received = g_variant_new_int64 (message->received);
  if (shared->empty_extra == NULL && !has_extra)
    shared->empty_extra = extra_to_variant (entry, is_text);

  GVariant *fields[] = {
      g_variant_new_uint64 (entry->id),
      shared->topic,
      g_variant_new_take_string (g_strndup (bytes, is_text ? message->payload_length : 0)),
      shared->qos,
      shared->received,
      has_extra ? extra_to_variant (entry, is_text) : shared->empty_extra,
  };
  return g_variant_new_tuple (fields, G_N_ELEMENTS (fields));
}

GVariant *
relay_entries_to_variant (GPtrArray *entries)
{
  g_autofree GVariant **items = g_new (GVariant *, entries->len);
  Shared shared = {NULL};

  for (guint i = 0; i < entries->len; i++)
    items[i] = entry_to_variant (entries->pdata[i], &shared);
  return g_variant_new_array (G_VARIANT_TYPE ("(tssuxa{sv})"), items, entries->len);
}
