/* Does what the lines of its standard input say with one PushRelayClient, and prints what happens.
 * It is in C so that the sanitizers see the library at work. library.py drives it. */
#include <glib-unix.h>
#include <locale.h>
#include <push-relay.h>
#include <unistd.h>

#define ROUNDS 300

static PushRelayClient *client;
static PushRelayAppList *apps;
static PushRelaySubscription *subscription; /* the newest */
static GCancellable *cancellable;           /* of the calls that are not waited for */
static GPtrArray *messages;                 /* all that were emitted */
static GMainLoop *loop;
static guint64 pause_at; /* the handler of this message, from 1, takes commands until `return` */
static gboolean pausing;
static gboolean holding; /* every message, until `release` */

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

static const char *
nick (GType type, int value)
{
  g_autoptr (GEnumClass) values = g_type_class_ref (type);

  return g_enum_get_value (values, value)->value_nick;
}

static void
print_error (const char *kind, const GError *error)
{
  if (error->domain == PUSH_RELAY_ERROR)
    g_print ("%s %s: %s\n", kind, nick (PUSH_RELAY_TYPE_ERROR, error->code), error->message);
  else
    g_print ("%s %s: %d\n", kind, g_quark_to_string (error->domain), error->code);
}

/* Makes an object from `name=value` words, and skips the others. A list has commas. */
static gpointer
make (GType type, GStrv words)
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

static GStrv
pick_topics (GStrv words)
{
  g_autoptr (GStrvBuilder) topics = g_strv_builder_new ();

  for (; *words; words++) {
    if (!strchr (*words, '='))
      g_strv_builder_add (topics, *words);
  }
  return g_strv_builder_end (topics);
}

static guint
number (const char *word)
{
  return (guint) g_ascii_strtoull (word, NULL, 10);
}

static char *
describe_property (gpointer object, const char *name)
{
  g_auto (GValue) value = G_VALUE_INIT;

  if (!object)
    return g_strdup ("none");
  g_value_init (&value, G_TYPE_STRING);
  g_object_get_property (object, name, &value);
  return g_strdup (g_value_get_string (&value) ?: "none");
}

/* Prints a line for each property that can be text, as `kind name=value`. */
static void
print_properties (const char *kind, gpointer object)
{
  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (object), &count);

  for (guint i = 0; i < count; i++) {
    if (!g_value_type_transformable (specs[i]->value_type, G_TYPE_STRING))
      continue;

    g_autofree char *value = describe_property (object, specs[i]->name);
    g_print ("%s %s=%s\n", kind, specs[i]->name, value);
  }
}

/* The status, and then the options of its first topic. */
static void
print_keys (GError **error)
{
  g_autoptr (PushRelayStatus) status = push_relay_client_query_status_sync (client, NULL, error);

  if (!status)
    return;
  print_properties ("key", status);

  g_autoptr (PushRelayTopic) topic =
      g_list_model_get_item (push_relay_status_get_subscriptions (status), 0);
  if (topic)
    print_properties ("option", push_relay_topic_get_options (topic));
}

/* The fates after the position words[0]. */
static char *
trace (GStrv words, GError **error)
{
  g_autoptr (GVariant) reply =
      push_relay_client_trace_sync (client, FALSE, number (words[0]), NULL, error);

  return reply ? g_variant_print (reply, FALSE) : NULL;
}

static char *
describe_topics (GListModel *topics)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < g_list_model_get_n_items (topics); i++) {
    g_autoptr (PushRelayTopic) topic = g_list_model_get_item (topics, i);

    g_string_append_printf (
        text, "%s%s/%s%s", i ? " " : "", push_relay_topic_get_name (topic),
        nick (PUSH_RELAY_TYPE_TOPIC_STATE, push_relay_topic_get_state (topic)),
        push_relay_options_get_wake (push_relay_topic_get_options (topic)) ? "/wake" : "");
  }
  return g_string_free (text, FALSE);
}

/* The words are a category, and for each button its `name=value` words with commas between. */
static void
set_actions (GStrv words, GError **error)
{
  g_autoptr (GPtrArray) buttons = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 1; i < g_strv_length (words); i++) {
    g_auto (GStrv) properties = g_strsplit (words[i], ",", -1);

    g_ptr_array_add (buttons, make (PUSH_RELAY_TYPE_BUTTON, properties));
  }
  push_relay_client_set_actions_sync (client, *words[0] ? words[0] : NULL,
                                      (PushRelayButton **) buttons->pdata, buttons->len, NULL,
                                      error);
}

/* Reads the inbox in pages of words[0], and acknowledges the messages that begin with words[1]. */
static char *
peek (GStrv words, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint64 after = 0;; g_string_append_c (text, '|')) {
    g_autoptr (GPtrArray) page =
        push_relay_client_peek_sync (client, after, number (words[0]), NULL, error);

    if (!page || page->len == 0)
      return g_strdup (text->str);
    for (guint i = 0; i < page->len; i++) {
      after = push_relay_message_get_entry_id (page->pdata[i]);
      g_string_append (text, push_relay_message_get_text (page->pdata[i]));
      if (words[1] && g_str_has_prefix (push_relay_message_get_text (page->pdata[i]), words[1]))
        push_relay_client_acknowledge (client, page->pdata[i]);
    }
  }
}

static char *
set_subscriptions (GStrv words, GError **error)
{
  g_autoptr (PushRelayOptions) options = make (PUSH_RELAY_TYPE_OPTIONS, words);
  g_auto (GStrv) topics = pick_topics (words);
  g_auto (GStrv) resolved = push_relay_client_set_subscriptions_sync (
      client, (const char *const *) topics, options, NULL, error);

  return resolved ? g_strjoinv (" ", resolved) : NULL;
}

/* This and the next return FALSE for a command that is not their own. */
static gboolean
run_desktop_call (const char *verb, GStrv words, char **answer, GError **error)
{
  gboolean takes_match = g_str_equal (verb, "visible") || g_str_equal (verb, "withdraw-matching");
  g_autoptr (PushRelayMatch) match =
      takes_match && g_strv_length (words) > 0 ? make (PUSH_RELAY_TYPE_MATCH, words) : NULL;

  if (g_str_equal (verb, "visible"))
    push_relay_client_set_visible_sync (client, match, NULL, error);
  else if (g_str_equal (verb, "withdraw-matching"))
    push_relay_client_withdraw_matching_sync (client, match, NULL, error);
  else if (g_str_equal (verb, "set-subscriptions"))
    *answer = set_subscriptions (words, error);
  else if (g_str_equal (verb, "end-session"))
    push_relay_client_end_session_sync (client, NULL, error);
  else if (g_str_equal (verb, "actions"))
    set_actions (words, error);
  else if (g_str_equal (verb, "badge"))
    push_relay_client_set_badge_sync (client, number (words[0]), NULL, error);
  else if (g_str_equal (verb, "mute-for"))
    push_relay_client_mute_for_sync (client, number (words[0]), NULL, error);
  else if (g_str_equal (verb, "interface-version"))
    *answer = g_strdup_printf (
        "%u", push_relay_client_query_interface_version_sync (client, NULL, error));
  else if (g_str_equal (verb, "proxy"))
    *answer = push_relay_client_query_daemon_proxy_sync (client, words[0], NULL, error);
  else if (g_str_equal (verb, "peek"))
    *answer = peek (words, error);
  else if (g_str_equal (verb, "withdraw-all"))
    push_relay_client_withdraw_all_sync (client, NULL, error);
  else if (g_str_equal (verb, "unsubscribe-list"))
    push_relay_client_unsubscribe_sync (client, (const char *const *) words, NULL, error);
  else if (g_str_equal (verb, "keys"))
    print_keys (error);
  else if (g_str_equal (verb, "trace"))
    *answer = trace (words, error);
  else if (g_str_equal (verb, "refresh"))
    push_relay_client_refresh (client);
  else if (g_str_equal (verb, "live"))
    *answer = describe_property (push_relay_client_get_status (client), words[0]);
  else if (g_str_equal (verb, "live-topics"))
    *answer = describe_topics (push_relay_client_get_subscriptions (client));
  else
    return FALSE;
  return TRUE;
}

static void
on_apps_changed (void)
{
  g_autoptr (GString) line = g_string_new (NULL);

  if (push_relay_app_list_get_error (apps)) {
    print_error ("apps", push_relay_app_list_get_error (apps));
    return;
  }
  for (guint i = 0; i < g_list_model_get_n_items (G_LIST_MODEL (apps)); i++) {
    g_autoptr (PushRelayClient) each = g_list_model_get_item (G_LIST_MODEL (apps), i);

    g_string_append_printf (line, "%s%s=%s,%" G_GUINT64_FORMAT, i ? " " : "",
                            push_relay_client_get_app (each),
                            nick (PUSH_RELAY_TYPE_STATE, push_relay_client_get_state (each)),
                            push_relay_status_get_pending (push_relay_client_get_status (each)));
  }
  g_print ("apps %s\n", line->str);
}

/* Runs while the main thread owns the context that these clients belong to. */
static gpointer
work (gpointer user_data)
{
  g_autofree char *app = user_data;
  g_autoptr (GError) error = NULL;

  for (int i = 0; i < ROUNDS / 10 && !error; i++) {
    g_autoptr (PushRelayClient) each = push_relay_client_new (app, NULL);

    push_relay_client_set_focused (each, TRUE);
    push_relay_client_start_receiving (each);
    if (i % 3 > 0)
      g_free (push_relay_client_query_daemon_version_sync (each, NULL, &error));
    if (i % 3 > 1 && !error)
      push_relay_client_flush_sync (each, NULL, &error);
  }
  g_print ("worked %s\n", error ? error->message : "ok");
  return NULL;
}

static void
set_flag (gboolean *flag)
{
  *flag = TRUE;
}

static void
on_failed (PushRelayClient *source, const GError *error)
{
  print_error ("failed", error);
}

/* Drops each client soon after it has begun to wait for messages. */
static void
churn (const char *app)
{
  for (int i = 0; i < ROUNDS; i++) {
    g_autoptr (PushRelayClient) each = push_relay_client_new (app, NULL);
    gboolean drained = FALSE;

    g_signal_connect_swapped (each, "drained", G_CALLBACK (set_flag), &drained);
    g_signal_connect (each, "failed", G_CALLBACK (on_failed), NULL);
    push_relay_client_start_receiving (each);
    while (!drained)
      g_main_context_iteration (NULL, TRUE);
    g_free (push_relay_client_query_daemon_version_sync (each, NULL, NULL));
    while (g_main_context_iteration (NULL, FALSE))
      continue;
  }
}

/* More than a socket holds, so that nothing later leaves the process while the bus is stopped. */
static void
fill_socket (void)
{
  g_autoptr (GDBusConnection) bus = NULL;

  g_object_get (client, "connection", &bus, NULL);
  g_dbus_connection_emit_signal (
      bus, NULL, "/", "org.example.Test", "Clog",
      g_variant_new ("(@s)", g_variant_new_take_string (g_strnfill (4 << 20, 'x'))), NULL);
}

/* The commands that use more than the one client. Each prints its own kind of line. */
static gboolean
run_scenario (const char *verb, GStrv words)
{
  if (g_str_equal (verb, "watch-apps")) {
    apps = push_relay_app_list_new (NULL);
    g_signal_connect (apps, "changed", on_apps_changed, NULL);
  } else if (g_str_equal (verb, "unref-apps")) {
    g_clear_object (&apps);
  } else if (g_str_equal (verb, "work")) {
    g_thread_unref (g_thread_new ("worker", work, g_strdup (words[0])));
  } else if (g_str_equal (verb, "churn")) {
    churn (words[0]);
  } else if (g_str_equal (verb, "session-bus")) {
    g_setenv ("DBUS_SESSION_BUS_ADDRESS", words[0], TRUE);
  } else if (g_str_equal (verb, "clog")) {
    fill_socket ();
  } else {
    return FALSE;
  }
  return TRUE;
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
    print_error ("subscribed", error);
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
                          nick (PUSH_RELAY_TYPE_STATE, push_relay_status_get_state (status)),
                          push_relay_status_get_user_id (status) ?: "-");
}

static char *
run_topic_call (const char *verb, GStrv words, GError **error)
{
  g_autoptr (PushRelayOptions) options = make (PUSH_RELAY_TYPE_OPTIONS, words);
  g_auto (GStrv) picked = pick_topics (words);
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

  if (run_desktop_call (verb, words, &answer, error) || run_scenario (verb, words))
    return answer;
  if (g_str_equal (verb, "status"))
    return describe_status (error);
  if (g_str_equal (verb, "version"))
    return push_relay_client_query_daemon_version_sync (client, NULL, error);
  if (g_str_equal (verb, "apps")) {
    g_auto (GStrv) ids = push_relay_client_list_apps_sync (client, NULL, error);
    return ids ? g_strjoinv (" ", ids) : NULL;
  }

  if (g_str_equal (verb, "begin-sign-in")) {
    g_autoptr (PushRelayAccount) account = make (PUSH_RELAY_TYPE_ACCOUNT, words);
    push_relay_client_sign_in (client, account, cancellable, NULL, NULL);
  } else if (g_str_equal (verb, "sign-in")) {
    g_autoptr (PushRelayAccount) account = make (PUSH_RELAY_TYPE_ACCOUNT, words);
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

static void on_message (PushRelayClient *source, PushRelayMessage *message, gpointer declines);

static void
release (void)
{
  holding = FALSE;
  for (guint i = 0; i < messages->len; i++)
    push_relay_client_acknowledge (client, messages->pdata[i]);
}

static char *
run (const char *verb, GStrv words, GError **error)
{
  if (g_str_equal (verb, "connect"))
    g_signal_connect (client, words[0], G_CALLBACK (on_message),
                      GINT_TO_POINTER (words[1] != NULL));
  else if (g_str_equal (verb, "hold-all"))
    holding = TRUE;
  else if (g_str_equal (verb, "release"))
    release ();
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
    print_error ("answer", error);
  else
    g_print ("answer %s\n", answer ?: "ok");
  if (g_str_equal (words[0], "quit"))
    pausing = FALSE;
}

static void
on_message (PushRelayClient *source, PushRelayMessage *message, gpointer declines)
{
  g_ptr_array_add (messages, g_object_ref (message));
  g_print ("%s %s\n", g_signal_name (g_signal_get_invocation_hint (source)->signal_id),
           push_relay_message_get_body (message) ?: push_relay_message_get_message_id (message) ?: "-");
  if (push_relay_message_is_opened (message))
    g_print ("clicked %s\n", push_relay_message_get_topic (message));
  else if (!push_relay_message_get_button (message))
    g_print ("text %s\n", push_relay_message_get_text (message) ?: "-");
  else
    g_print ("button %s %s\n", push_relay_message_get_button (message),
             push_relay_message_get_reply (message) ?: "-");
  if (holding)
    push_relay_message_hold (message);
  if (declines)
    push_relay_client_decline (source, message);
  pausing = messages->len == pause_at;
  while (pausing)
    obey ();
}

static void
on_state (PushRelayClient *source)
{
  g_print ("state %s\nreason %s\n",
           nick (PUSH_RELAY_TYPE_STATE, push_relay_client_get_state (source)),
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
    print_error ("failed", error);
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
