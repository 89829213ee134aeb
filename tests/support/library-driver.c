/* Does what the lines of its standard input say with one PushRelayClient, and prints what happens.
 * It is in C so that the sanitizers see the library at work. library.py drives it. */
#include "library-driver.h"

#include <glib-unix.h>
#include <locale.h>
#include <unistd.h>

static PushRelayClient *client;
static PushRelaySubscription *subscription; /* the newest */
static GCancellable *cancellable;           /* of the calls that are not waited for */
static GPtrArray *messages;                 /* all that were emitted */
static GMainLoop *loop;
static guint64 pause_at; /* the handler of this message, from 1, takes commands until `return` */
static gboolean pausing;

/* Unbuffered, so that the main loop sees every line that is left. */
static GStrv
read_command (void)
{
  g_autoptr (GString) line = g_string_new (NULL);
  char c;

  while (read (STDIN_FILENO, &c, 1) == 1) {
    if (c == '\n')
      return g_strsplit (line->str, "\t", -1);
    g_string_append_c (line, c);
  }
  return g_strsplit ("quit", "\t", -1);
}

const char *
driver_nick (GType type, int value)
{
  g_autoptr (GEnumClass) values = g_type_class_ref (type);

  return g_enum_get_value (values, value)->value_nick;
}

void
driver_print_error (const char *kind, const GError *error)
{
  if (error->domain == PUSH_RELAY_ERROR)
    g_print ("%s %s: %s\n", kind, driver_nick (PUSH_RELAY_TYPE_ERROR, error->code), error->message);
  else
    g_print ("%s %s: %d\n", kind, g_quark_to_string (error->domain), error->code);
}

gpointer
driver_make (GType type, GStrv words)
{
  GObject *object = g_object_new (type, NULL);

  for (; *words; words++) {
    g_auto (GStrv) pair = g_strsplit (*words, "=", 2);
    g_auto (GStrv) list = pair[1] ? g_strsplit (pair[1], ",", -1) : NULL;

    if (list && type == PUSH_RELAY_TYPE_MATCH)
      g_object_set (object, pair[0], list, NULL);
    else if (pair[1] && (g_str_equal (pair[1], "True") || g_str_equal (pair[1], "False")))
      g_object_set (object, pair[0], g_str_equal (pair[1], "True"), NULL);
    else if (pair[1])
      g_object_set (object, pair[0], pair[1], NULL);
  }
  return object;
}

GStrv
driver_pick_topics (GStrv words)
{
  g_autoptr (GStrvBuilder) topics = g_strv_builder_new ();

  for (; *words; words++) {
    if (!strchr (*words, '='))
      g_strv_builder_add (topics, *words);
  }
  return g_strv_builder_end (topics);
}

static char *
keep_subscription (PushRelaySubscription *handle)
{
  g_clear_object (&subscription);
  subscription = handle;
  return handle ? g_strjoinv (" ", (GStrv) push_relay_subscription_get_topics (handle)) : NULL;
}

static void
on_subscribed (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *topics = keep_subscription (
      push_relay_client_subscribe_finish (PUSH_RELAY_CLIENT (source), result, &error));

  if (error)
    driver_print_error ("subscribed", error);
  else
    g_print ("subscribed %s\n", topics);
}

static char *
describe_status (GError **error)
{
  g_autoptr (PushRelayStatus) status = push_relay_client_query_status_sync (client, NULL, error);

  if (!status)
    return NULL;
  return g_strdup_printf ("%s %s",
                          driver_nick (PUSH_RELAY_TYPE_STATE, push_relay_status_get_state (status)),
                          push_relay_status_get_user_id (status) ?: "-");
}

static char *
run_topic_call (const char *verb, GStrv words, GError **error)
{
  g_autoptr (PushRelayOptions) options = driver_make (PUSH_RELAY_TYPE_OPTIONS, words);
  g_auto (GStrv) picked = driver_pick_topics (words);
  const char *const *topics = *picked ? (const char *const *) picked : NULL;

  if (g_str_equal (verb, "subscribe"))
    return keep_subscription (
        push_relay_client_subscribe_sync (client, topics, options, NULL, error));
  if (g_str_equal (verb, "begin-subscribe"))
    push_relay_client_subscribe (client, topics, NULL, cancellable, on_subscribed, NULL);
  else if (g_str_equal (verb, "unsubscribe"))
    push_relay_client_unsubscribe_sync (client, topics, NULL, error);
  else if (g_str_equal (verb, "update"))
    push_relay_subscription_update_sync (subscription, options, NULL, error);
  else if (g_str_equal (verb, "drop"))
    push_relay_subscription_drop_sync (subscription, NULL, error);
  else
    g_error ("Unknown command %s", verb);
  return NULL;
}

static char *
run_call (const char *verb, GStrv words, GError **error)
{
  char *answer = NULL;

  if (driver_run_version_2 (client, verb, words, &answer, error) ||
      driver_run_scenario (client, verb, words))
    return answer;
  if (g_str_equal (verb, "status"))
    return describe_status (error);
  if (g_str_equal (verb, "version"))
    return push_relay_client_query_daemon_version_sync (client, NULL, error);
  if (g_str_equal (verb, "apps")) {
    g_auto (GStrv) apps = push_relay_client_list_apps_sync (client, NULL, error);
    return apps ? g_strjoinv (" ", apps) : NULL;
  }

  if (g_str_equal (verb, "sign-in")) {
    g_autoptr (PushRelayAccount) account = driver_make (PUSH_RELAY_TYPE_ACCOUNT, words);
    push_relay_client_sign_in_sync (client, account, NULL, error);
  } else if (g_str_equal (verb, "sign-out")) {
    push_relay_client_sign_out_sync (client, NULL, error);
  } else if (g_str_equal (verb, "mute")) {
    push_relay_client_set_muted_sync (client, g_str_equal (words[0], "True"), NULL, error);
  } else if (g_str_equal (verb, "withdraw")) {
    push_relay_client_withdraw_sync (client, words[0], NULL, error);
  } else if (g_str_equal (verb, "flush")) {
    push_relay_client_flush_sync (client, NULL, error);
  } else {
    return run_topic_call (verb, words, error);
  }
  return NULL;
}

static void on_message (PushRelayClient *source, PushRelayMessage *message, gpointer user_data);

static char *
run (const char *verb, GStrv words, GError **error)
{
  if (g_str_equal (verb, "connect"))
    g_signal_connect (client, words[0], G_CALLBACK (on_message), NULL);
  else if (g_str_equal (verb, "start"))
    push_relay_client_start_receiving (client);
  else if (g_str_equal (verb, "stop"))
    push_relay_client_stop_receiving (client);
  else if (g_str_equal (verb, "focus"))
    push_relay_client_set_focused (client, g_str_equal (words[0], "True"));
  else if (g_str_equal (verb, "hold"))
    push_relay_message_hold (messages->pdata[messages->len - 1]);
  else if (g_str_equal (verb, "acknowledge"))
    push_relay_client_acknowledge (client, messages->pdata[g_ascii_strtoull (words[0], NULL, 10)]);
  else if (g_str_equal (verb, "cancel"))
    g_cancellable_cancel (cancellable);
  else if (g_str_equal (verb, "pause-at"))
    pause_at = g_ascii_strtoull (words[0], NULL, 10);
  else if (g_str_equal (verb, "return"))
    pausing = FALSE;
  else if (g_str_equal (verb, "iterate"))
    g_main_context_iteration (NULL, FALSE);
  else if (g_str_equal (verb, "unref"))
    g_clear_object (&client);
  else if (g_str_equal (verb, "quit"))
    g_main_loop_quit (loop);
  else
    return run_call (verb, words, error);
  return NULL;
}

static void
obey (void)
{
  g_auto (GStrv) words = read_command ();
  g_autoptr (GError) error = NULL;
  g_autofree char *answer = run (words[0], words + 1, &error);

  if (error)
    driver_print_error ("answer", error);
  else
    g_print ("answer %s\n", answer ?: "ok");
  if (g_str_equal (words[0], "quit"))
    pausing = FALSE;
}

static void
on_message (PushRelayClient *source, PushRelayMessage *message, gpointer user_data)
{
  g_ptr_array_add (messages, g_object_ref (message));
  g_print ("%s %s\n", g_signal_name (g_signal_get_invocation_hint (source)->signal_id),
           push_relay_message_get_body (message) ?: push_relay_message_get_message_id (message) ?: "-");
  if (push_relay_message_get_button (message))
    g_print ("button %s %s\n", push_relay_message_get_button (message),
             push_relay_message_get_reply (message) ?: "-");
  pausing = messages->len == pause_at;
  while (pausing)
    obey ();
}

static void
on_state (PushRelayClient *source)
{
  g_print ("state %s\nreason %s\n",
           driver_nick (PUSH_RELAY_TYPE_STATE, push_relay_client_get_state (source)),
           push_relay_client_get_reason (source) ?: "-");
}

static void
on_expiring (PushRelayClient *source, gint64 expires)
{
  g_print ("expiring %" G_GINT64_FORMAT "\n", expires);
}

static void
print_line (const char *line)
{
  g_print ("%s\n", line);
}

static void
on_failed (PushRelayClient *source, const GError *error)
{
  driver_print_error ("failed", error);
}

static gboolean
on_input (int fd, GIOCondition condition, gpointer user_data)
{
  obey ();
  return G_SOURCE_CONTINUE;
}

int
main (int argc, char **argv)
{
  setlocale (LC_ALL, "");

  g_autoptr (GError) error = NULL;
  client = push_relay_client_new (argv[1], &error);
  if (!client) {
    driver_print_error ("failed", error);
    return 1;
  }

  cancellable = g_cancellable_new ();
  messages = g_ptr_array_new_with_free_func (g_object_unref);
  loop = g_main_loop_new (NULL, FALSE);
  g_signal_connect (client, "notify::state", G_CALLBACK (on_state), NULL);
  g_signal_connect (client, "credential-expiring", G_CALLBACK (on_expiring), NULL);
  g_signal_connect_swapped (client, "subscriptions-changed", G_CALLBACK (print_line),
                            (gpointer) "subscriptions changed");
  g_signal_connect_swapped (client, "status-changed", G_CALLBACK (print_line),
                            (gpointer) "status changed");
  g_signal_connect_swapped (client, "drained", G_CALLBACK (print_line), (gpointer) "drained inbox");
  g_signal_connect (client, "failed", G_CALLBACK (on_failed), NULL);
  g_unix_fd_add (STDIN_FILENO, G_IO_IN | G_IO_HUP, on_input, NULL);
  g_main_loop_run (loop);

  /* The client is left as it is, as a script would leave it. */
  return 0;
}
