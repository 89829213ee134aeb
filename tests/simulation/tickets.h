/* The credentials that a simulation makes. */
#pragma once

#include "appwrite/credential.h"

/* A credential that the test made. The broker keeps its own time, whatever the client's clock says.
 */
typedef struct {
  guint number;
  AppwriteCredentialKind kind;
  char *secret;
  const char *project;
  const char *user;
  gint64 valid_until; /* monotonic; 0 for a forged one */
  gboolean was_accepted;
  guint session; /* the number of its session's first ticket */
} Ticket;

/* Sets `secret`. `expires` is in seconds since 1970, and only for a JWT. */
void ticket_write (Ticket *self, gint64 expires);
void ticket_free (gpointer self);

gboolean ticket_is_for (const Ticket *self, const char *project, const char *user);
/* Aborts the run unless `secret` is that of a ticket for `project`. */
Ticket *ticket_find (GPtrArray *tickets, const char *secret, const char *project);
