/* Reads config.ini again at each use. A file monitor would wake an idle daemon: GLib polls for a
 * folder that does not exist yet. */
#include "config/live-config.h"

#include "util/log.h"

struct RelayLiveConfig {
  RelayConfig config;
  char *error; /* (owned) (nullable): of the last read */
  RelayConfigErrorFunc report;
  gpointer user_data;
  guint idle;
};

static void
report_error (gpointer data)
{
  RelayLiveConfig *self = data;
  g_autofree char *error = g_strdup (self->error);

  self->idle = 0;
  if (error != NULL && self->report != NULL)
    self->report (error, self->user_data);
}

const RelayConfig *
relay_live_config_read (RelayLiveConfig *self)
{
  g_auto (RelayConfig) former = self->config;
  g_autofree char *former_error = g_steal_pointer (&self->error);
  g_autoptr (GError) error = NULL;

  if (!relay_config_load (&self->config, &error))
    self->error = g_strdup (error->message);
  if (self->error != NULL && g_strcmp0 (self->error, former_error) != 0) {
    relay_warning ("config-error", NULL, "Ignoring a setting: %s", self->error);
    g_clear_handle_id (&self->idle, g_source_remove);
    self->idle = g_idle_add_once (report_error, self);
  }
  for (char **warning = self->config.warnings; *warning != NULL; warning++) {
    if (former.warnings == NULL ||
        !g_strv_contains ((const char *const *) former.warnings, *warning))
      relay_warning ("config-warning", NULL, "%s", *warning);
  }
  return &self->config;
}

const char *
relay_live_config_get_problem (RelayLiveConfig *self)
{
  return self->error != NULL ? self->error : self->config.warnings[0];
}

RelayLiveConfig *
relay_live_config_open (RelayConfigErrorFunc report, gpointer user_data)
{
  RelayLiveConfig *self = g_new0 (RelayLiveConfig, 1);

  self->report = report;
  self->user_data = user_data;
  relay_live_config_read (self);
  return self;
}

void
relay_live_config_free (RelayLiveConfig *self)
{
  g_clear_handle_id (&self->idle, g_source_remove);
  relay_config_clear (&self->config);
  g_free (self->error);
  g_free (self);
}
