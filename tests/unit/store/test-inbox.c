/* The bounds of an inbox, repeats, and the size of the file. */
#include "core/limits.h"
#include "store-rig.h"

static void
append (Rig *self, gint64 inbox, guint count, gsize bytes, gint64 received)
{
  g_autofree guint8 *payload = g_malloc0 (bytes);

  for (guint i = 0; i < count; i++)
    relay_store_add_entry (self->store, inbox,
                           &(RelayMessage){"t", payload, bytes - 1, 1, received}, NULL);
  rig_commit (self);
}

static void
assert_counts (Rig *self, gint64 inbox, guint64 pending, guint64 dropped)
{
  RelayCounters counters = relay_store_get_counters (self->store, inbox);

  g_assert_cmpuint (counters.pending, ==, pending);
  g_assert_cmpuint (counters.dropped, ==, dropped);
}

static guint64
get_oldest_id (Rig *self, gint64 inbox)
{
  g_autoptr (GPtrArray) entries = relay_store_read (self->store, inbox, 0, 1);

  g_assert_cmpuint (entries->len, ==, 1);
  return ((RelayEntry *) entries->pdata[0])->id;
}

static void
assert_drops_told (Rig *self, gint64 inbox, gint64 missed)
{
  g_auto (GStrv) apps = relay_store_take_apps_with_drops (self->store);

  g_assert_cmpstrv (apps, ((const char *[]){SHOP, NULL}));
  g_assert_null (relay_store_take_apps_with_drops (self->store));
  g_assert_cmpint (relay_store_get_counters (self->store, inbox).missed, ==, missed);
}

static void
test_entry_limit (Rig *self, gconstpointer unused)
{
  append (self, self->mail, 1, 1, TODAY);
  append (self, self->shop, RELAY_INBOX_ENTRIES, 1, TODAY);
  assert_counts (self, self->shop, RELAY_INBOX_ENTRIES, 0);

  g_assert_null (relay_store_take_apps_with_drops (self->store));

  append (self, self->shop, 7, 1, TODAY + 5);
  assert_drops_told (self, self->shop, TODAY + 5);
  assert_counts (self, self->shop, RELAY_INBOX_ENTRIES, 7);
  g_assert_cmpuint (get_oldest_id (self, self->shop), ==, 9);
  assert_counts (self, self->mail, 1, 0);
}

static void
test_byte_limit (Rig *self, gconstpointer unused)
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
test_reply_size (Rig *self, gconstpointer unused)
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
test_acknowledge (Rig *self, gconstpointer unused)
{
  const guint64 ids[] = {G_MAXUINT64, 0, 4, 5, 6, 7, 1, 1, 2, 99};

  append (self, self->shop, 5, 1, TODAY);
  append (self, self->mail, 1, 1, TODAY);
  append (self, rig_save_app (self, SHOP, "bob"), 2, 1, TODAY);
  relay_store_acknowledge (self->store, SHOP, ids, G_N_ELEMENTS (ids));
  rig_commit (self);

  assert_counts (self, self->shop, 1, 0);
  g_assert_cmpuint (get_oldest_id (self, self->shop), ==, 3);
  g_assert_cmpuint (get_oldest_id (self, self->mail), ==, 6);
  g_assert_cmpuint (get_oldest_id (self, rig_save_app (self, SHOP, "bob")), ==, 8);
}

/* Returns how many transactions it took. */
static guint
acknowledge_in_parts (Rig *self, const guint64 *ids, gsize count)
{
  guint parts = 0;

  for (gsize finished = 0; finished < count; parts++) {
    finished += relay_store_acknowledge (self->store, SHOP, ids + finished, count - finished);
    rig_commit (self);
  }
  return parts;
}

static void
test_acknowledge_in_parts (Rig *self, gconstpointer unused)
{
  const gsize count = 3 * (gsize) RELAY_MAX_REPLY_ENTRIES;
  g_autofree guint64 *ids = g_new (guint64, count);
  gint64 later = rig_save_app (self, SHOP, "bob");

  for (gsize i = 0; i < count; i++)
    ids[i] = i + 1;
  append (self, self->shop, 4, RELAY_MIB, TODAY);
  append (self, self->mail, 1, 1, TODAY);
  append (self, later, 5, RELAY_MIB, TODAY);

  g_assert_cmpuint (acknowledge_in_parts (self, ids, 9), ==, 4);
  assert_counts (self, self->shop, 0, 0);
  assert_counts (self, later, 1, 0);
  g_assert_cmpuint (acknowledge_in_parts (self, ids, count), ==, 3);
  assert_counts (self, later, 0, 0);
  assert_counts (self, self->mail, 1, 0);
}

static void
test_old_entries_expire (Rig *self, gconstpointer unused)
{
  append (self, self->shop, 3, 1, TODAY - RELAY_INBOX_TIME - 1);
  append (self, self->shop, 2, 1, TODAY - RELAY_INBOX_TIME + 1);
  rig_expire (self, TODAY);
  assert_counts (self, self->shop, 2, 3);
  assert_drops_told (self, self->shop, TODAY);
}

static void
test_a_future_date_counts_as_now (Rig *self, gconstpointer unused)
{
  const gint64 future = TODAY + 1000 * G_TIME_SPAN_DAY;

  relay_store_set_missed (self->store, self->shop, future);
  append (self, self->shop, 1, 1, future);
  append (self, self->shop, 3, 1, TODAY - RELAY_INBOX_TIME - 1);
  append (self, self->shop, 1, 1, TODAY);
  rig_expire (self, TODAY);
  assert_counts (self, self->shop, 2, 3);
  assert_drops_told (self, self->shop, TODAY);
  g_assert_cmpint (relay_store_get_counters (self->store, self->shop).last_received, ==, TODAY);
}

static gboolean
note (Rig *self, gint64 inbox, const char *id, const char *topic, gint64 received)
{
  return relay_store_note_message (self->store, inbox, id,
                                   &(RelayMessage){topic, .received = received});
}

static void
test_repeats (Rig *self, gconstpointer unused)
{
  g_autofree char *long_id = g_strnfill (100000, 'a');

  g_assert_true (note (self, self->shop, "m", "news", TODAY));
  g_assert_true (note (self, self->shop, "m", "sport", TODAY));
  g_assert_true (note (self, self->mail, "m", "news", TODAY));
  rig_expire (self, TODAY + RELAY_REPEAT_TIME);
  g_assert_false (note (self, self->shop, "m", "news", TODAY + RELAY_REPEAT_TIME));
  g_assert_true (note (self, self->shop, "m", "news", TODAY + RELAY_REPEAT_TIME + 1));

  g_assert_true (note (self, self->shop, long_id, "news", TODAY));
  g_assert_false (note (self, self->shop, long_id, "news", TODAY));
  g_assert_true (note (self, self->shop, long_id + 1, "news", TODAY));
}

static void
test_space_is_given_back (Rig *self, gconstpointer unused)
{
  guint64 ids[2000];

  append (self, self->shop, G_N_ELEMENTS (ids), 8 * RELAY_KIB, TODAY);
  g_assert_cmpuint (rig_measure_database (self), >, 15 * RELAY_MIB);
  for (gsize i = 0; i < G_N_ELEMENTS (ids); i++)
    ids[i] = i + 1;
  acknowledge_in_parts (self, ids, G_N_ELEMENTS (ids));
  rig_maintain (self);
  g_assert_cmpuint (rig_measure_database (self), <, RELAY_MIB);
}

static void
test_old_ids_give_their_space_back (Rig *self, gconstpointer unused)
{
  for (guint i = 0; i < 100000; i++) {
    g_autofree char *id = g_strdup_printf ("%060u", i);

    note (self, self->shop, id, "news", TODAY);
  }
  rig_commit (self);
  g_assert_cmpuint (rig_measure_database (self), >, 6 * RELAY_MIB);
  rig_expire (self, TODAY + RELAY_REPEAT_TIME + 1);
  g_assert_cmpuint (rig_measure_database (self), <, RELAY_MIB);
}

static void
test_ids_are_never_reused (Rig *self, gconstpointer unused)
{
  append (self, self->shop, 3, 1, TODAY);
  relay_store_erase_app (self->store, SHOP);
  rig_maintain (self);
  rig_reopen (self);
  append (self, self->mail, 1, 1, TODAY);
  g_assert_cmpuint (get_oldest_id (self, self->mail), >, 3);
}

static void
test_actions_are_never_dropped (Rig *self, gconstpointer unused)
{
  const RelayMessage old = {"t", .received = TODAY - 2 * RELAY_INBOX_TIME};
  const RelayInteraction press = {.action = "answer", .reply = "On my way"};
  g_autoptr (GPtrArray) entries = NULL;
  const RelayEntry *entry;

  relay_store_add_entry (self->store, self->shop, &old, &press);
  append (self, self->shop, RELAY_INBOX_ENTRIES, 1, old.received);
  relay_store_add_entry (self->store, self->shop, &old, &press);
  rig_commit (self);
  assert_counts (self, self->shop, RELAY_INBOX_ENTRIES, 2);
  rig_expire (self, TODAY);
  assert_counts (self, self->shop, 2, RELAY_INBOX_ENTRIES);

  entries = relay_store_read (self->store, self->shop, 0, 9);
  g_assert_cmpuint (entries->len, ==, 2);
  entry = entries->pdata[0];
  g_assert_cmpuint (entry->id, ==, 1);
  g_assert_false (entry->interaction.opened);
  g_assert_cmpstr (entry->interaction.action, ==, press.action);
  g_assert_cmpstr (entry->interaction.reply, ==, press.reply);

  relay_store_consume (self->store, self->shop, entries);
  rig_commit (self);
  assert_counts (self, self->shop, 0, RELAY_INBOX_ENTRIES);
}

static void
test_entries_far_apart_are_read_in_order (Rig *self, gconstpointer unused)
{
  static const guint64 ids[] = {1, 4095, 4096, 4097, 8191, 20000};
  guint64 after = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (ids); after = ids[i++]) {
    append (self, self->mail, (guint) (ids[i] - after - 1), 1, TODAY);
    append (self, self->shop, 1, 1, TODAY);
  }
  for (gsize skipped = 0; skipped <= G_N_ELEMENTS (ids); skipped++) {
    g_autoptr (GPtrArray) entries =
        relay_store_read (self->store, self->shop, skipped > 0 ? ids[skipped - 1] : 0, 99);

    g_assert_cmpuint (entries->len, ==, G_N_ELEMENTS (ids) - skipped);
    for (guint i = 0; i < entries->len; i++)
      g_assert_cmpuint (((RelayEntry *) entries->pdata[i])->id, ==, ids[skipped + i]);
  }
}

static void
test_dates_only_move_forward (Rig *self, gconstpointer unused)
{
  RelayCounters counters;

  for (gint64 date = TODAY; date >= TODAY - 10; date -= 10) {
    relay_store_set_missed (self->store, self->shop, date + 1);
    relay_store_set_last_received (self->store, self->shop, date + 2);
    relay_store_set_last_connected (self->store, self->shop, date + 3);
    rig_commit (self);
  }
  counters = relay_store_get_counters (self->store, self->shop);
  g_assert_cmpint (counters.missed, ==, TODAY + 1);
  g_assert_cmpint (counters.last_received, ==, TODAY + 2);
  g_assert_cmpint (counters.last_connected, ==, TODAY + 3);
}

static void
test_former_inbox_keeps_its_ids (Rig *self, gconstpointer unused)
{
  g_assert_true (note (self, self->shop, "m", "news", TODAY));
  rig_save_app (self, SHOP, "bob");
  rig_expire (self, TODAY + RELAY_REPEAT_TIME);
  g_assert_false (note (self, rig_save_app (self, SHOP, "ada"), "m", "news", TODAY + 1));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  rig_add_test ("/store/limit/entries", test_entry_limit);
  rig_add_test ("/store/limit/bytes", test_byte_limit);
  rig_add_test ("/store/limit/reply", test_reply_size);
  rig_add_test ("/store/limit/age", test_old_entries_expire);
  rig_add_test ("/store/limit/future", test_a_future_date_counts_as_now);
  rig_add_test ("/store/limit/actions", test_actions_are_never_dropped);
  rig_add_test ("/store/read", test_entries_far_apart_are_read_in_order);
  rig_add_test ("/store/acknowledge", test_acknowledge);
  rig_add_test ("/store/acknowledge-in-parts", test_acknowledge_in_parts);
  rig_add_test ("/store/dates", test_dates_only_move_forward);
  rig_add_test ("/store/repeats/within-time", test_repeats);
  rig_add_test ("/store/repeats/former-inbox", test_former_inbox_keeps_its_ids);
  rig_add_disk_test ("/store/space/entries", test_space_is_given_back);
  rig_add_disk_test ("/store/space/ids", test_old_ids_give_their_space_back);
  rig_add_disk_test ("/store/ids-are-never-reused", test_ids_are_never_reused);
  return g_test_run ();
}
