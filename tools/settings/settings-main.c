/* push-relay-settings: the application and its menu's actions. */
#include "config.h"

#include "tools/settings/settings-window.h"

#include <glib/gi18n.h>
#include <locale.h>

static void
show_about (GSimpleAction *action, GVariant *parameter, gpointer application)
{
  adw_show_about_window (gtk_application_get_active_window (application), "application-name",
                         _ ("Push Relay"), "application-icon", SETTINGS_APP_ID, "version",
                         PACKAGE_VERSION, NULL);
}

static void
quit (GSimpleAction *action, GVariant *parameter, gpointer application)
{
  g_application_quit (application);
}

static void
on_startup (GtkApplication *application)
{
  static const GActionEntry actions[] = {{"about", show_about}, {"quit", quit}};

  g_set_application_name (_ ("Push Relay"));
  gtk_window_set_default_icon_name (SETTINGS_APP_ID);
  g_action_map_add_action_entries (G_ACTION_MAP (application), actions, G_N_ELEMENTS (actions),
                                   application);
  gtk_application_set_accels_for_action (application, "app.quit",
                                         (const char *[]){"<Control>q", NULL});
  gtk_application_set_accels_for_action (application, "window.close",
                                         (const char *[]){"<Control>w", NULL});
}

static void
on_activate (GtkApplication *application)
{
  GtkWindow *window = gtk_application_get_active_window (application);

  gtk_window_present (window != NULL ? window : settings_window_new (application));
}

static int
on_local_options (GApplication *application, GVariantDict *options)
{
  if (!g_variant_dict_contains (options, "version"))
    return -1;
  g_print ("push-relay-settings %s\n", PACKAGE_VERSION);
  return EXIT_SUCCESS;
}

int
main (int argc, char **argv)
{
  g_autoptr (GApplication) application = NULL;

  setlocale (LC_ALL, "");
  bindtextdomain (GETTEXT_PACKAGE, LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);

  application = G_APPLICATION (adw_application_new (SETTINGS_APP_ID, G_APPLICATION_DEFAULT_FLAGS));
  g_application_set_option_context_summary (application,
                                            _ ("See and mute the apps that get push messages"));
  g_application_add_main_option (application, "version", 0, G_OPTION_FLAG_NONE, G_OPTION_ARG_NONE,
                                 _ ("Print the version and exit"), NULL);
  g_signal_connect (application, "handle-local-options", G_CALLBACK (on_local_options), NULL);
  g_signal_connect (application, "startup", G_CALLBACK (on_startup), NULL);
  g_signal_connect (application, "activate", G_CALLBACK (on_activate), NULL);
  return g_application_run (application, argc, argv);
}
