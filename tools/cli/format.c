/* A message as one escaped line, with its newline. */
#include "config.h"

#include "format.h"

#include "output.h"

#include <glib/gi18n-lib.h>

static void
append (GString *line, const char *text, CliStyle style, gboolean colour)
{
  g_autofree char *styled = NULL;

  if (text == NULL || *text == '\0')
    return;
  styled = cli_styled (text, colour ? style : CLI_STYLE_PLAIN);
  g_string_append_printf (line, "%s%s", line->len > 0 ? "  " : "", styled);
}

/* Tabs and line breaks in JSON text are only layout, never part of a string. */
static char *
dup_data_on_one_line (PushRelayMessage *message)
{
  char *data = g_strdup (push_relay_message_get_data_json (message));

  return data != NULL ? g_strdelimit (data, "\t\n\r", ' ') : NULL;
}

/* NULL unless the entry stands for a button. */
static char *
describe_press (PushRelayMessage *message)
{
  const char *button = push_relay_message_get_button (message);
  const char *reply = push_relay_message_get_reply (message);

  if (button == NULL)
    return NULL;
  if (reply == NULL)
    return g_strdup_printf (_ ("(pressed %s)"), button);
  return g_strdup_printf (_ ("(pressed %s: “%s”)"), button, reply);
}

char *
cli_format_text (PushRelayMessage *message, gboolean colour)
{
  const char *title = push_relay_message_get_title (message);
  const char *body = push_relay_message_get_body (message);
  const char *text = push_relay_message_get_text (message);
  g_autofree char *data = dup_data_on_one_line (message);
  g_autoptr (GDateTime) local = g_date_time_to_local (push_relay_message_get_time (message));
  g_autofree char *time = g_date_time_format (local, "%F %T");
  g_autofree char *press = describe_press (message);
  GString *line = g_string_new (NULL);

  append (line, time, CLI_STYLE_FAINT, colour);
  append (line, push_relay_message_get_topic (message), CLI_STYLE_GOOD, colour);
  if (push_relay_message_is_opened (message))
    append (line, _ ("(clicked)"), CLI_STYLE_WARNING, colour);
  append (line, press, CLI_STYLE_WARNING, colour);

  if (text == NULL) {
    g_autofree char *size =
        g_format_size (g_bytes_get_size (push_relay_message_get_payload (message)));
    g_autofree char *note = g_strdup_printf (_ ("(binary, %s)"), size);

    append (line, note, CLI_STYLE_FAINT, colour);
  } else if (title == NULL && body == NULL && data == NULL) {
    append (line, text, CLI_STYLE_PLAIN, colour);
  } else {
    append (line, title, CLI_STYLE_STRONG, colour);
    append (line, body, CLI_STYLE_PLAIN, colour);
    append (line, g_strcmp0 (data, "{}") != 0 ? data : NULL, CLI_STYLE_FAINT, colour);
  }
  return g_string_free (g_string_append_c (line, '\n'), FALSE);
}

static char *
encode_all_but_data (PushRelayMessage *message)
{
  g_autoptr (JsonBuilder) builder = json_builder_new ();
  g_autoptr (GDateTime) utc = g_date_time_to_utc (push_relay_message_get_time (message));
  g_autofree char *time = g_date_time_format (utc, "%FT%T.%fZ");
  const char *text = push_relay_message_get_text (message);
  gsize size;
  const guint8 *bytes = g_bytes_get_data (push_relay_message_get_payload (message), &size);
  g_autofree char *base64 = text == NULL ? g_base64_encode (bytes, size) : NULL;

  json_builder_begin_object (builder);
  cli_json_add_int (builder, "id", (gint64) push_relay_message_get_entry_id (message));
  cli_json_add_string (builder, "time", time);
  cli_json_add_string (builder, "topic", push_relay_message_get_topic (message));
  cli_json_add_int (builder, "qos", push_relay_message_get_qos (message));
  cli_json_add_boolean (builder, "opened", push_relay_message_is_opened (message));
  if (push_relay_message_get_button (message) != NULL) {
    cli_json_add_string (builder, "button", push_relay_message_get_button (message));
    cli_json_add_string (builder, "reply", push_relay_message_get_reply (message));
  }
  cli_json_add_string (builder, "payload", text);
  cli_json_add_string (builder, "payloadBase64", base64);
  cli_json_add_string (builder, "messageId", push_relay_message_get_message_id (message));
  cli_json_add_string (builder, "title", push_relay_message_get_title (message));
  cli_json_add_string (builder, "body", push_relay_message_get_body (message));
  json_builder_end_object (builder);
  return cli_json_to_string (builder);
}

char *
cli_format_json (PushRelayMessage *message)
{
  g_autofree char *object = encode_all_but_data (message);
  g_autofree char *data = dup_data_on_one_line (message);
  g_autofree char *escaped = cli_escape_for_terminal (data != NULL ? data : "null");

  /* Put in as text, since json-glib would change its numbers. */
  object[strlen (object) - 1] = '\0';
  return g_strconcat (object, ",\"data\":", escaped, "}\n", NULL);
}
