/* Signs in through a browser. */
#include "config.h"

#include "oauth.h"

#include "output.h"
#include "subcommand.h"
#include "tools/publisher/envelope-writer.h"
#include "user-session.h"
#include "util/json.h"

#include <glib/gi18n-lib.h>
#include <libsoup/soup.h>

#define TIMEOUT_SECONDS 300

typedef struct {
  const CliServer *server;
  char *path;        /* (owned): random, so that no other page or user can send us a token */
  GHashTable *query; /* (owned) (nullable): of the redirect, once that has come */
  gboolean done;
} Redirect;

static void
redirect_clear (Redirect *self)
{
  g_free (self->path);
  g_clear_pointer (&self->query, g_hash_table_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Redirect, redirect_clear)

static void
on_finished (Redirect *self)
{
  self->done = TRUE;
}

static gboolean
on_timeout (gpointer self)
{
  on_finished (self);
  return G_SOURCE_CONTINUE;
}

static void
on_request (SoupServer *listener, SoupServerMessage *message, const char *path, GHashTable *query,
            gpointer user_data)
{
  Redirect *self = user_data;
  const char *page = _ ("You can close this tab, and go back to the terminal.");

  if (!g_str_equal (path, self->path) || query == NULL || self->query != NULL) {
    soup_server_message_set_status (message, SOUP_STATUS_NOT_FOUND, NULL);
    return;
  }
  self->query = g_hash_table_ref (query);
  soup_server_message_set_status (message, SOUP_STATUS_OK, NULL);
  soup_server_message_set_response (message, "text/plain; charset=utf-8", SOUP_MEMORY_COPY, page,
                                    strlen (page));
  g_signal_connect_swapped (message, "finished", G_CALLBACK (on_finished), self);
}

static char *
build_start_url (const Redirect *self, SoupServer *listener, const char *provider, GError **error)
{
  GSList *uris = soup_server_get_uris (listener);
  /* Appwrite knows a project's platforms by host name, and 127.0.0.1 is not "localhost" to it. */
  g_autofree char *back =
      g_strdup_printf ("http://localhost:%d%s", g_uri_get_port (uris->data), self->path);
  g_autofree char *query =
      soup_form_encode ("project", self->server->project, "success", back, "failure", back, NULL);
  g_autofree char *name = g_uri_escape_string (provider, NULL, FALSE);
  g_autofree char *path = g_strdup_printf ("/account/tokens/oauth2/%s?%s", name, query);

  g_slist_free_full (uris, (GDestroyNotify) g_uri_unref);
  return cli_rest_build_url (self->server->endpoint, path, error);
}

static void
open_browser (const char *url)
{
  gboolean opened = g_app_info_launch_default_for_uri (url, NULL, NULL);

  cli_note ("%s", opened ? _ ("Finish signing in with your browser. If none opens, go to:")
                         : _ ("To sign in, open this address in a browser on this machine:"));
  cli_note ("  %s", url);
  cli_note (_ ("If Appwrite calls the redirect invalid, add the Web platform “localhost” to the "
               "project."));
}

static gboolean
wait_for_redirect (Redirect *self, const char *provider, GError **error)
{
  g_autoptr (SoupServer) listener = soup_server_new (NULL, NULL);
  g_autofree char *url = NULL;
  guint timeout;

  soup_server_add_handler (listener, NULL, on_request, self, NULL);
  if (!soup_server_listen_local (listener, 0, 0, error) ||
      (url = build_start_url (self, listener, provider, error)) == NULL)
    return FALSE;

  open_browser (url);
  timeout = g_timeout_add_seconds (TIMEOUT_SECONDS, on_timeout, self);
  while (!self->done)
    g_main_context_iteration (NULL, TRUE);
  g_source_remove (timeout);
  soup_server_disconnect (listener);
  return self->query != NULL ||
         cli_fail (error, _ ("The browser did not come back within 5 minutes."));
}

/* `text` is Appwrite's error as JSON, or the provider's own words. */
static void
report_refusal (const char *text, GError **error)
{
  g_autoptr (JsonObject) object = relay_json_parse_object (text, strlen (text));
  const char *message = relay_json_get_string (object, "message");

  cli_fail (error, _ ("Signing in with the browser failed: %s"), message != NULL ? message : text);
}

RelaySecret *
cli_session_from_oauth (const CliServer *server, const char *provider, GError **error)
{
  g_autofree char *id = publisher_make_id ();
  g_auto (Redirect) self = {server, g_strconcat ("/", id, NULL)};
  const char *user_id;
  const char *secret;
  const char *refusal;

  if (!wait_for_redirect (&self, provider, error))
    return NULL;
  user_id = g_hash_table_lookup (self.query, "userId");
  secret = g_hash_table_lookup (self.query, "secret");
  if (user_id != NULL && secret != NULL)
    return cli_session_from_token (server, user_id, secret, error);

  refusal = g_hash_table_lookup (self.query, "error");
  report_refusal (refusal != NULL ? refusal : _ ("Appwrite sent no token."), error);
  return NULL;
}
