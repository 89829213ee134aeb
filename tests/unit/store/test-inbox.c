/* The bounds of an inbox, repeats, and the size of the file. */
#include "core/limits.h"
#include "store/open.h"

#include <glib/gstdio.h>

#define SHOP "org.example.Shop"
#define MAIL "org.example.Mail"
#define TODAY (20000 * G_TIME_SPAN_DAY)

typedef struct {
  char *folder;
  RelayStore *store;
  gint64 shop;
  gint64 mail;
} Fixture;

static void
commit (Fixture *self)
{
  g_autoptr (GError) error = NULL;

  relay_store_commit (self->store, &error);
  g_assert_no_error (error);
  relay_store_begin (self->store);
}

static gint64
save_app (Fixture *self, const char *name, const char *user)
{
  return relay_store_save_app (self->store, &(RelayAppRecord){name, "ws://broker.invalid", "shop",
                                                              user, "", .credential_key = "key"});
}

/* A transaction is open at all times. */
static void
set_up (Fixture *self, gconstpointer on_disk)
{
  self->folder = on_disk != NULL ? g_dir_make_tmp ("push-relay-XXXXXX", NULL) : NULL;
  self->store = relay_store_open (self->folder, NULL);
  relay_store_begin (self->store);
  self->shop = save_app (self, SHOP, "ada");
  self->mail = save_app (self, MAIL, "ada");
}

static void
tear_down (Fixture *self, gconstpointer on_disk)
{
  relay_store_free (self->store);
  if (self->folder != NULL) {
    g_autofree char *path = g_build_filename (self->folder, RELAY_STORE_FILE, NULL);

    g_assert_no_errno (g_unlink (path));
    g_assert_no_errno (g_rmdir (self->folder));
    g_free (self->folder);
  }
}

static void
append (Fixture *self, gint64 inbox, guint count, gsize bytes, gint64 received)
{
  g_autofree guint8 *payload = g_malloc0 (bytes);

  for (guint i = 0; i < count; i++)
    relay_store_append (self->store, inbox, &(RelayMessage){"t", payload, bytes - 1, 1, received},
                        FALSE);
  commit (self);
}

static void
assert_counts (Fixture *self, gint64 inbox, guint64 pending, guint64 dropped)
{
  guint64 found_pending, found_dropped;

  relay_store_count (self->store, inbox, &found_pending, &found_dropped);
  g_assert_cmpuint (found_pending, ==, pending);
  g_assert_cmpuint (found_dropped, ==, dropped);
}

static guint64
get_oldest_id (Fixture *self, gint64 inbox)
{
  g_autoptr (GPtrArray) entries = relay_store_read (self->store, inbox, 0, 1);

  g_assert_cmpuint (entries->len, ==, 1);
  return ((RelayEntry *) entries->pdata[0])->id;
}

static gsize
measure_files (Fixture *self)
{
  g_autoptr (GDir) folder = g_dir_open (self->folder, 0, NULL);
  gsize bytes = 0;

  for (const char *name; (name = g_dir_read_name (folder)) != NULL;) {
    g_autofree char *path = g_build_filename (self->folder, name, NULL);
    GStatBuf facts;

    g_assert_no_errno (g_stat (path, &facts));
    bytes += (gsize) facts.st_size;
  }
  return bytes;
}

static void
test_entry_limit (Fixture *self, gconstpointer unused)
{
  append (self, self->mail, 1, 1, TODAY);
  append (self, self->shop, RELAY_INBOX_ENTRIES, 1, TODAY);
  assert_counts (self, self->shop, RELAY_INBOX_ENTRIES, 0);

  append (self, self->shop, 7, 1, TODAY);
  assert_counts (self, self->shop, RELAY_INBOX_ENTRIES, 7);
  g_assert_cmpuint (get_oldest_id (self, self->shop), ==, 9);
  assert_counts (self, self->mail, 1, 0);
}

static void
test_byte_limit (Fixture *self, gconstpointer unused)
{
  append (self, self->shop, 256, RELAY_MIB, TODAY);
  assert_counts (self, self->shop, 256, 0);
  append (self, self->shop, 1, 1, TODAY);
  assert_counts (self, self->shop, 256, 1);

  relay_store_acknowledge (self->store, SHOP, (guint64[]){2}, 1);
  append (self, self->shop, 1, RELAY_MIB, TODAY);
  assert_counts (self, self->shop, 256, 1);
}

static void
test_reply_size (Fixture *self, gconstpointer unused)
{
  g_autoptr (GPtrArray) several = NULL;
  g_autoptr (GPtrArray) one = NULL;

  append (self, self->shop, 6, RELAY_MIB, TODAY);
  append (self, self->mail, 2, 5 * RELAY_MIB, TODAY);
  several = relay_store_read (self->store, self->shop, 0, 256);
  one = relay_store_read (self->store, self->mail, 0, 256);
  g_assert_cmpuint (several->len, ==, 4);
  g_assert_cmpuint (one->len, ==, 1);
}

static void
test_acknowledge (Fixture *self, gconstpointer unused)
{
  const guint64 ids[] = {G_MAXUINT64, 0, 4, 5, 6, 7, 1, 1, 2, 99};

  append (self, self->shop, 5, 1, TODAY);
  append (self, self->mail, 1, 1, TODAY);
  append (self, save_app (self, SHOP, "bob"), 2, 1, TODAY);
  relay_store_acknowledge (self->store, SHOP, ids, G_N_ELEMENTS (ids));
  commit (self);

  assert_counts (self, self->shop, 1, 0);
  g_assert_cmpuint (get_oldest_id (self, self->shop), ==, 3);
  g_assert_cmpuint (get_oldest_id (self, self->mail), ==, 6);
  g_assert_cmpuint (get_oldest_id (self, save_app (self, SHOP, "bob")), ==, 8);
}

static void
test_old_entries_expire (Fixture *self, gconstpointer unused)
{
  append (self, self->shop, 3, 1, TODAY - RELAY_INBOX_TIME - 1);
  append (self, self->shop, 2, 1, TODAY - RELAY_INBOX_TIME + 1);
  relay_store_expire (self->store, TODAY);
  commit (self);
  assert_counts (self, self->shop, 2, 3);
}

static gboolean
note (Fixture *self, gint64 inbox, const char *id, const char *topic, gint64 received)
{
  return relay_store_note_message (self->store, inbox, id,
                                   &(RelayMessage){topic, .received = received});
}

static void
test_repeats (Fixture *self, gconstpointer unused)
{
  g_autofree char *long_id = g_strnfill (100000, 'a');

  g_assert_true (note (self, self->shop, "m", "news", TODAY));
  g_assert_true (note (self, self->shop, "m", "sport", TODAY));
  g_assert_true (note (self, self->mail, "m", "news", TODAY));
  relay_store_expire (self->store, TODAY + RELAY_REPEAT_TIME);
  g_assert_false (note (self, self->shop, "m", "news", TODAY + RELAY_REPEAT_TIME));
  g_assert_true (note (self, self->shop, "m", "news", TODAY + RELAY_REPEAT_TIME + 1));

  g_assert_true (note (self, self->shop, long_id, "news", TODAY));
  g_assert_false (note (self, self->shop, long_id, "news", TODAY));
  g_assert_true (note (self, self->shop, long_id + 1, "news", TODAY));
}

static void
test_space_is_given_back (Fixture *self, gconstpointer unused)
{
  guint64 ids[2000];

  append (self, self->shop, G_N_ELEMENTS (ids), 8 * RELAY_KIB, TODAY);
  g_assert_cmpuint (measure_files (self), >, 15 * RELAY_MIB);
  for (gsize i = 0; i < G_N_ELEMENTS (ids); i++)
    ids[i] = i + 1;
  relay_store_acknowledge (self->store, SHOP, ids, G_N_ELEMENTS (ids));
  commit (self);
  g_assert_cmpuint (measure_files (self), <, RELAY_MIB);
}

static void
test_old_ids_give_their_space_back (Fixture *self, gconstpointer unused)
{
  for (guint i = 0; i < 100000; i++) {
    g_autofree char *id = g_strdup_printf ("%060u", i);

    note (self, self->shop, id, "news", TODAY);
  }
  commit (self);
  g_assert_cmpuint (measure_files (self), >, 6 * RELAY_MIB);
  relay_store_expire (self->store, TODAY + RELAY_REPEAT_TIME + 1);
  commit (self);
  g_assert_cmpuint (measure_files (self), <, RELAY_MIB);
}

static void
test_ids_are_never_reused (Fixture *self, gconstpointer unused)
{
  append (self, self->shop, 3, 1, TODAY);
  relay_store_erase_app (self->store, SHOP);
  commit (self);
  relay_store_free (self->store);

  self->store = relay_store_open (self->folder, NULL);
  relay_store_begin (self->store);
  append (self, self->mail, 1, 1, TODAY);
  g_assert_cmpuint (get_oldest_id (self, self->mail), ==, 4);
}

int
main (int argc, char **argv)
{
  static const struct {
    const char *path;
    void (*run) (Fixture *self, gconstpointer unused);
    gboolean on_disk;
  } tests[] = {
      {"/store/limit/entries", test_entry_limit},
      {"/store/limit/bytes", test_byte_limit},
      {"/store/limit/reply", test_reply_size},
      {"/store/limit/age", test_old_entries_expire},
      {"/store/acknowledge", test_acknowledge},
      {"/store/repeats", test_repeats},
      {"/store/space/entries", test_space_is_given_back, TRUE},
      {"/store/space/ids", test_old_ids_give_their_space_back, TRUE},
      {"/store/ids-are-never-reused", test_ids_are_never_reused, TRUE},
  };

  g_test_init (&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (tests); i++)
    g_test_add (tests[i].path, Fixture, GINT_TO_POINTER (tests[i].on_disk), set_up, tests[i].run,
                tear_down);
  return g_test_run ();
}
