/* Where `login` looks for a broker. Nothing is dialled here. */
#include "tools/doctor/probe.h"

static void
test_addresses (void)
{
  static const char *const cases[][2] = {
      {" https://Example.org/v1/ ", "wss://push.example.org/v1 wss://example.org:8084 "
                                    "mqtts://example.org mqtts://push.example.org"},
      {"http://example.org:81/v1", "ws://push.example.org:81/v1 wss://example.org:8084 "
                                   "mqtts://example.org mqtts://push.example.org"},
      {"https://fra.cloud.appwrite.io/v1", "wss://push.fra.cloud.appwrite.io/v1"},
      {"https://192.0.2.1/v1", "wss://192.0.2.1:8084 mqtts://192.0.2.1"},
      {"https://[2001:db8::1]/v1", "wss://[2001:db8::1]:8084 mqtts://[2001:db8::1]"},
      {"example.org/v1", ""},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_auto (GStrv) urls = doctor_list_broker_urls (cases[i][0]);
    g_autofree char *joined = g_strjoinv (" ", urls);

    g_assert_cmpstr (joined, ==, cases[i][1]);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/cli/discovery/addresses", test_addresses);
  return g_test_run ();
}
