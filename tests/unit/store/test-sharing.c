/* What a message for many apps costs, and how long its one copy lasts. */
#include "core/limits.h"
#include "store-rig.h"

#define APPS 250

static void
save_apps (Rig *self, gint64 *inboxes)
{
  for (guint i = 0; i < APPS; i++) {
    g_autofree char *name = g_strdup_printf ("org.example.App%u", i);

    inboxes[i] = rig_save_app (self, name, "ada");
  }
  rig_commit (self);
}

static void
deliver_to_all (Rig *self, const gint64 *inboxes, guint number, gsize bytes)
{
  g_autofree char *id = g_strdup_printf ("%020u", number);
  g_autofree guint8 *payload = g_malloc0 (bytes);
  RelayMessage message = {"users/ada", payload, bytes, 1, TODAY};

  for (guint i = 0; i < APPS; i++) {
    relay_store_share_message (self->store, &message);
    g_assert_true (relay_store_note_message (self->store, inboxes[i], id, &message));
    g_assert_true (relay_store_note_notification (self->store, inboxes[i], id, &message));
    relay_store_add_entry (self->store, inboxes[i], &message, NULL);
  }
}

static void
test_large_message_is_written_once (Rig *self, gconstpointer unused)
{
  gint64 inboxes[APPS];
  gsize before;

  save_apps (self, inboxes);
  before = rig_measure_writes ();
  deliver_to_all (self, inboxes, 0, RELAY_MIB);
  rig_commit (self);
  g_assert_cmpuint (rig_measure_writes () - before, <, 2 * RELAY_MIB);
}

static void
test_small_message_changes_few_pages (Rig *self, gconstpointer unused)
{
  gint64 inboxes[APPS];
  guint number = 0;
  gsize before;

  save_apps (self, inboxes);
  while (!relay_store_should_commit (self->store))
    deliver_to_all (self, inboxes, number++, 250);
  g_assert_cmpuint (number, <, 10);
  while (number < 200)
    deliver_to_all (self, inboxes, number++, 250);
  rig_reopen (self);

  before = rig_measure_writes ();
  for (guint i = 0; i < 8; i++) {
    deliver_to_all (self, inboxes, number++, 250);
    rig_commit (self);
  }
  /* With a shelf for each app it would be 6 MiB. */
  g_assert_cmpuint ((rig_measure_writes () - before) / 8, <, 5 * RELAY_MIB / 2);
}

/* Returns how many bytes it wrote. */
static gsize
erase (Rig *self, const char *app)
{
  gsize before = rig_measure_writes ();

  relay_store_erase_app (self->store, app);
  rig_maintain (self);
  return rig_measure_writes () - before;
}

static void
test_erasing_one_of_many_apps_changes_few_pages (Rig *self, gconstpointer unused)
{
  gint64 inboxes[APPS];

  save_apps (self, inboxes);
  for (guint number = 0; number < 100; number++)
    deliver_to_all (self, inboxes, number, 20);
  rig_reopen (self);
  g_assert_cmpuint (erase (self, "org.example.App200"), <, rig_measure_database (self) / 3);

  for (guint i = 0; i < APPS; i++) {
    g_autoptr (GPtrArray) entries =
        relay_store_read (self->store, inboxes[i], 3 * (guint64) APPS, 999);

    g_assert_cmpuint (entries->len, ==, i == 200 ? 0 : 97);
    if (entries->len == 0)
      continue;
    g_assert_cmpuint (((RelayEntry *) entries->pdata[0])->id, ==, 3 * APPS + i + 1);
    relay_store_consume (self->store, inboxes[i], entries);
    rig_commit (self);
    g_assert_cmpuint (relay_store_get_counters (self->store, inboxes[i]).pending, ==, 3);
  }
}

/* Erasing any app empties the log, which has old versions of pages. */
static gboolean
is_stored (Rig *self, const char *text)
{
  relay_store_erase_app (self->store, "org.example.Other");
  rig_maintain (self);
  return rig_count_in_files (self, text) > 0;
}

static void
test_copy_lasts_while_an_entry_has_it (Rig *self, gconstpointer unused)
{
  g_autoptr (GVariant) properties = g_variant_ref_sink (g_variant_new_parsed ("[('a', 'b')]"));
  RelayMessage message = {"t", (const guint8 *) "marmalade", 9, 1, TODAY, "text/plain", properties};
  g_autoptr (GPtrArray) entries = NULL;
  const RelayMessage *found;

  relay_store_share_message (self->store, &message);
  relay_store_add_entry (self->store, self->shop, &message, NULL);
  relay_store_add_entry (self->store, self->mail, &message, NULL);
  rig_commit (self);
  relay_store_erase_app (self->store, SHOP);
  g_assert_true (is_stored (self, "marmalade"));

  entries = relay_store_read (self->store, self->mail, 0, 1);
  found = &((RelayEntry *) entries->pdata[0])->message;
  g_assert_cmpmem (found->payload, found->payload_length, "marmalade", 9);
  g_assert_cmpstr (found->content_type, ==, "text/plain");
  g_assert_cmpvariant (found->user_properties, properties);

  relay_store_consume (self->store, self->mail, entries);
  g_assert_false (is_stored (self, "marmalade"));
}

static void
test_copy_that_nobody_took_is_not_kept (Rig *self, gconstpointer unused)
{
  relay_store_share_message (self->store, &(RelayMessage){"t", (const guint8 *) "marmalade", 9});
  g_assert_false (is_stored (self, "marmalade"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  rig_add_disk_test ("/store/sharing/large", test_large_message_is_written_once);
  rig_add_disk_test ("/store/sharing/small", test_small_message_changes_few_pages);
  rig_add_disk_test ("/store/sharing/erasing", test_erasing_one_of_many_apps_changes_few_pages);
  rig_add_disk_test ("/store/sharing/lifetime", test_copy_lasts_while_an_entry_has_it);
  rig_add_disk_test ("/store/sharing/unused", test_copy_that_nobody_took_is_not_kept);
  return g_test_run ();
}
