/* Fetching images from a loopback server, and the bounds of their cache. */
#include "notifications/images.h"

#include "net/connector.h"
#include "notifier-rig.h"

#define IMAGE "200 OK\r\nContent-Type: image/png\r\n"
#define MOVED "302 Found\r\nSet-Cookie: a=b\r\nLocation: "

/* The server is a plain socket service, because SoupServer 3.2 leaks each connection. */
static const struct {
  const char *request;
  const char *head;
  gsize size;
} answers[] = {
    {"GET /small", IMAGE, 10},
    {"GET /large ", IMAGE "Content-Length: 5242880\r\n", RELAY_MAX_IMAGE_SIZE},
    {"GET /large-unannounced ", IMAGE, RELAY_MAX_IMAGE_SIZE},
    {"GET /too-large ", IMAGE "Content-Length: 5242881\r\n", RELAY_MAX_IMAGE_SIZE + 1},
    {"GET /too-large-unannounced ", IMAGE, RELAY_MAX_IMAGE_SIZE + 1},
    {"GET /cut-off ", IMAGE "Content-Length: 20\r\n", 10},
    {"GET /empty ", IMAGE, 0},
    {"GET /untyped ", "200 OK\r\n", 10},
    {"GET /page ", "200 OK\r\nContent-Type: text/html\r\n", 10},
    {"GET /moved ", MOVED "small\r\n", 0},
    {"GET /to-file ", MOVED "file:/a.png\r\n", 0},
    {"GET /loop ", MOVED "/loop\r\n", 0},
    {"GET /locked ", "401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"images\"\r\n", 0},
};

static int requests; /* (atomic) */

typedef struct {
  Rig rig;
  RelayConnector *connector;
  RelayImages *images;
  const char *endpoint;
  const char *broker_host;
  GSocketService *server;
  char *base;
  guint ended;
  char *path;
} Fixture;

static void
answer (GOutputStream *output, const char *head, gsize size)
{
  g_autofree char *body = g_malloc0 (size + 1);

  if (g_output_stream_printf (output, NULL, NULL, NULL, "HTTP/1.1 %sConnection: close\r\n\r\n",
                              head))
    g_output_stream_write_all (output, body, size, NULL, NULL, NULL);
}

static gboolean
serve (GThreadedSocketService *server, GIOStream *connection, GObject *source, gpointer user_data)
{
  g_autoptr (GDataInputStream) input =
      g_data_input_stream_new (g_io_stream_get_input_stream (connection));
  g_autoptr (GString) request = g_string_new (NULL);

  while (!g_str_has_suffix (request->str, "\r\n\r\n")) {
    g_autofree char *line = g_data_input_stream_read_line (input, NULL, NULL, NULL);

    g_assert_nonnull (line);
    g_string_append_printf (request, "%s\n", line);
  }
  g_assert_null (strstr (request->str, "\nAuthorization:"));
  g_assert_null (strstr (request->str, "\nCookie:"));
  g_atomic_int_inc (&requests);
  g_main_context_wakeup (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (answers); i++) {
    if (g_str_has_prefix (request->str, answers[i].request)) {
      answer (g_io_stream_get_output_stream (connection), answers[i].head, answers[i].size);
      return TRUE;
    }
  }
  /* Any other is kept waiting until it hangs up. */
  g_data_input_stream_read_byte (input, NULL, NULL);
  return TRUE;
}

static void
set_up (Fixture *f, gconstpointer data)
{
  g_autoptr (GSocketAddress) loopback = g_inet_socket_address_new_from_string ("127.0.0.1", 0);
  g_autoptr (GSocketAddress) bound = NULL;

  rig_init (&f->rig);
  g_atomic_int_set (&requests, 0);
  f->connector = relay_net_connector_new (NULL, NULL);
  f->images = relay_images_new (&f->rig.time->clock, f->connector);
  f->endpoint = "";
  f->broker_host = "127.0.0.1";
  f->server = g_threaded_socket_service_new (-1);
  g_signal_connect (f->server, "run", G_CALLBACK (serve), NULL);
  g_assert_true (g_socket_listener_add_address (G_SOCKET_LISTENER (f->server), loopback,
                                                G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, NULL,
                                                &bound, NULL));
  f->base = g_strdup_printf ("http://user:password@127.0.0.1:%u",
                             g_inet_socket_address_get_port (G_INET_SOCKET_ADDRESS (bound)));
}

static void
tear_down (Fixture *f, gconstpointer data)
{
  relay_images_free (f->images);
  relay_net_connector_free (f->connector);
  g_socket_service_stop (f->server);
  while (g_main_context_iteration (NULL, FALSE))
    continue;
  g_object_unref (f->server);
  g_free (f->base);
  g_free (f->path);
  rig_clear (&f->rig);
}

static void
on_fetched (const char *path, gpointer user_data)
{
  Fixture *f = user_data;

  f->ended++;
  g_free (f->path);
  f->path = g_strdup (path);
}

/* A `url` that starts with a slash is on the test's server. */
static RelayFetch *
start (Fixture *f, const char *url, gboolean allow_http)
{
  g_autofree char *whole = g_strconcat (*url == '/' ? f->base : "", url, NULL);
  g_autofree char *push_url =
      g_strdup_printf ("%s://%s/v1", allow_http ? "ws" : "wss", f->broker_host);

  return relay_images_fetch (f->images, SHOP, &(RelayImageSource){whole, f->endpoint, push_url},
                             on_fetched, f);
}

static gboolean
fetches (Fixture *f, const char *url, gboolean allow_http)
{
  RelayFetch *fetch = start (f, url, allow_http);

  f->ended = 0;
  RUN_UNTIL (&f->rig, f->ended > 0);
  relay_fetch_free (fetch);
  return f->path != NULL;
}

static void
test_accepted (Fixture *f, gconstpointer data)
{
  static const char *const urls[] = {"/small",   "/moved",
                                     "/untyped", "/small b?c=é f\r\nCookie: g\n",
                                     "/large",   "/large-unannounced"};

  for (gsize i = 0; i < G_N_ELEMENTS (urls); i++) {
    g_autofree char *bytes = NULL;
    gsize size;

    g_test_message ("%s", urls[i]);
    g_assert_true (fetches (f, urls[i], TRUE));
    g_assert_true (g_file_get_contents (f->path, &bytes, &size, NULL));
    g_assert_cmpuint (size, ==, strstr (urls[i], "large") != NULL ? RELAY_MAX_IMAGE_SIZE : 10);
  }
}

static void
test_refused (Fixture *f, gconstpointer data)
{
  static const char *const urls[] = {"/too-large",
                                     "/too-large-unannounced",
                                     "/empty",
                                     "/page",
                                     "/loop",
                                     "/locked",
                                     "/to-file",
                                     "/cut-off",
                                     "file:/a",
                                     "a.png",
                                     "http:",
                                     "http://",
                                     "data:image/png,a",
                                     "http://[",
                                     "http://127.0.0.1 /a",
                                     "http://127.0.0.1%20/a",
                                     "https:a"};

  for (gsize i = 0; i < G_N_ELEMENTS (urls); i++) {
    g_test_message ("%s", urls[i]);
    g_assert_false (fetches (f, urls[i], TRUE));
  }
}

static void
test_http_is_not_even_asked (Fixture *f, gconstpointer data)
{
  g_assert_false (fetches (f, "/small", FALSE));
  g_assert_cmpint (g_atomic_int_get (&requests), ==, 0);
}

static void
test_api_host (Fixture *f, gconstpointer data)
{
  g_autofree char *endpoint = g_strconcat (f->base, "/v1", NULL);

  f->endpoint = endpoint;
  g_assert_true (fetches (f, "http://127.0.0.1/small?token=a%2Bb", TRUE));
  g_assert_true (fetches (f, "https://127.0.0.1/moved", FALSE));
  g_assert_false (fetches (f, "http://localhost/small", FALSE));
  g_assert_false (fetches (f, "ftp://127.0.0.1/small", TRUE));
  g_assert_cmpint (g_atomic_int_get (&requests), ==, 3);
}

/* The broker is only a name here: nothing dials it. */
static void
test_no_more_private_than_the_broker (Fixture *f, gconstpointer data)
{
  f->broker_host = "192.0.2.1";
  g_assert_false (fetches (f, "/small", TRUE));
  g_assert_cmpint (g_atomic_int_get (&requests), ==, 0);
  f->endpoint = f->base;
  g_assert_true (fetches (f, "/moved", TRUE));
}

static void
test_slots_and_deadline (Fixture *f, gconstpointer data)
{
  g_autoptr (GPtrArray) all = g_ptr_array_new_with_free_func ((GDestroyNotify) relay_fetch_free);

  for (guint i = 0; i < RELAY_MAX_DOWNLOADS; i++)
    g_ptr_array_add (all, start (f, "/slow", TRUE));
  f->rig.time->now += SECOND;
  g_ptr_array_add (all, start (f, "/small", TRUE));
  RUN_UNTIL (&f->rig, g_atomic_int_get (&requests) >= RELAY_MAX_DOWNLOADS);
  g_assert_cmpint (g_atomic_int_get (&requests), ==, RELAY_MAX_DOWNLOADS);
  g_assert_cmpuint (f->ended, ==, 0);

  g_assert_cmpint (fake_clock_next_due (f->rig.time), ==, f->rig.time->now + 2 * SECOND);
  f->rig.time->now += 2 * SECOND;
  RUN_UNTIL (&f->rig, f->ended == all->len);
  g_assert_nonnull (f->path);
}

static char *
save (const char *app, guint number, gsize size)
{
  g_autofree guint *data = g_malloc0 (size);
  g_autoptr (GBytes) image = g_bytes_new_static (data, size);

  *data = number;
  return relay_image_cache_save (app, image, NULL);
}

static guint
count_cached_files (void)
{
  g_autofree char *folder = g_build_filename (g_get_user_cache_dir (), "push-relay/images", NULL);
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  guint count = 0;

  while (g_dir_read_name (dir) != NULL)
    count++;
  return count;
}

static void
test_cache_bounds (void)
{
  for (guint i = 0; i < RELAY_CACHE_FILES + 5; i++)
    g_free (save (SHOP, i, sizeof (guint)));
  g_assert_cmpuint (count_cached_files (), ==, RELAY_CACHE_FILES);

  relay_image_cache_erase (SHOP);
  for (guint i = 0; i < 12; i++) {
    g_autofree char *path = save (SHOP, i, RELAY_MAX_IMAGE_SIZE);

    g_assert_true (g_file_test (path, G_FILE_TEST_EXISTS));
  }
  g_assert_cmpuint (count_cached_files (), ==, RELAY_CACHE_BYTES / RELAY_MAX_IMAGE_SIZE);
}

static void
test_cache_erase (void)
{
  g_autofree char *shop = save (SHOP, 1, sizeof (guint));
  g_autofree char *profile = save (SHOP "/second", 1, sizeof (guint));

  relay_image_cache_erase (SHOP);
  g_assert_false (g_file_test (shop, G_FILE_TEST_EXISTS));
  g_assert_true (g_file_test (profile, G_FILE_TEST_EXISTS));
}

#define ADD(path, test) g_test_add ("/images/" path, Fixture, NULL, set_up, test, tear_down)

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD ("accepted", test_accepted);
  ADD ("refused", test_refused);
  ADD ("http-is-not-even-asked", test_http_is_not_even_asked);
  ADD ("api-host", test_api_host);
  ADD ("no-more-private-than-the-broker", test_no_more_private_than_the_broker);
  ADD ("slots-and-deadline", test_slots_and_deadline);
  g_test_add_func ("/images/cache-bounds", test_cache_bounds);
  g_test_add_func ("/images/cache-erase", test_cache_erase);
  return rig_run_tests ();
}
