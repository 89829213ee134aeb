/* Unpacks and checks the arguments of the methods that concern notifications. */
#include "config.h"

#include "bus/notification-methods.h"

#include "bus/option-table.h"
#include "core/limits.h"
#include "notifications/notifier.h"
#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

static gboolean
set_muted (RelayDesktop *desktop, const RelayCall *call, GError **error)
{
  gboolean muted;

  g_variant_get_child (call->parameters, 1, "b", &muted);
  return relay_desktop_set_muted (desktop, call->app, muted, 0, error);
}

static gboolean
mute_for (RelayDesktop *desktop, const RelayCall *call, GError **error)
{
  guint32 seconds;

  g_variant_get_child (call->parameters, 1, "u", &seconds);
  return relay_desktop_set_muted (desktop, call->app, seconds > 0, seconds, error);
}

static gboolean
set_badge (RelayDesktop *desktop, const RelayCall *call, GError **error)
{
  guint32 count;

  g_variant_get_child (call->parameters, 1, "u", &count);
  return relay_desktop_set_badge (desktop, call->app, count, error);
}

static gboolean
set_focused (RelayDesktop *desktop, const RelayCall *call, GError **error)
{
  gboolean focused;

  g_variant_get_child (call->parameters, 1, "b", &focused);
  relay_desktop_set_focused (desktop, call->app, call->sender, focused);
  return TRUE;
}

static gboolean
withdraw (RelayDesktop *desktop, const RelayCall *call, GError **error)
{
  g_autoptr (RelayMatch) match = relay_match_new ();
  const char *tag;

  g_variant_get_child (call->parameters, 1, "&s", &tag);
  relay_match_add (match, RELAY_MATCH_TAG, tag);
  relay_desktop_withdraw (desktop, call->app, *tag != '\0' ? match : NULL);
  return TRUE;
}

static RelayMatch *
parse_match (const RelayCall *call, GError **error)
{
  static const RelayOption table[] = {
      [RELAY_MATCH_TOPIC] = {"topics", RELAY_OPTION_STRINGS},
      [RELAY_MATCH_TAG] = {"tags", RELAY_OPTION_STRINGS},
      [RELAY_MATCH_MESSAGE_ID] = {"message-ids", RELAY_OPTION_STRINGS},
      {NULL},
  };
  g_autoptr (GVariant) dictionary = g_variant_get_child_value (call->parameters, 1);
  g_autoptr (RelayMatch) match = relay_match_new ();

  if (!relay_option_table_parse (table, dictionary, NULL, error))
    return NULL;

  for (RelayMatchField field = 0; field < RELAY_MATCH_N_FIELDS; field++) {
    g_autoptr (GVariant) list = g_variant_lookup_value (dictionary, table[field].key, NULL);
    gsize length = list != NULL ? g_variant_n_children (list) : 0;
    const char *text;

    if (length > RELAY_MAX_MATCH_ITEMS) {
      g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_LIMIT_EXCEEDED,
                   _ ("“%s” can list at most %d items."), table[field].key, RELAY_MAX_MATCH_ITEMS);
      return NULL;
    }
    for (gsize i = 0; i < length; i++) {
      g_variant_get_child (list, i, "&s", &text);
      relay_match_add (match, field, text);
    }
  }
  return g_steal_pointer (&match);
}

static gboolean
set_visible (RelayDesktop *desktop, const RelayCall *call, GError **error)
{
  RelayMatch *match = parse_match (call, error);

  if (match == NULL)
    return FALSE;
  relay_desktop_set_visible (desktop, call->app, call->sender, match);
  return TRUE;
}

static gboolean
withdraw_matching (RelayDesktop *desktop, const RelayCall *call, GError **error)
{
  g_autoptr (RelayMatch) match = parse_match (call, error);

  if (match != NULL)
    relay_desktop_withdraw (desktop, call->app, match);
  return match != NULL;
}

static gboolean
check_button_text (const char *key, const char *text, gboolean required, GError **error)
{
  if (required && *text == '\0') {
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
                 _ ("A button needs “%s”, and it must not be empty."), key);
    return FALSE;
  }
  if (g_utf8_strlen (text, -1) > RELAY_MAX_BUTTON_TEXT_LENGTH) {
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_LIMIT_EXCEEDED,
                 _ ("A button’s “%s” can have at most %d characters."), key,
                 RELAY_MAX_BUTTON_TEXT_LENGTH);
    return FALSE;
  }
  return TRUE;
}

static gboolean
parse_button (GVariant *dictionary, RelayButton *button, GError **error)
{
  static const RelayOption table[] = {
      {"id", RELAY_OPTION_STRING, offsetof (RelayButton, id)},
      {"label", RELAY_OPTION_STRING, offsetof (RelayButton, label)},
      {"present", RELAY_OPTION_BOOLEAN, offsetof (RelayButton, present)},
      {"reply", RELAY_OPTION_BOOLEAN, offsetof (RelayButton, reply)},
      {"placeholder", RELAY_OPTION_STRING, offsetof (RelayButton, placeholder)},
      {NULL},
  };

  *button = (RelayButton){.id = "", .label = "", .placeholder = ""};
  return relay_option_table_parse (table, dictionary, button, error) &&
         check_button_text ("id", button->id, TRUE, error) &&
         check_button_text ("label", button->label, TRUE, error) &&
         check_button_text ("placeholder", button->placeholder, FALSE, error);
}

static gboolean
check_against_earlier (const RelayButton *buttons, const RelayButton *button, GError **error)
{
  for (const RelayButton *earlier = buttons; earlier < button; earlier++) {
    if (g_str_equal (earlier->id, button->id)) {
      g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
                   _ ("Two buttons have the id “%s”."), button->id);
      return FALSE;
    }
    if (earlier->reply && button->reply) {
      g_set_error_literal (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
                           _ ("Only one button of a category can ask for a reply."));
      return FALSE;
    }
  }
  return TRUE;
}

static gboolean
set_actions (RelayDesktop *desktop, const RelayCall *call, GError **error)
{
  g_autoptr (GVariant) list = g_variant_get_child_value (call->parameters, 2);
  g_autoptr (GPtrArray) dictionaries =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_variant_unref);
  gsize count = g_variant_n_children (list);
  RelayButton buttons[RELAY_MAX_BUTTONS];
  const char *category;

  g_variant_get_child (call->parameters, 1, "&s", &category);
  if (strlen (category) > RELAY_MAX_TEXT_LENGTH) {
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_LIMIT_EXCEEDED,
                 _ ("A category can have at most %d bytes."), RELAY_MAX_TEXT_LENGTH);
    return FALSE;
  }
  if (count > RELAY_MAX_BUTTONS) {
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_LIMIT_EXCEEDED,
                 _ ("A notification can have at most %d buttons."), RELAY_MAX_BUTTONS);
    return FALSE;
  }

  for (gsize i = 0; i < count; i++) {
    g_ptr_array_add (dictionaries, g_variant_get_child_value (list, i));
    if (!parse_button (dictionaries->pdata[i], &buttons[i], error) ||
        !check_against_earlier (buttons, &buttons[i], error))
      return FALSE;
  }
  return relay_desktop_set_buttons (desktop, call->app, category, buttons, count, error);
}

RelayNotificationMethod
relay_find_notification_method (const char *name)
{
  static const struct {
    const char *name;
    RelayNotificationMethod method;
  } methods[] = {
      {"MuteFor", mute_for},   {"SetActions", set_actions},
      {"SetBadge", set_badge}, {"SetFocused", set_focused},
      {"SetMuted", set_muted}, {"SetVisible", set_visible},
      {"Withdraw", withdraw},  {"WithdrawMatching", withdraw_matching},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (methods); i++) {
    if (g_str_equal (methods[i].name, name))
      return methods[i].method;
  }
  return NULL;
}
