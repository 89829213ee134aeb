/* The state folder: the secrets and sessions that outlive a run. */
#pragma once

#include <glib.h>

typedef struct {
  char *path;         /* absolute */
  int lock;           /* a descriptor of the folder */
  char *api_key;      /* for X-Appwrite-Key */
  char *jwt_key;      /* signs the JWTs of users and devices */
  char *server_key;   /* shared with per-device publishers */
  char *password;     /* the ready user's */
  GKeyFile *sessions; /* a group for each, named after a hash of its secret */
} BrokerFolder;

/* Creates the folder and whichever secrets are missing, and locks out other brokers. */
BrokerFolder *broker_folder_open (const char *path, GError **error);
void broker_folder_free (BrokerFolder *self);

char *broker_folder_build_path (const BrokerFolder *self, const char *name);

/* A file's text without a byte order mark or the space around it. */
char *broker_folder_read (const BrokerFolder *self, const char *name, GError **error);
gboolean broker_folder_write (const BrokerFolder *self, const char *name, const char *text,
                              GError **error);
gboolean broker_folder_save_sessions (const BrokerFolder *self, GError **error);

/* That many unguessable bytes, in hexadecimal. */
char *broker_random_hex (gsize bytes);
char *broker_random_digits (gsize count);

/* An id as Appwrite makes them: 20 hexadecimal digits, which begin with the time. */
char *broker_random_id (void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (BrokerFolder, broker_folder_free)
