/* A URL is refused, or has a normal form that stays as it is and is safe in an HTTP request. */
#include "fuzz.h"

#include "appwrite/endpoint.h"

#include <string.h>

static void
check (char *(*convert) (const char *, GError **), const char *text)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *url = convert (text, &error);

  if (!url) {
    fuzz_check_text (error->message);
    return;
  }

  for (const char *at = url; *at; at++)
    g_assert_true (g_ascii_isgraph (*at));
  g_assert_cmpuint (appwrite_push_url_get_default_port (url), >, 0);

  /* Escapes and "push." make it longer, which can take it past the limit on a URL or a host. */
  if (strlen (url) > 255)
    return;

  g_autofree char *again = appwrite_push_url_normalize (url, NULL);
  g_assert_cmpstr (again, ==, url);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *text = g_strndup ((const char *) data, size);

  check (appwrite_push_url_normalize, text);
  check (appwrite_push_url_from_endpoint, text);
  return 0;
}
