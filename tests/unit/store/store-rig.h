/* A store with two apps, in which a transaction is open at all times. */
#pragma once

#include "store/open.h"

#define SHOP "org.example.Shop"
#define MAIL "org.example.Mail"
#define TODAY (20000 * G_TIME_SPAN_DAY)

typedef struct {
  char *folder; /* NULL in memory */
  RelayStore *store;
  gint64 shop; /* their inboxes */
  gint64 mail;
} Rig;

typedef void (*RigTest) (Rig *self, gconstpointer unused);

void rig_add_test (const char *path, RigTest test);
void rig_add_disk_test (const char *path, RigTest test);

gint64 rig_save_app (Rig *self, const char *name, const char *user);

/* Each of these commits first. */
void rig_commit (Rig *self);
void rig_reopen (Rig *self);
/* Does all the maintenance that is due, and returns in how many slices. */
guint rig_maintain (Rig *self);
void rig_expire (Rig *self, gint64 now);

/* The size of the database and its log. */
gsize rig_measure_database (Rig *self);
/* How often `text` occurs in the store's files. */
guint rig_count_in_files (Rig *self, const char *text);
/* How many bytes this process has written to files. */
gsize rig_measure_writes (void);
