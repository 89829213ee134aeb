/* Reads config.ini again at each use. A file monitor would wake an idle daemon: GLib polls for a
 * folder that does not exist yet. */
#include "config/live-config.h"

struct RelayLiveConfig {
  RelayConfig config;
  char *error; /* (owned) (nullable): why `config` is not what the file says now */
};

/* Takes what `config` owns. */
static void
adopt (RelayLiveConfig *self, const RelayConfig *config)
{
  for (char **warning = config->warnings; *warning != NULL; warning++) {
    if (self->config.warnings == NULL ||
        !g_strv_contains ((const char *const *) self->config.warnings, *warning))
      g_warning ("%s", *warning);
  }
  relay_config_clear (&self->config);
  g_clear_pointer (&self->error, g_free);
  self->config = *config;
}

const RelayConfig *
relay_live_config_read (RelayLiveConfig *self)
{
  g_autoptr (GError) error = NULL;
  RelayConfig config;

  if (relay_config_load (&config, &error)) {
    adopt (self, &config);
  } else if (g_strcmp0 (self->error, error->message) != 0) {
    g_warning ("Keeping the earlier settings: %s", error->message);
    g_free (self->error);
    self->error = g_strdup (error->message);
  }
  return &self->config;
}

const char *
relay_live_config_get_problem (RelayLiveConfig *self)
{
  return self->error != NULL ? self->error : self->config.warnings[0];
}

RelayLiveConfig *
relay_live_config_new (GError **error)
{
  RelayLiveConfig *self = NULL;
  RelayConfig config;

  if (!relay_config_load (&config, error))
    return NULL;
  self = g_new0 (RelayLiveConfig, 1);
  adopt (self, &config);
  return self;
}

void
relay_live_config_free (RelayLiveConfig *self)
{
  relay_config_clear (&self->config);
  g_free (self->error);
  g_free (self);
}
