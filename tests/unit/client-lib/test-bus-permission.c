/* Which Flatpaks are told that they lack the permission to talk to the daemon. */
#include "client-lib/daemon-call.h"

#include <glib/gstdio.h>

#define POLICY "[Session Bus Policy]\n"

static void
test_policies (void)
{
  static const struct {
    const char *info;
    gboolean lacks;
  } cases[] = {
      {"[Application]\nname=org.example.Shop\n", TRUE},
      {POLICY "org.pushrelay.Relay1=talk\n", FALSE},
      {POLICY "org.pushrelay.Relay1=own\n", FALSE},
      {POLICY "org.pushrelay.Relay1=see\n", TRUE},
      {POLICY "org.pushrelay.Relay1=none\n", TRUE},
      {POLICY "org.pushrelay.Relay=talk\n", TRUE},
      {POLICY "org.pushrelay.*=talk\n", FALSE},
      {POLICY "org.pushrelay.Relay1.*=talk\n", FALSE},
      {POLICY "org.push.*=talk\n", TRUE},
      {"[System Bus Policy]\norg.pushrelay.Relay1=talk\n", TRUE},
      {"[Context]\nsockets=x11;session-bus;\n", FALSE},
      {"[Context]\nsockets=x11;\n", TRUE},
  };
  g_autofree char *folder = g_dir_make_tmp (NULL, NULL);
  g_autofree char *path = g_build_filename (folder, "info", NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_test_message ("%s", cases[i].info);
    g_assert_true (g_file_set_contents (path, cases[i].info, -1, NULL));
    g_assert_cmpint (client_lacks_bus_permission (path), ==, cases[i].lacks);
  }
  g_unlink (path);
  g_assert_false (client_lacks_bus_permission (path));
  g_rmdir (folder);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/bus-permission/policies", test_policies);
  return g_test_run ();
}
