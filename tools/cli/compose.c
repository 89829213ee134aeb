/* The options with which publish and send make up a message. */
#include "config.h"

#include "compose.h"

#include "input.h"
#include "subcommand.h"
#include "tools/publisher/publisher.h"
#include "util/json.h"

#include <glib/gi18n-lib.h>

/* Appwrite's limit of 64,230 characters, at 4 bytes each. */
#define MAX_BODY_KIB 256

GOptionEntry *
cli_compose_options (PublisherEnvelope *envelope, char **body_file)
{
  const GOptionEntry entries[] = {
      {"title", 0, 0, G_OPTION_ARG_STRING, &envelope->title, N_ ("The notification’s title"),
       "TEXT"},
      {"body", 0, 0, G_OPTION_ARG_STRING, &envelope->body, N_ ("The notification’s text"), "TEXT"},
      {"body-file", 0, 0, G_OPTION_ARG_FILENAME, body_file,
       N_ ("Read the text from FILE (- is standard input)"), "FILE"},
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
       N_ ("The category of buttons, or what a click should do"), "ACTION"},
      {"channel-id", 0, 0, G_OPTION_ARG_STRING, &envelope->channel_id,
       N_ ("The notification channel on Android"), "ID"},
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

static gboolean
read_body (PublisherEnvelope *envelope, const char *path, GError **error)
{
  if (envelope->body != NULL)
    return cli_usage_error (error, _ ("Give only one of %s."), "--body, --body-file");
  envelope->body = cli_read_text (path, MAX_BODY_KIB, error);
  return envelope->body != NULL;
}

gboolean
cli_compose_finish (PublisherEnvelope *envelope, const char *body_file, GError **error)
{
  static const char *const priorities[] = {"high", "normal", NULL};
  guint32 badge;

  if (envelope->priority != NULL && !g_strv_contains (priorities, g_strstrip (envelope->priority)))
    return cli_usage_error (error, _ ("--priority is either high or normal."));

  return (envelope->message_id == NULL ||
          cli_require ("--message-id", g_strstrip (envelope->message_id), error)) &&
         (envelope->badge == NULL ||
          cli_parse_number ("--badge", envelope->badge, G_MAXINT32, &badge, error)) &&
         (envelope->data == NULL || check_data (envelope->data, error)) &&
         (body_file == NULL || read_body (envelope, body_file, error));
}

gboolean
cli_compose_check_stdin (const char *key_file, const char *body_file, const char *tokens_file,
                         GError **error)
{
  if ((g_strcmp0 (key_file, "-") == 0) + (g_strcmp0 (body_file, "-") == 0) +
          (g_strcmp0 (tokens_file, "-") == 0) >
      1)
    return cli_usage_error (error, _ ("Only one file can be standard input."));
  return TRUE;
}
