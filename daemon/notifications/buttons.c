/* Packs buttons into the variant that is stored, and reads them from it. */
#include "notifications/buttons.h"

#include "core/ports/notification-store.h"

#define KEY_PREFIX "button-"

GVariant *
relay_buttons_new (const RelayButton *buttons, gsize count)
{
  GVariantBuilder builder;

  if (count == 0)
    return NULL;
  g_variant_builder_init (&builder, G_VARIANT_TYPE (RELAY_BUTTONS_TYPE));
  for (const RelayButton *button = buttons; button < buttons + count; button++)
    g_variant_builder_add (&builder, "(ssbbs)", button->id, button->label, button->present,
                           button->reply, button->placeholder);
  return g_variant_ref_sink (g_variant_builder_end (&builder));
}

gboolean
relay_buttons_get (GVariant *buttons, gsize index, RelayButton *button)
{
  if (buttons == NULL || index >= MIN (g_variant_n_children (buttons), RELAY_MAX_BUTTONS))
    return FALSE;
  g_variant_get_child (buttons, index, "(&s&sbb&s)", &button->id, &button->label, &button->present,
                       &button->reply, &button->placeholder);
  /* A damaged variant reads as empty strings, which libnotify refuses. */
  return *button->label != '\0';
}

gboolean
relay_buttons_find (GVariant *buttons, const char *key, RelayButton *button)
{
  for (gsize i = 0; relay_buttons_get (buttons, i, button); i++) {
    g_autofree char *own_key = relay_button_dup_key (button);

    if (g_str_equal (key, own_key) || (button->reply && g_str_equal (key, RELAY_REPLY_KEY)))
      return TRUE;
  }
  return FALSE;
}

gboolean
relay_buttons_have_reply (GVariant *buttons)
{
  RelayButton button;

  return relay_buttons_find (buttons, RELAY_REPLY_KEY, &button);
}

char *
relay_button_dup_key (const RelayButton *button)
{
  return g_strconcat (KEY_PREFIX, button->id, NULL);
}
