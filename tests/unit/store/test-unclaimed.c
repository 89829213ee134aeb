/* How long the credentials of a lost database are kept. */
#include "secrets/secrets.h"
#include "tests/unit/daemon/home.h"

#define KEY "0a8532c6-750a-4b38-9f2b-1f5953fa2ae9"

static GDBusConnection *bus;

static char *
build_path (const char *name)
{
  return g_build_filename (g_get_home_dir (), name, NULL);
}

static void
create (const char *name)
{
  g_autofree char *path = build_path (name);

  g_assert_true (g_file_set_contents (path, "", 0, NULL));
}

static gboolean
exists (const char *name)
{
  g_autofree char *path = build_path (name);

  return g_file_test (path, G_FILE_TEST_EXISTS);
}

static void
run (gint64 expire_before)
{
  g_autoptr (RelayLiveConfig) config = relay_live_config_open (NULL, NULL);
  g_autoptr (RelaySecretStore) secrets =
      relay_secret_store_new (config, g_get_home_dir (), bus, NULL, NULL);

  secrets->open (secrets, (const char *[]){NULL});
  secrets->expire (secrets, expire_before);
}

static void
test_kept_until_they_expire (void)
{
  create ("credential-" KEY);
  create ("keyring-item-" KEY);
  create (RELAY_NEW_DATABASE_MARKER);
  for (guint i = 0; i < 2; i++) {
    run (g_get_real_time () - G_TIME_SPAN_DAY);
    g_assert_true (exists ("unclaimed-credential-" KEY));
    g_assert_true (exists ("unclaimed-keyring-item-" KEY));
  }

  run (g_get_real_time () + G_TIME_SPAN_DAY);
  g_assert_false (exists ("unclaimed-credential-" KEY) || exists ("credential-" KEY));
  /* This is now an erasure that waits for a keyring. */
  g_assert_true (exists ("keyring-item-" KEY));
}

int
main (int argc, char **argv)
{
  g_autoptr (GTestDBus) private_bus = g_test_dbus_new (G_TEST_DBUS_NONE);
  int status;

  g_test_init (&argc, &argv, NULL);
  g_test_dbus_up (private_bus);
  bus = g_bus_get_sync (G_BUS_TYPE_SESSION, NULL, NULL);
  add_test ("/unclaimed/kept-until-they-expire", test_kept_until_they_expire);
  status = run_tests ();
  g_object_unref (bus);
  g_test_dbus_stop (private_bus);
  return status;
}
