/* The options with which publish and send make up a message. */
#include "config.h"

#include "compose.h"

#include "config/config-file.h"
#include "subcommand.h"
#include "tools/publisher/tokens.h"
#include "util/json.h"

#include <glib/gi18n-lib.h>

GOptionEntry *
cli_compose_options (PublisherEnvelope *envelope)
{
  const GOptionEntry entries[] = {
      {"title", 0, 0, G_OPTION_ARG_STRING, &envelope->title, N_ ("The notification’s title"),
       "TEXT"},
      {"body", 0, 0, G_OPTION_ARG_STRING, &envelope->body, N_ ("The notification’s text"), "TEXT"},
      {"data", 0, 0, G_OPTION_ARG_STRING, &envelope->data, N_ ("A JSON object for the app"),
       "JSON"},
      {"image", 0, 0, G_OPTION_ARG_STRING, &envelope->image,
       N_ ("A picture: a URL for publish, BUCKET_ID:FILE_ID for send"), "IMAGE"},
      {"icon", 0, 0, G_OPTION_ARG_STRING, &envelope->icon, N_ ("The icon"), "NAME"},
      {"color", 0, 0, G_OPTION_ARG_STRING, &envelope->color, N_ ("The icon’s colour"), "COLOR"},
      {"sound", 0, 0, G_OPTION_ARG_STRING, &envelope->sound, N_ ("The sound"), "NAME"},
      {"tag", 0, 0, G_OPTION_ARG_STRING, &envelope->tag,
       N_ ("Replace the notification that has this tag"), "TAG"},
      {"badge", 0, 0, G_OPTION_ARG_STRING, &envelope->badge, N_ ("The count on the app’s icon"),
       "N"},
      {"action", 0, 0, G_OPTION_ARG_STRING, &envelope->action,
       N_ ("What the app should do on a click"), "ACTION"},
      {"critical", 0, 0, G_OPTION_ARG_NONE, &envelope->critical, N_ ("Mark it as urgent")},
      {"content-available", 0, 0, G_OPTION_ARG_NONE, &envelope->content_available,
       N_ ("Tell the app that there is new content")},
      {"priority", 0, 0, G_OPTION_ARG_STRING, &envelope->priority,
       N_ ("The priority (default: high)"), "high|normal"},
      {"message-id", 0, 0, G_OPTION_ARG_STRING, &envelope->message_id,
       N_ ("The message’s id (default: a new one)"), "ID"},
      {NULL},
  };

  return g_memdup2 (entries, sizeof entries);
}

gboolean
cli_compose_parse_number (const char *option, char *text, guint32 largest, guint32 *number,
                          GError **error)
{
  guint64 value;

  if (!g_ascii_string_to_unsigned (g_strstrip (text), 10, 0, largest, &value, NULL))
    return cli_usage_error (error, _ ("%s takes a whole number from 0 to %u."), option, largest);
  *number = (guint32) value;
  return TRUE;
}

static gboolean
check_badge (PublisherEnvelope *envelope, GError **error)
{
  guint32 number = 0;

  if (!cli_compose_parse_number ("--badge", envelope->badge, G_MAXINT32, &number, error))
    return FALSE;
  /* JSON allows no leading zero. */
  g_free (envelope->badge);
  envelope->badge = g_strdup_printf ("%u", number);
  return TRUE;
}

static gboolean
check_data (char *data, GError **error)
{
  gsize length = strlen (data);
  const char *start = publisher_trim (data, &length); /* "$(cat FILE)" may bring a BOM */
  g_autoptr (JsonObject) object = relay_json_parse_object (start, length);

  if (object == NULL)
    return cli_usage_error (error, _ ("--data takes a JSON object, such as '{\"orderId\": 42}'."));
  memmove (data, start, length);
  data[length] = '\0';
  return TRUE;
}

gboolean
cli_compose_check (PublisherEnvelope *envelope, GError **error)
{
  static const char *const priorities[] = {"high", "normal", NULL};

  if (envelope->priority != NULL && !g_strv_contains (priorities, g_strstrip (envelope->priority)))
    return cli_usage_error (error, _ ("--priority is either high or normal."));

  return (envelope->message_id == NULL ||
          cli_require ("--message-id", g_strstrip (envelope->message_id), error)) &&
         (envelope->badge == NULL || check_badge (envelope, error)) &&
         (envelope->data == NULL || check_data (envelope->data, error));
}

gboolean
cli_compose_default_ca_file (char **ca_file, GError **error)
{
  g_auto (RelayConfig) config = {0};

  if (*ca_file != NULL)
    return TRUE;
  if (!relay_config_load (&config, error))
    return FALSE;
  *ca_file = g_steal_pointer (&config.ca_file);
  return TRUE;
}
