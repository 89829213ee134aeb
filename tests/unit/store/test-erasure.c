/* Signing out leaves no byte of the app, and costs what that app had. */
#include "core/limits.h"
#include "store-rig.h"
#include "store/database.h"

static const char *const words[] = {"butterfly", "marmalade", "chocolate"};
#define APPS ((gint32) G_N_ELEMENTS (words))

static void
deliver (Rig *self, gint64 inbox, const char *word, guint repeats, guint32 number)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree char *id = g_strdup_printf ("%08x%s", number, word);
  RelayMessage message;

  for (guint i = 0; i < repeats; i++)
    g_string_append (text, word);
  message = (RelayMessage){word, (const guint8 *) text->str, text->len, 1, TODAY};
  if (relay_store_note_message (self->store, inbox, id, &message))
    relay_store_add_entry (self->store, inbox, &message, NULL);
}

static void
acknowledge_some (Rig *self, const char *app, gint64 inbox, guint limit, double share,
                  GRand *random)
{
  g_autoptr (GPtrArray) entries = relay_store_read (self->store, inbox, 0, limit);

  for (guint i = 0; i < entries->len; i++) {
    if (g_rand_double (random) < share)
      relay_store_acknowledge (self->store, app, &((RelayEntry *) entries->pdata[i])->id, 1);
  }
}

/* Pages split and merge, so that rows of each app leave copies in the pages of the others. */
static void
mix (Rig *self, const gint64 *inboxes, GRand *random)
{
  for (guint round = 0; round < 20; round++) {
    gint32 reader = g_rand_int_range (random, 0, APPS);

    for (guint i = 0; i < 100; i++) {
      gint32 app = g_rand_int_range (random, 0, APPS);

      deliver (self, inboxes[app], words[app],
               (guint) g_rand_int_range (random, 1, i % 20 == 0 ? 1500 : 60), g_rand_int (random));
    }
    acknowledge_some (self, words[reader], inboxes[reader], 200, 0.75, random);
    rig_commit (self);
  }
}

static void
assert_whole (Rig *self, gint64 inbox, const char *word)
{
  g_autoptr (GPtrArray) entries = relay_store_read (self->store, inbox, 0, G_MAXUINT);

  g_assert_cmpuint (entries->len, >, 0);
  g_assert_cmpuint (entries->len, ==, relay_store_get_counters (self->store, inbox).pending);
  for (guint i = 0; i < entries->len; i++) {
    const RelayMessage *message = &((RelayEntry *) entries->pdata[i])->message;

    for (gsize at = 0; at < message->payload_length; at += strlen (word))
      g_assert_cmpmem (message->payload + at, strlen (word), word, strlen (word));
  }
}

static void
test_no_trace_among_other_apps (Rig *self, gconstpointer unused)
{
  for (guint32 seed = 1; seed <= 4; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    gint64 inboxes[APPS];

    for (gint32 i = 0; i < APPS; i++) {
      inboxes[i] = rig_save_app (self, words[i], words[i]);
      relay_store_save_subscription (self->store, words[i], words[i], &(RelayTopicOptions){0});
    }
    mix (self, inboxes, random);
    g_assert_cmpuint (rig_count_in_files (self, words[0]), >, 0);

    relay_store_erase_app (self->store, words[0]);
    rig_maintain (self);
    g_assert_cmpuint (rig_count_in_files (self, words[0]), ==, 0);
    /* Nor does any come back from memory when the pages are written again. */
    for (gint32 i = 1; i < APPS; i++)
      acknowledge_some (self, words[i], inboxes[i], G_MAXUINT, 0.2, random);
    rig_commit (self);
    g_assert_cmpuint (rig_count_in_files (self, words[0]), ==, 0);

    rig_reopen (self);
    for (gint32 i = 1; i < APPS; i++) {
      assert_whole (self, inboxes[i], words[i]);
      relay_store_erase_app (self->store, words[i]);
    }
    rig_maintain (self);
  }
}

static void
fill (Rig *self, gint64 inbox, const char *word, guint megabytes)
{
  for (guint32 i = 0; i < megabytes * 16; i++)
    deliver (self, inbox, word, (guint) (64 * RELAY_KIB / strlen (word)), i);
  rig_commit (self);
}

static void
test_other_apps_are_not_rewritten (Rig *self, gconstpointer unused)
{
  gsize before;

  deliver (self, self->mail, "marmalade", 10, 0);
  fill (self, self->shop, "butterfly", 16);
  before = rig_measure_writes ();
  relay_store_erase_app (self->store, MAIL);
  rig_maintain (self);
  g_assert_cmpuint (rig_measure_writes () - before, <, RELAY_MIB);
  g_assert_cmpuint (rig_count_in_files (self, "marmalade"), ==, 0);
}

static void
test_large_inbox_goes_in_slices (Rig *self, gconstpointer unused)
{
  gsize before;

  fill (self, self->mail, "marmalade", 16);
  before = rig_measure_writes ();
  relay_store_erase_app (self->store, MAIL);
  rig_commit (self);
  g_assert_cmpuint (rig_measure_writes () - before, <, RELAY_MIB);
  g_assert_true (relay_store_is_erasing (self->store));
  g_assert_cmpuint (rig_maintain (self), >, 8);
  g_assert_cmpuint (rig_measure_database (self), <, RELAY_MIB);
}

static void
test_erasing_goes_on_after_a_restart (Rig *self, gconstpointer unused)
{
  fill (self, self->mail, "marmalade", 1);
  relay_store_erase_app (self->store, MAIL);
  rig_reopen (self);
  g_assert_true (relay_store_is_erasing (self->store));
  rig_maintain (self);
  g_assert_cmpuint (rig_count_in_files (self, "marmalade"), ==, 0);
}

static void
test_signing_in_while_erasing_starts_afresh (Rig *self, gconstpointer unused)
{
  gint64 inbox;

  fill (self, self->mail, "marmalade", 1);
  relay_store_erase_app (self->store, MAIL);
  inbox = rig_save_app (self, MAIL, "ada");
  deliver (self, inbox, "marmalade", 1, 0);
  rig_maintain (self);
  g_assert_cmpuint (relay_store_get_counters (self->store, inbox).pending, ==, 1);
  assert_whole (self, inbox, "marmalade");
}

/* Whether a byte in the unused space of a page reaches the database file. */
static gboolean
keeps_unused_space (Rig *self)
{
  guint8 page[RELAY_PAGE_SIZE] = {13, [5] = 0x0f, [1000] = 1};
  gint64 end = (gint64) rig_measure_database (self) / RELAY_PAGE_SIZE * RELAY_PAGE_SIZE;
  sqlite3_file *file = NULL;

  sqlite3_file_control (self->store->db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
  g_assert_cmpint (file->pMethods->xWrite (file, page, sizeof page, end), ==, SQLITE_OK);
  g_assert_cmpint (file->pMethods->xRead (file, page, sizeof page, end), ==, SQLITE_OK);
  return page[1000] != 0;
}

static void
test_pages_with_reserved_bytes_are_left_alone (Rig *self, gconstpointer unused)
{
  rig_reopen (self);
  g_assert_false (keeps_unused_space (self));

  sqlite3_file_control (self->store->db, "main", SQLITE_FCNTL_RESERVE_BYTES, &(int){8});
  relay_db_script (self->store, "COMMIT; VACUUM; BEGIN");
  rig_reopen (self);
  g_assert_true (keeps_unused_space (self));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  rig_add_disk_test ("/store/erasure/no-trace", test_no_trace_among_other_apps);
  rig_add_disk_test ("/store/erasure/others-stay", test_other_apps_are_not_rewritten);
  rig_add_disk_test ("/store/erasure/slices", test_large_inbox_goes_in_slices);
  rig_add_disk_test ("/store/erasure/restart", test_erasing_goes_on_after_a_restart);
  rig_add_test ("/store/erasure/sign-in-again", test_signing_in_while_erasing_starts_afresh);
  rig_add_disk_test ("/store/erasure/reserved-bytes",
                     test_pages_with_reserved_bytes_are_left_alone);
  return g_test_run ();
}
