/* Checks and queues tokens, and decides when they get a connection. */
#include "config.h"

#include "tools/publisher/publisher.h"

#include "appwrite/endpoint.h"
#include "tools/publisher/publisher-connection.h"

#include <glib/gi18n-lib.h>

struct Publisher {
  PublisherJob job;
  RelayConnector *connector;
  PublisherConnection *connection; /* (owned) (nullable) */
  char *failure;                   /* (owned) (nullable): why no more is sent */
};

char *
publisher_parse_endpoint (const char *text, GError **error)
{
  g_autofree char *pasted = g_strstrip (g_strdup (text));
  g_autofree char *url = g_strconcat (strstr (pasted, "://") ? "" : "mqtts://", pasted, NULL);

  return appwrite_push_url_normalize (url, error);
}

Publisher *
publisher_new (const PublisherOptions *options, RelayConnector *connector, PublisherResultFunc func,
               gpointer user_data)
{
  Publisher *self = g_new0 (Publisher, 1);

  self->job = (PublisherJob){*options, func, user_data, G_QUEUE_INIT};
  self->connector = connector;
  return self;
}

void
publisher_free (Publisher *self)
{
  g_warn_if_fail (publisher_is_idle (self));

  if (self->connection != NULL)
    publisher_connection_close (self->connection, "");
  g_free (self->failure);
  g_free (self);
}

/* A broker may answer these with a DISCONNECT (MQTT 1.5.4), which would fail other tokens too. */
static gboolean
has_discouraged_character (const char *token)
{
  for (const char *at = token; *at != '\0'; at = g_utf8_next_char (at)) {
    gunichar c = g_utf8_get_char (at);

    if (g_unichar_iscntrl (c) || (c & 0xFFFE) == 0xFFFE || (c >= 0xFDD0 && c <= 0xFDEF))
      return TRUE;
  }
  return FALSE;
}

/* A broker would accept these for a device that does not exist. */
static gboolean
is_quoted (const char *token)
{
  static const char *const quotes[] = {"\"", "'", "`", "‘", "“", "„"};

  for (gsize i = 0; i < G_N_ELEMENTS (quotes); i++) {
    if (g_str_has_prefix (token, quotes[i]))
      return TRUE;
  }
  return FALSE;
}

static gboolean
is_separator (char c)
{
  return c == ',' || c == ';';
}

static const char *
find_fault (const char *token, gsize length, gboolean is_text, gboolean is_line)
{
  if (length == 0 || length > PUBLISHER_MAX_TOKEN_LENGTH)
    return _ ("A token must have from 1 to 4,096 bytes.");
  if (!is_text)
    return _ ("A token must be UTF-8 text. Save the file as UTF-8.");
  if (is_separator (token[0]) || is_separator (token[length - 1]))
    return _ ("A token must not begin or end with a comma or semicolon. Save the one column of "
              "tokens as plain text.");
  if (is_line && strpbrk (token, ",;\t") != NULL)
    return _ ("The line has a comma, semicolon or tab, like a row of several columns. Save the one "
              "column of tokens as plain text. If it is one token, give it as an argument.");
  if (is_quoted (token))
    return _ ("A token must not be in quotes. Save the one column of tokens as plain text.");
  if (strpbrk (token, "/+#") != NULL || has_discouraged_character (token))
    return _ ("A token must not contain /, +, # or a control character.");
  return NULL;
}

static void
add (Publisher *self, const char *token, gsize length, gboolean is_line)
{
  g_autofree char *text =
      g_utf8_make_valid (token, (gssize) MIN (length, PUBLISHER_MAX_TOKEN_LENGTH));
  const char *fault = find_fault (text, length, g_utf8_validate_len (token, length, NULL), is_line);

  if (fault != NULL || self->failure != NULL)
    self->job.report (text, FALSE, fault != NULL ? fault : self->failure, self->job.user_data);
  else
    g_queue_push_tail (&self->job.waiting, g_steal_pointer (&text));
}

void
publisher_add (Publisher *self, const char *token, gsize length)
{
  add (self, token, length, FALSE);
}

void
publisher_add_line (Publisher *self, const char *line, gsize length)
{
  add (self, line, length, TRUE);
}

gboolean
publisher_wants_tokens (Publisher *self)
{
  return self->job.waiting.length < PUBLISHER_MAX_WINDOW;
}

gboolean
publisher_is_idle (Publisher *self)
{
  return self->job.waiting.length == 0 &&
         (self->connection == NULL || publisher_connection_is_idle (self->connection));
}

void
publisher_give_up (Publisher *self, const char *reason)
{
  if (self->connection != NULL)
    publisher_connection_close (g_steal_pointer (&self->connection), reason);
  if (self->failure == NULL)
    /* Translators: %s is a sentence that says why. */
    self->failure = g_strdup_printf (_ ("Not sent. %s"), reason);

  while (self->job.waiting.length > 0) {
    g_autofree char *token = g_queue_pop_head (&self->job.waiting);

    self->job.report (token, FALSE, self->failure, self->job.user_data);
  }
}

gint64
publisher_step (Publisher *self, gint64 now)
{
  if (self->connection != NULL) {
    g_autofree char *end = publisher_connection_step (self->connection, now);

    if (end != NULL && publisher_connection_may_reconnect (self->connection))
      publisher_connection_close (g_steal_pointer (&self->connection), end);
    else if (end != NULL)
      publisher_give_up (self, end);
  }

  if (self->connection == NULL && self->job.waiting.length > 0)
    self->connection = publisher_connection_new (&self->job, self->connector, now);
  return self->connection != NULL ? publisher_connection_get_deadline (self->connection)
                                  : G_MAXINT64;
}
