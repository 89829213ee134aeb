/* Reads the dictionaries that the methods take, each by a table of its keys, and writes the values
 * that they give. */
#include "config.h"

#include "bus/options.h"

#include "core/checks.h"
#include "core/limits.h"
#include "push-relay-error.h"
#include "util/ascii.h"

#include <glib/gi18n-lib.h>

typedef enum {
  OPTION_STRING,  /* const char *, borrowed from the dictionary */
  OPTION_STRINGS, /* only checks type and length: a value does not outlive the parsing */
  OPTION_BOOLEAN, /* gboolean */
  OPTION_INTEGER, /* gint64, from `min` to `max` */
  OPTION_FLAG,    /* the bit `flag` of a RelayTopicChange */
} OptionKind;

typedef struct {
  const char *key; /* NULL ends the table */
  OptionKind kind;
  glong offset;
  guint flag;
  gint64 min;
  gint64 max;
} Option;

static gboolean
refuse_type (const Option *option, const char *expected, GVariant *value, GError **error)
{
  return relay_refuse (error, _ ("“%s” takes a value of D-Bus type %s, not %s."), option->key,
                       expected, g_variant_get_type_string (value));
}

static gboolean
read_integer (const Option *option, GVariant *value, gint64 *number, GError **error)
{
  g_autofree char *digits = NULL;
  g_autofree char *range = NULL;

  if (strchr ("ynqiuxt", (int) g_variant_classify (value)) == NULL)
    return refuse_type (option, "i/u/x/t", value, error);
  /* One way for all seven types. A number that is too large becomes the largest. */
  digits = g_variant_print (value, FALSE);
  *number = g_ascii_strtoll (digits, NULL, 0);
  if (*number >= option->min && *number <= option->max)
    return TRUE;

  range = option->max == G_MAXINT64
              ? g_strdup_printf ("≥ %d", (int) option->min)
              : g_strdup_printf ("%d–%d", (int) option->min, (int) option->max);
  return relay_refuse (error, _ ("“%s” is out of range (%s)."), option->key, range);
}

static gboolean
read_value (const Option *option, GVariant *value, gpointer field, GError **error)
{
  const char *type = option->kind == OPTION_STRING    ? "s"
                     : option->kind == OPTION_STRINGS ? "as"
                                                      : "b";

  if (option->kind == OPTION_INTEGER)
    return read_integer (option, value, field, error);
  if (!g_str_equal (g_variant_get_type_string (value), type))
    return refuse_type (option, type, value, error);
  if (option->kind == OPTION_STRINGS && g_variant_n_children (value) > RELAY_MAX_MATCH_ITEMS)
    return relay_fail (error, PUSH_RELAY_ERROR_LIMIT_EXCEEDED,
                       _ ("“%s” can list at most %d items."), option->key, RELAY_MAX_MATCH_ITEMS);

  if (option->kind == OPTION_STRING) {
    *(const char **) field = g_variant_get_string (value, NULL);
  } else if (option->kind == OPTION_BOOLEAN) {
    *(gboolean *) field = g_variant_get_boolean (value);
  } else if (option->kind == OPTION_FLAG) {
    RelayTopicChange *change = field;

    change->given |= option->flag;
    change->flags = g_variant_get_boolean (value) ? change->flags | option->flag
                                                  : change->flags & ~option->flag;
  }
  return TRUE;
}

static const Option *
find_option (const Option *table, const char *key, GError **error)
{
  g_autoptr (GString) known = NULL;

  for (const Option *option = table; option->key != NULL; option++) {
    if (g_str_equal (option->key, key))
      return option;
  }

  known = g_string_new (table->key);
  for (const Option *option = table + 1; option->key != NULL; option++)
    g_string_append_printf (known, ", %s", option->key);
  relay_refuse (error, _ ("There is no key “%s”. The keys are: %s."), key, known->str);
  return NULL;
}

/* Fields whose key is absent are left as they are. */
static gboolean
parse (const Option *table, GVariant *dictionary, gpointer values, GError **error)
{
  for (gsize i = 0; i < g_variant_n_children (dictionary); i++) {
    g_autoptr (GVariant) value = NULL;
    const Option *option;
    const char *key;

    /* The "&" serialises the dictionary, so that strings point into it and outlive `value`. */
    g_variant_get_child (dictionary, i, "{&sv}", &key, &value);
    option = find_option (table, key, error);
    if (option == NULL ||
        !read_value (option, value, G_STRUCT_MEMBER_P (values, option->offset), error))
      return FALSE;
  }
  return TRUE;
}

typedef struct {
  gint64 after;
  gint64 timeout;
  gint64 limit;
  gboolean acknowledge;
  gboolean presses; /* -1 when it is not given */
  gint64 presses_after;
} ReadValues;

static const Option sign_in_options[] = {
    {"endpoint", OPTION_STRING, offsetof (RelaySignInOptions, endpoint)},
    {"push-endpoint", OPTION_STRING, offsetof (RelaySignInOptions, push_endpoint)},
    {"project", OPTION_STRING, offsetof (RelaySignInOptions, project)},
    {"jwt", OPTION_STRING, offsetof (RelaySignInOptions, jwt)},
    {"session", OPTION_STRING, offsetof (RelaySignInOptions, session)},
    {"username", OPTION_STRING, offsetof (RelaySignInOptions, username)},
    {"password", OPTION_STRING, offsetof (RelaySignInOptions, password)},
    {"client-id", OPTION_STRING, offsetof (RelaySignInOptions, client_id)},
    {"provider", OPTION_STRING, offsetof (RelaySignInOptions, provider)},
    {"wake-for-credential", OPTION_BOOLEAN, offsetof (RelaySignInOptions, wake_for_credential)},
    {NULL},
};

static const Option subscribe_options[] = {
    {"notify", OPTION_FLAG, offsetof (RelaySubscribeOptions, change), RELAY_TOPIC_NOTIFY},
    {"title", OPTION_STRING, offsetof (RelaySubscribeOptions, change.title)},
    {"retry", OPTION_FLAG, offsetof (RelaySubscribeOptions, change), RELAY_TOPIC_RETRY},
    {"inbox", OPTION_FLAG, offsetof (RelaySubscribeOptions, change), RELAY_TOPIC_INBOX},
    {"wake", OPTION_FLAG, offsetof (RelaySubscribeOptions, change), RELAY_TOPIC_WAKE},
    {"opened", OPTION_FLAG, offsetof (RelaySubscribeOptions, change), RELAY_TOPIC_OPENED},
    {"join", OPTION_FLAG, offsetof (RelaySubscribeOptions, change), RELAY_TOPIC_JOIN},
    {"silent-withdraws", OPTION_FLAG, offsetof (RelaySubscribeOptions, change),
     RELAY_TOPIC_SILENT_WITHDRAWS},
    {"muted", OPTION_FLAG, offsetof (RelaySubscribeOptions, change), RELAY_TOPIC_MUTED},
    {"wait", OPTION_BOOLEAN, offsetof (RelaySubscribeOptions, wait)},
    {NULL},
};

static const Option read_options[] = {
    {"after", OPTION_INTEGER, offsetof (ReadValues, after), .min = 0, .max = G_MAXINT64},
    {"timeout", OPTION_INTEGER, offsetof (ReadValues, timeout), .min = -1, .max = G_MAXINT64},
    {"limit", OPTION_INTEGER, offsetof (ReadValues, limit), .min = 1,
     .max = RELAY_MAX_REPLY_ENTRIES},
    {"acknowledge", OPTION_BOOLEAN, offsetof (ReadValues, acknowledge)},
    {"presses", OPTION_BOOLEAN, offsetof (ReadValues, presses)},
    {"presses-after", OPTION_INTEGER, offsetof (ReadValues, presses_after), .min = 0,
     .max = G_MAXINT64},
    {"press-topics", OPTION_STRINGS},
    {NULL},
};

gboolean
relay_parse_sign_in_options (GVariant *dictionary, RelaySignInOptions *options, GError **error)
{
  *options = (RelaySignInOptions){0};
  return parse (sign_in_options, dictionary, options, error);
}

gboolean
relay_parse_subscribe_options (GVariant *dictionary, RelaySubscribeOptions *options, GError **error)
{
  *options = (RelaySubscribeOptions){.wait = TRUE};
  return parse (subscribe_options, dictionary, options, error);
}

gboolean
relay_parse_read_options (GVariant *dictionary, RelayReadOptions *options, GError **error)
{
  ReadValues values = {.timeout = 20000, .limit = 2048, .presses = -1};
  g_auto (GStrv) topics = NULL;
  gboolean for_ever;

  if (!parse (read_options, dictionary, &values, error))
    return FALSE;
  g_variant_lookup (dictionary, "press-topics", "^as", &topics);
  for (GStrv topic = topics; topic != NULL && *topic != NULL; topic++) {
    if (!relay_check_topic (*topic, error))
      return FALSE;
  }
  for_ever = values.timeout < 0 || values.timeout > RELAY_NEVER / G_TIME_SPAN_MILLISECOND;
  *options = (RelayReadOptions){
      .after = (guint64) values.after,
      .timeout = for_ever ? RELAY_NEVER : values.timeout * G_TIME_SPAN_MILLISECOND,
      .limit = (guint) values.limit,
      .acknowledge = values.acknowledge,
      .presses_after = (guint64) values.presses_after,
      .press_topics = g_steal_pointer (&topics),
  };
  if (values.presses != -1)
    options->presses = values.presses ? RELAY_PRESSES_TAKE : RELAY_PRESSES_LEAVE_OUT;
  return TRUE;
}

RelayMatch *
relay_parse_match (GVariant *dictionary, GError **error)
{
  static const Option table[] = {
      [RELAY_MATCH_TOPIC] = {"topics", OPTION_STRINGS},
      [RELAY_MATCH_TAG] = {"tags", OPTION_STRINGS},
      [RELAY_MATCH_MESSAGE_ID] = {"message-ids", OPTION_STRINGS},
      {NULL},
  };
  g_autoptr (RelayMatch) match = relay_match_new ();

  if (!parse (table, dictionary, NULL, error))
    return NULL;

  for (RelayMatchField field = 0; field < RELAY_MATCH_N_FIELDS; field++) {
    g_autoptr (GVariant) list = g_variant_lookup_value (dictionary, table[field].key, NULL);
    gsize length = list != NULL ? g_variant_n_children (list) : 0;
    const char *text;

    for (gsize i = 0; i < length; i++) {
      g_variant_get_child (list, i, "&s", &text);
      relay_match_add (match, field, text);
    }
  }
  return g_steal_pointer (&match);
}

static gboolean
check_button_text (const char *key, const char *text, gboolean required, GError **error)
{
  if (required && *text == '\0')
    return relay_refuse (error, _ ("A button needs “%s”, and it must not be empty."), key);
  if (g_utf8_strlen (text, -1) > RELAY_MAX_BUTTON_TEXT_LENGTH)
    return relay_fail (error, PUSH_RELAY_ERROR_LIMIT_EXCEEDED,
                       _ ("A button’s “%s” can have at most %d characters."), key,
                       RELAY_MAX_BUTTON_TEXT_LENGTH);
  return TRUE;
}

static gboolean
parse_button (GVariant *dictionary, RelayButton *button, GError **error)
{
  static const Option table[] = {
      {"id", OPTION_STRING, offsetof (RelayButton, id)},
      {"label", OPTION_STRING, offsetof (RelayButton, label)},
      {"present", OPTION_BOOLEAN, offsetof (RelayButton, present)},
      {"reply", OPTION_BOOLEAN, offsetof (RelayButton, reply)},
      {"placeholder", OPTION_STRING, offsetof (RelayButton, placeholder)},
      {NULL},
  };

  *button = (RelayButton){.id = "", .label = "", .placeholder = ""};
  return parse (table, dictionary, button, error) &&
         check_button_text ("id", button->id, TRUE, error) &&
         check_button_text ("label", button->label, TRUE, error) &&
         check_button_text ("placeholder", button->placeholder, FALSE, error);
}

static gboolean
check_against_earlier (const RelayButton *buttons, const RelayButton *button, GError **error)
{
  for (const RelayButton *earlier = buttons; earlier < button; earlier++) {
    if (g_str_equal (earlier->id, button->id))
      return relay_refuse (error, _ ("Two buttons have the id “%s”."), button->id);
    if (earlier->reply && button->reply)
      return relay_refuse (error, _ ("Only one button of a category can ask for a reply."));
  }
  return TRUE;
}

gboolean
relay_parse_buttons (GVariant *list, RelayButton buttons[RELAY_MAX_BUTTONS], GError **error)
{
  gsize count = g_variant_n_children (list);

  if (count > RELAY_MAX_BUTTONS)
    return relay_fail (error, PUSH_RELAY_ERROR_LIMIT_EXCEEDED,
                       _ ("A notification can have at most %d buttons."), RELAY_MAX_BUTTONS);
  /* Once the list is serialised, the strings point into it and outlive each dictionary. */
  g_variant_get_data (list);
  for (gsize i = 0; i < count; i++) {
    g_autoptr (GVariant) dictionary = g_variant_get_child_value (list, i);

    if (!parse_button (dictionary, &buttons[i], error) ||
        !check_against_earlier (buttons, &buttons[i], error))
      return FALSE;
  }
  return TRUE;
}

static void
add_topic_options (GVariantBuilder *dictionary, const RelayTopicOptions *options)
{
  for (const Option *option = subscribe_options; option->key != NULL; option++) {
    if (option->kind == OPTION_FLAG)
      g_variant_builder_add (dictionary, "{sv}", option->key,
                             g_variant_new_boolean ((options->flags & option->flag) != 0));
  }
  if (options->title != NULL)
    g_variant_builder_add (dictionary, "{sv}", "title", g_variant_new_string (options->title));
}

const char *
relay_state_to_string (RelayState state)
{
  static const char *const names[] = {
      [RELAY_STATE_SIGNED_OUT] = "signed-out", [RELAY_STATE_IDLE] = "idle",
      [RELAY_STATE_CONNECTING] = "connecting", [RELAY_STATE_CONNECTED] = "connected",
      [RELAY_STATE_OFFLINE] = "offline",       [RELAY_STATE_NEEDS_CREDENTIAL] = "needs-credential",
  };

  return names[state];
}

static void
add (GVariantBuilder *dictionary, const char *key, GVariant *value)
{
  g_variant_builder_add (dictionary, "{sv}", key, value);
}

/* For text that may hold a file name, or come from a file. */
static GVariant *
new_text (const char *text)
{
  return g_variant_new_take_string (g_utf8_make_valid (text, -1));
}

static GVariant *
subscription_to_variant (const RelaySubscriptionStatus *subscription)
{
  static const char *const states[] = {
      [RELAY_GRANT_PENDING] = "pending",
      [RELAY_GRANT_ACTIVE] = "active",
      [RELAY_GRANT_DENIED] = "denied",
  };
  GVariantBuilder dictionary;

  g_variant_builder_init (&dictionary, G_VARIANT_TYPE_VARDICT);
  add (&dictionary, "state", g_variant_new_string (states[subscription->grant]));
  if (subscription->grant == RELAY_GRANT_ACTIVE)
    add (&dictionary, "qos", g_variant_new_uint32 (subscription->qos));
  add_topic_options (&dictionary, subscription->options);
  return g_variant_builder_end (&dictionary);
}

static GVariant *
subscriptions_to_variant (GArray *subscriptions)
{
  GVariantBuilder dictionary;

  g_variant_builder_init (&dictionary, G_VARIANT_TYPE ("a{sa{sv}}"));
  for (guint i = 0; i < subscriptions->len; i++) {
    const RelaySubscriptionStatus *item =
        &g_array_index (subscriptions, RelaySubscriptionStatus, i);

    g_variant_builder_add (&dictionary, "{s@a{sv}}", item->topic, subscription_to_variant (item));
  }
  return g_variant_builder_end (&dictionary);
}

GVariant *
relay_status_to_variant (const RelayStatus *status)
{
  GVariantBuilder dictionary;

  g_variant_builder_init (&dictionary, G_VARIANT_TYPE_VARDICT);
  add (&dictionary, "state", g_variant_new_string (relay_state_to_string (status->state)));
  if (status->state == RELAY_STATE_SIGNED_OUT)
    return g_variant_builder_end (&dictionary);

  add (&dictionary, "reason", new_text (status->reason));
  add (&dictionary, "url", g_variant_new_string (status->record->url));
  add (&dictionary, "project", g_variant_new_string (status->record->project));
  add (&dictionary, "user-id", g_variant_new_string (status->record->user_id));
  add (&dictionary, "client-id", g_variant_new_string (status->client_id));
  add (&dictionary, "credential-store", g_variant_new_string (status->credential_store));
  add (&dictionary, "session-id", new_text (status->session_id));
  add (&dictionary, "machine-offline",
       g_variant_new_boolean (
           status->state == RELAY_STATE_OFFLINE &&
           !g_network_monitor_get_network_available (g_network_monitor_get_default ())));
  add (&dictionary, "expires", g_variant_new_int64 (status->record->expires));
  add (&dictionary, "endpoint", g_variant_new_string (status->record->endpoint));
  add (&dictionary, "provider", g_variant_new_string (status->record->provider));
  add (&dictionary, "keyring-locked", g_variant_new_boolean (status->keyring_locked));
  add (&dictionary, "target", g_variant_new_string (status->target));
  add (&dictionary, "pending", g_variant_new_uint64 (status->counters.pending));
  add (&dictionary, "dropped", g_variant_new_uint64 (status->counters.dropped));
  add (&dictionary, "missed", g_variant_new_int64 (status->counters.missed));
  add (&dictionary, "last-received", g_variant_new_int64 (status->counters.last_received));
  add (&dictionary, "muted", g_variant_new_boolean (status->desktop.muted));
  add (&dictionary, "muted-until", g_variant_new_int64 (status->desktop.muted_until));
  add (&dictionary, "badge", g_variant_new_uint32 (status->desktop.badge));
  add (&dictionary, "uninstalled", g_variant_new_boolean (status->desktop.uninstalled));
  add (&dictionary, "target-error", new_text (status->target_error));
  add (&dictionary, "name", new_text (status->desktop.name));
  add (&dictionary, "subscriptions", subscriptions_to_variant (status->subscriptions));
  return g_variant_builder_end (&dictionary);
}

static GVariant *
extra_to_variant (const RelayEntry *entry, gboolean is_text)
{
  const RelayMessage *message = &entry->message;
  GVariantBuilder extra;

  g_variant_builder_init (&extra, G_VARIANT_TYPE_VARDICT);
  if (!is_text)
    add (&extra, "payload",
         g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, message->payload, message->payload_length,
                                    1));
  if (entry->interaction.action != NULL)
    add (&extra, "action", new_text (entry->interaction.action));
  if (entry->interaction.reply != NULL)
    add (&extra, "reply", new_text (entry->interaction.reply));
  if (entry->interaction.opened)
    add (&extra, "opened", g_variant_new_boolean (TRUE));
  if (message->content_type != NULL)
    add (&extra, "content-type", g_variant_new_string (message->content_type));
  if (message->user_properties != NULL)
    add (&extra, "user-properties", message->user_properties);
  return g_variant_builder_end (&extra);
}

/* The fields of the entry before; that entry's tuple owns them. Neighbours mostly differ in id and
 * text alone, and making and freeing GVariants is most of what a reply costs. */
typedef struct {
  GVariant *topic;
  GVariant *qos;
  GVariant *received;
  GVariant *empty_extra;
} Shared;

static GVariant *
entry_to_variant (const RelayEntry *entry, Shared *shared)
{
  const RelayMessage *message = &entry->message;
  const char *bytes = message->payload_length > 0 ? (const char *) message->payload : "";
  gboolean is_text = relay_is_plain_ascii (bytes, message->payload_length) ||
                     g_utf8_validate_len (bytes, message->payload_length, NULL);
  gboolean has_extra = !is_text || entry->interaction.opened || entry->interaction.action != NULL ||
                       message->content_type != NULL || message->user_properties != NULL;

  if (shared->topic == NULL ||
      !g_str_equal (g_variant_get_string (shared->topic, NULL), message->topic))
    shared->topic = g_variant_new_string (message->topic);
  if (shared->qos == NULL || g_variant_get_uint32 (shared->qos) != message->qos)
    shared->qos = g_variant_new_uint32 (message->qos);
  if (shared->received == NULL || g_variant_get_int64 (shared->received) != message->received)
    shared->received = g_variant_new_int64 (message->received);
  if (shared->empty_extra == NULL && !has_extra)
    shared->empty_extra = extra_to_variant (entry, is_text);

  /* It is trusted, so that it is not validated a second time. */
  gsize length = is_text ? message->payload_length : 0;
  char *text = memcpy (g_malloc (length + 1), bytes, length);
  text[length] = '\0';
  GVariant *fields[] = {
      g_variant_new_uint64 (entry->id),
      shared->topic,
      g_variant_new_from_data (G_VARIANT_TYPE_STRING, text, length + 1, TRUE, g_free, text),
      shared->qos,
      shared->received,
      has_extra ? extra_to_variant (entry, is_text) : shared->empty_extra,
  };
  return g_variant_new_tuple (fields, G_N_ELEMENTS (fields));
}

GVariant *
relay_entries_to_variant (GPtrArray *entries)
{
  g_autofree GVariant **items = g_new (GVariant *, entries->len);
  Shared shared = {NULL};

  for (guint i = 0; i < entries->len; i++)
    items[i] = entry_to_variant (entries->pdata[i], &shared);
  return g_variant_new_array (G_VARIANT_TYPE ("(tssuxa{sv})"), items, entries->len);
}

GVariant *
relay_fate_to_variant (const RelayFate *fate)
{
  return g_variant_new ("(xs@s@ss)", fate->date, fate->app, new_text (fate->topic),
                        new_text (fate->message_id), fate->fate);
}
