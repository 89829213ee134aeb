/* App records, and the topics that are left over in a broker's session. */
#include "store-rig.h"

static void
describe_app (const RelayAppRecord *record, gint64 inbox, gpointer text)
{
  g_string_append_printf (text, "%s %s,%s,%s,%s,%s\n", record->name, record->endpoint,
                          record->provider, record->dial_url, record->client_id_suffix,
                          record->data_marker);
}

static void
test_apps_load_in_order_of_first_sign_in (Rig *self, gconstpointer unused)
{
  g_autoptr (GString) text = g_string_new (NULL);

  rig_save_app (self, "org.example.Chat", "ada");
  relay_store_save_app (self->store,
                        &(RelayAppRecord){SHOP, "ws://broker.invalid", "shop", "bob", "",
                                          .credential_key = "key", .signed_in = TODAY,
                                          .endpoint = "e", .provider = "p", .dial_url = "d",
                                          .client_id_suffix = "c", .data_marker = "m"});
  rig_reopen (self);
  relay_store_load_apps (self->store, describe_app, text);
  g_assert_cmpstr (text->str, ==, SHOP " e,p,d,c,m\n" MAIL " ,,,,\norg.example.Chat ,,,,\n");
}

static void
assert_leftovers (Rig *self, const char *account, const char *expected)
{
  g_auto (GStrv) topics = relay_store_list_leftovers (self->store, account);
  g_autofree char *found = g_strjoinv (" ", topics);

  g_assert_cmpstr (found, ==, expected);
}

static void
test_leftovers (Rig *self, gconstpointer unused)
{
  relay_store_add_leftover (self->store, "one", SHOP, "both");
  relay_store_add_leftover (self->store, "one", MAIL, "both");
  relay_store_add_leftover (self->store, "one", SHOP, "offers");
  relay_store_add_leftover (self->store, "one", NULL, "orphan");
  relay_store_add_leftover (self->store, "two", MAIL, "both");
  assert_leftovers (self, "one", "both offers orphan");

  relay_store_erase_app (self->store, SHOP);
  assert_leftovers (self, "one", "both orphan");
  relay_store_remove_leftover (self->store, "one", "both");
  assert_leftovers (self, "one", "orphan");
  assert_leftovers (self, "none", "");
  assert_leftovers (self, "two", "both");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  rig_add_disk_test ("/store/apps/order", test_apps_load_in_order_of_first_sign_in);
  rig_add_test ("/store/apps/leftovers", test_leftovers);
  return g_test_run ();
}
