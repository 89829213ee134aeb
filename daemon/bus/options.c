/* The option keys of the methods, as tables. */
#include "bus/options.h"

#include "bus/option-table.h"
#include "core/limits.h"

typedef struct {
  RelayOptionFlags flags;
  const char *title;
  gboolean wait;
} SubscribeValues;

typedef struct {
  gint64 after;
  gint64 timeout;
  gint64 limit;
  gboolean acknowledge;
  gboolean presses;
} ReadValues;

static const RelayOption sign_in_options[] = {
    {"endpoint", RELAY_OPTION_STRING, offsetof (RelaySignInOptions, endpoint)},
    {"push-endpoint", RELAY_OPTION_STRING, offsetof (RelaySignInOptions, push_endpoint)},
    {"project", RELAY_OPTION_STRING, offsetof (RelaySignInOptions, project)},
    {"jwt", RELAY_OPTION_STRING, offsetof (RelaySignInOptions, jwt)},
    {"session", RELAY_OPTION_STRING, offsetof (RelaySignInOptions, session)},
    {"username", RELAY_OPTION_STRING, offsetof (RelaySignInOptions, username)},
    {"password", RELAY_OPTION_STRING, offsetof (RelaySignInOptions, password)},
    {"client-id", RELAY_OPTION_STRING, offsetof (RelaySignInOptions, client_id)},
    {"provider", RELAY_OPTION_STRING, offsetof (RelaySignInOptions, provider)},
    {"wake-for-credential", RELAY_OPTION_BOOLEAN,
     offsetof (RelaySignInOptions, wake_for_credential)},
    {NULL},
};

static const RelayOption subscribe_options[] = {
    {"notify", RELAY_OPTION_FLAG, offsetof (SubscribeValues, flags), RELAY_TOPIC_NOTIFY},
    {"title", RELAY_OPTION_STRING, offsetof (SubscribeValues, title)},
    {"retry", RELAY_OPTION_FLAG, offsetof (SubscribeValues, flags), RELAY_TOPIC_RETRY},
    {"inbox", RELAY_OPTION_FLAG, offsetof (SubscribeValues, flags), RELAY_TOPIC_INBOX},
    {"wake", RELAY_OPTION_FLAG, offsetof (SubscribeValues, flags), RELAY_TOPIC_WAKE},
    {"opened", RELAY_OPTION_FLAG, offsetof (SubscribeValues, flags), RELAY_TOPIC_OPENED},
    {"join", RELAY_OPTION_FLAG, offsetof (SubscribeValues, flags), RELAY_TOPIC_JOIN},
    {"silent-withdraws", RELAY_OPTION_FLAG, offsetof (SubscribeValues, flags),
     RELAY_TOPIC_SILENT_WITHDRAWS},
    {"muted", RELAY_OPTION_FLAG, offsetof (SubscribeValues, flags), RELAY_TOPIC_MUTED},
    {"wait", RELAY_OPTION_BOOLEAN, offsetof (SubscribeValues, wait)},
    {NULL},
};

static const RelayOption read_options[] = {
    {"after", RELAY_OPTION_INTEGER, offsetof (ReadValues, after), .min = 0, .max = G_MAXINT64},
    {"timeout", RELAY_OPTION_INTEGER, offsetof (ReadValues, timeout), .min = -1, .max = G_MAXINT64},
    {"limit", RELAY_OPTION_INTEGER, offsetof (ReadValues, limit), .min = 1,
     .max = RELAY_MAX_REPLY_ENTRIES},
    {"acknowledge", RELAY_OPTION_BOOLEAN, offsetof (ReadValues, acknowledge)},
    {"presses", RELAY_OPTION_BOOLEAN, offsetof (ReadValues, presses)},
    {NULL},
};

gboolean
relay_parse_sign_in_options (GVariant *dictionary, RelaySignInOptions *options, GError **error)
{
  *options = (RelaySignInOptions){0};
  return relay_option_table_parse (sign_in_options, dictionary, options, error);
}

gboolean
relay_parse_subscribe_options (GVariant *dictionary, RelaySubscribeOptions *options, GError **error)
{
  SubscribeValues values = {.wait = TRUE};

  if (!relay_option_table_parse (subscribe_options, dictionary, &values, error))
    return FALSE;
  *options =
      (RelaySubscribeOptions){{values.flags.given, values.flags.values, values.title}, values.wait};
  return TRUE;
}

gboolean
relay_parse_read_options (GVariant *dictionary, RelayReadOptions *options, GError **error)
{
  ReadValues values = {.timeout = 20000, .limit = 1024};
  gboolean for_ever;

  if (!relay_option_table_parse (read_options, dictionary, &values, error))
    return FALSE;
  for_ever = values.timeout < 0 || values.timeout > RELAY_NEVER / G_TIME_SPAN_MILLISECOND;
  *options = (RelayReadOptions){
      .after = (guint64) values.after,
      .timeout = for_ever ? RELAY_NEVER : values.timeout * G_TIME_SPAN_MILLISECOND,
      .limit = (guint) values.limit,
      .acknowledge = values.acknowledge,
  };
  return TRUE;
}

void
relay_add_topic_options (GVariantBuilder *dictionary, const RelayTopicOptions *options)
{
  for (const RelayOption *option = subscribe_options; option->key != NULL; option++) {
    if (option->kind == RELAY_OPTION_FLAG)
      g_variant_builder_add (dictionary, "{sv}", option->key,
                             g_variant_new_boolean ((options->flags & option->flag) != 0));
  }
  if (options->title != NULL)
    g_variant_builder_add (dictionary, "{sv}", "title", g_variant_new_string (options->title));
}
