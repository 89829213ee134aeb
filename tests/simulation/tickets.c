/* Writes credentials as Appwrite does, and finds them again. */
#include "tickets.h"

#include "trace.h"
#include "util/base64url.h"

void
ticket_write (Ticket *self, gint64 expires)
{
  g_autofree char *json = NULL;

  if (self->kind == APPWRITE_CREDENTIAL_JWT) {
    GString *jwt = g_string_new ("e30.");

    json = g_strdup_printf (
        "{\"userId\":\"%s\",\"sessionId\":\"%u\",\"jti\":%u,\"exp\":%" G_GINT64_FORMAT "}",
        self->user, self->session, self->number, expires);
    relay_base64url_append (jwt, json, strlen (json));
    self->secret = g_string_free (g_string_append (jwt, ".c2ln"), FALSE);
  } else {
    json = g_strdup_printf ("{\"id\":\"%s\",\"secret\":\"%u\"}", self->user, self->number);
    self->secret = g_base64_encode ((const guchar *) json, strlen (json));
  }
}

void
ticket_free (gpointer self)
{
  g_free (((Ticket *) self)->secret);
  g_free (self);
}

gboolean
ticket_is_for (const Ticket *self, const char *project, const char *user)
{
  return self != NULL && g_str_equal (self->project, project) && g_str_equal (self->user, user);
}

Ticket *
ticket_find (GPtrArray *tickets, const char *secret, const char *project)
{
  for (guint i = tickets->len; i > 0; i--) {
    Ticket *ticket = tickets->pdata[i - 1];

    if (g_strcmp0 (ticket->secret, secret) == 0) {
      trace ("    with ticket %u", ticket->number);
      REQUIRE (g_strcmp0 (project, ticket->project) == 0, "the wrong project was named");
      return ticket;
    }
  }
  trace_fail ("an unknown credential was sent");
}
