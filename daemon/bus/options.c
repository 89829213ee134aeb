/* The option keys of the methods, as tables. */
#include "config.h"

#include "bus/options.h"

#include "core/limits.h"
#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

typedef enum {
  OPTION_STRING,  /* const char * */
  OPTION_BOOLEAN, /* gboolean */
  OPTION_INTEGER, /* gint64 */
  OPTION_FLAG,    /* a bit of a RelayTopicChange */
} OptionKind;

typedef struct {
  const char *key;
  OptionKind kind;
  glong offset;
  guint flag;
  gint64 least;
  gint64 most;
} Option;

typedef struct {
  RelayTopicChange change;
  gboolean wait;
} SubscribeValues;

typedef struct {
  gint64 after;
  gint64 timeout;
  gint64 limit;
  gboolean acknowledge;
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
    {"wake-for-credential", OPTION_BOOLEAN, offsetof (RelaySignInOptions, wake_for_credential)},
    {NULL},
};

static const Option subscribe_options[] = {
    {"notify", OPTION_FLAG, offsetof (SubscribeValues, change), RELAY_TOPIC_NOTIFY},
    {"title", OPTION_STRING, offsetof (SubscribeValues, change.title)},
    {"retry", OPTION_FLAG, offsetof (SubscribeValues, change), RELAY_TOPIC_RETRY},
    {"inbox", OPTION_FLAG, offsetof (SubscribeValues, change), RELAY_TOPIC_INBOX},
    {"wake", OPTION_FLAG, offsetof (SubscribeValues, change), RELAY_TOPIC_WAKE},
    {"opened", OPTION_FLAG, offsetof (SubscribeValues, change), RELAY_TOPIC_OPENED},
    {"wait", OPTION_BOOLEAN, offsetof (SubscribeValues, wait)},
    {NULL},
};

static const Option read_options[] = {
    {"after", OPTION_INTEGER, offsetof (ReadValues, after), .least = 0, .most = G_MAXINT64},
    {"timeout", OPTION_INTEGER, offsetof (ReadValues, timeout), .least = -1, .most = G_MAXINT64},
    {"limit", OPTION_INTEGER, offsetof (ReadValues, limit), .least = 1,
     .most = RELAY_MAX_REPLY_ENTRIES},
    {"acknowledge", OPTION_BOOLEAN, offsetof (ReadValues, acknowledge)},
    {NULL},
};

static gboolean
get_integer (GVariant *value, gint64 *number)
{
  switch (g_variant_classify (value)) {
  case G_VARIANT_CLASS_BYTE:
    *number = g_variant_get_byte (value);
    return TRUE;
  case G_VARIANT_CLASS_INT16:
    *number = g_variant_get_int16 (value);
    return TRUE;
  case G_VARIANT_CLASS_UINT16:
    *number = g_variant_get_uint16 (value);
    return TRUE;
  case G_VARIANT_CLASS_INT32:
    *number = g_variant_get_int32 (value);
    return TRUE;
  case G_VARIANT_CLASS_UINT32:
    *number = g_variant_get_uint32 (value);
    return TRUE;
  case G_VARIANT_CLASS_INT64:
    *number = g_variant_get_int64 (value);
    return TRUE;
  case G_VARIANT_CLASS_UINT64:
    *number = (gint64) MIN (g_variant_get_uint64 (value), G_MAXINT64);
    return TRUE;
  default:
    return FALSE;
  }
}

static gboolean
refuse_type (const Option *option, const char *expected, GVariant *value, GError **error)
{
  g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
               _ ("“%s” takes a value of D-Bus type %s, not %s."), option->key, expected,
               g_variant_get_type_string (value));
  return FALSE;
}

static gboolean
read_integer (const Option *option, GVariant *value, gint64 *number, GError **error)
{
  g_autofree char *range = NULL;

  if (!get_integer (value, number))
    return refuse_type (option, "i/u/x/t", value, error);
  if (*number >= option->least && *number <= option->most)
    return TRUE;

  range = option->most == G_MAXINT64
              ? g_strdup_printf ("≥ %d", (int) option->least)
              : g_strdup_printf ("%d–%d", (int) option->least, (int) option->most);
  g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
               _ ("“%s” is out of range (%s)."), option->key, range);
  return FALSE;
}

static gboolean
read_value (const Option *option, GVariant *value, gpointer field, GError **error)
{
  const char *type = option->kind == OPTION_STRING ? "s" : "b";

  if (option->kind == OPTION_INTEGER)
    return read_integer (option, value, field, error);
  if (!g_str_equal (g_variant_get_type_string (value), type))
    return refuse_type (option, type, value, error);

  if (option->kind == OPTION_STRING) {
    *(const char **) field = g_variant_get_string (value, NULL);
  } else if (option->kind == OPTION_BOOLEAN) {
    *(gboolean *) field = g_variant_get_boolean (value);
  } else {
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
  g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
               _ ("There is no key “%s”. The keys are: %s."), key, known->str);
  return NULL;
}

static gboolean
parse (GVariant *dictionary, const Option *table, gpointer values, GError **error)
{
  for (gsize i = 0; i < g_variant_n_children (dictionary); i++) {
    g_autoptr (GVariant) value = NULL;
    const Option *option;
    const char *key;

    g_variant_get_child (dictionary, i, "{&sv}", &key, &value);
    option = find_option (table, key, error);
    if (option == NULL ||
        !read_value (option, value, G_STRUCT_MEMBER_P (values, option->offset), error))
      return FALSE;
  }
  return TRUE;
}

gboolean
relay_parse_sign_in_options (GVariant *dictionary, RelaySignInOptions *options, GError **error)
{
  *options = (RelaySignInOptions){0};
  return parse (dictionary, sign_in_options, options, error);
}

gboolean
relay_parse_subscribe_options (GVariant *dictionary, RelayTopicChange *change, gboolean *wait,
                               GError **error)
{
  SubscribeValues values = {.wait = TRUE};

  if (!parse (dictionary, subscribe_options, &values, error))
    return FALSE;
  *change = values.change;
  *wait = values.wait;
  return TRUE;
}

gboolean
relay_parse_read_options (GVariant *dictionary, RelayReadOptions *options, GError **error)
{
  ReadValues values = {.timeout = 20000, .limit = 256};
  gboolean for_ever;

  if (!parse (dictionary, read_options, &values, error))
    return FALSE;
  for_ever = values.timeout < 0 || values.timeout > RELAY_NEVER / G_TIME_SPAN_MILLISECOND;
  *options = (RelayReadOptions){
      .after = (guint64) values.after,
      .timeout = for_ever ? RELAY_NEVER : values.timeout * G_TIME_SPAN_MILLISECOND,
      .limit = (guint) values.limit,
      .acknowledge = values.acknowledge,
  };
  return TRUE;
}

void
relay_add_topic_options (GVariantBuilder *dictionary, const RelayTopicOptions *options)
{
  for (const Option *option = subscribe_options; option->key != NULL; option++) {
    if (option->kind == OPTION_FLAG)
      g_variant_builder_add (dictionary, "{sv}", option->key,
                             g_variant_new_boolean ((options->flags & option->flag) != 0));
  }
  if (options->title != NULL)
    g_variant_builder_add (dictionary, "{sv}", "title", g_variant_new_string (options->title));
}
