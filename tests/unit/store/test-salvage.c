/* Whichever page is damaged, the store opens sound, and has lost no more than that page held. */
#include "store-rig.h"
#include "store/database.h"

#include <glib/gstdio.h>

#define MESSAGES 200

static void
fill (Rig *self)
{
  static const guint8 payload[200];

  for (guint i = 0; i < MESSAGES; i++) {
    g_autofree char *id = g_strdup_printf ("%020u", i);
    RelayMessage message = {"t", payload, sizeof payload, 1, TODAY};

    if (i % 2 == 0) {
      relay_store_share_message (self->store, &message);
      relay_store_add_entry (self->store, self->mail, &message, NULL);
    }
    relay_store_note_message (self->store, self->shop, id, &message);
    relay_store_add_entry (self->store, self->shop, &message, NULL);
  }
  relay_store_save_subscription (self->store, SHOP, "t", &(RelayTopicOptions){0});
  rig_reopen (self);
}

static void
assert_sound (Rig *self)
{
  g_autoptr (GPtrArray) entries = relay_store_read (self->store, self->shop, 0, MESSAGES);

  g_assert_cmpuint (entries->len, ==, relay_store_get_counters (self->store, self->shop).pending);
  for (guint i = 0; i < entries->len; i++)
    g_assert_cmpuint (((RelayEntry *) entries->pdata[i])->message.payload_length, ==, 200);
  g_assert_true (relay_db_integer (
      self->store, "SELECT integrity_check = 'ok' FROM pragma_integrity_check", NULL));
}

static void
test_any_one_sector (Rig *self, gconstpointer unused)
{
  g_autofree char *path = g_build_filename (self->folder, RELAY_STORE_FILE, NULL);
  g_autofree char *whole = NULL;
  guint pages_that_cost_an_app = 0;
  gsize size;

  g_log_set_always_fatal (G_LOG_LEVEL_CRITICAL);
  fill (self);
  g_assert_true (g_file_get_contents (path, &whole, &size, NULL));
  for (gsize at = 0; at < size; at += RELAY_PAGE_SIZE) {
    g_autofree char *damaged = g_memdup2 (whole, size);

    g_assert_true (relay_store_commit (self->store, NULL));
    relay_store_free (self->store);
    memset (damaged + at, 0, 512);
    g_assert_true (g_file_set_contents (path, damaged, (gssize) size, NULL));
    self->store = relay_store_open (self->folder, NULL);
    g_assert_nonnull (self->store);
    relay_store_begin (self->store);

    assert_sound (self);
    if (relay_db_integer (self->store, "SELECT count (*) FROM app", NULL) < 2) {
      pages_that_cost_an_app++;
    } else if (relay_store_get_counters (self->store, self->shop).pending < MESSAGES) {
      g_assert_cmpint (relay_store_get_counters (self->store, self->shop).missed, >, 0);
      g_assert_cmpint (relay_db_integer (self->store, "SELECT count (*) FROM subscription", NULL),
                       ==, 1);
    }
  }
  /* The first page, two of the schema, and those of the apps and the inboxes. */
  g_assert_cmpuint (pages_that_cost_an_app, <=, 5);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  rig_add_disk_test ("/store/salvage/any-one-sector", test_any_one_sector);
  return g_test_run ();
}
