/* Reads config.ini, and reports whatever in it would have no effect. */
#include "config.h"

#include "config/config-file.h"

#include <gio/gio.h>
#include <glib/gi18n-lib.h>
#include <string.h>

#define GROUP "daemon"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static gboolean
read_credential_store (RelayConfig *config, const char *value, GError **error)
{
  static const char *const names[] = {
      [RELAY_CREDENTIAL_STORE_AUTO] = "auto",
      [RELAY_CREDENTIAL_STORE_KEYRING] = "keyring",
      [RELAY_CREDENTIAL_STORE_FILE] = "file",
  };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++) {
    if (g_ascii_strcasecmp (value, names[i]) == 0) {
      config->credential_store = i;
      return TRUE;
    }
  }
  config->credential_store = RELAY_CREDENTIAL_STORE_UNKNOWN;
  g_set_error (error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_INVALID_VALUE,
               _ ("credential-store must be auto, keyring or file, not “%s”."), value);
  return FALSE;
}

static gboolean
read_keep_alive (RelayConfig *config, const char *value, GError **error)
{
  guint64 seconds = 0;

  /* MQTT reads 0 as "never ping", with which a dead link would go unnoticed. */
  if (!g_ascii_string_to_unsigned (value, 10, 1, G_MAXUINT16, &seconds, NULL)) {
    g_set_error (error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_INVALID_VALUE,
                 _ ("keep-alive must be a number of seconds from 1 to 65535, not “%s”."), value);
    return FALSE;
  }
  config->keep_alive = seconds;
  return TRUE;
}

char *
relay_config_get_path (void)
{
  return g_build_filename (g_get_user_config_dir (), "push-relay", "config.ini", NULL);
}

/* A TLS database would take a file without certificates in silence. */
gboolean
relay_config_check_ca_file (const char *path, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autolist (GTlsCertificate) certificates = g_tls_certificate_list_new_from_file (path, &cause);
  g_autofree char *name = g_filename_display_name (path);

  if (cause != NULL)
    g_set_error (error, cause->domain, cause->code, _ ("The ca-file “%s” cannot be read: %s"), name,
                 cause->message);
  else if (certificates == NULL)
    g_set_error (error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_INVALID_VALUE,
                 _ ("The ca-file “%s” holds no PEM certificate."), name);
  return certificates != NULL;
}

static gboolean
read_ca_file (RelayConfig *config, const char *value, GError **error)
{
  g_autofree char *path = relay_config_get_path ();
  g_autofree char *folder = g_path_get_dirname (path);

  g_clear_pointer (&config->ca_file, g_free);
  if (*value == '\0')
    return TRUE;

  /* A daemon's working directory means nothing to the person who wrote the path. */
  if (g_str_has_prefix (value, "~/"))
    config->ca_file = g_build_filename (g_get_home_dir (), value + 2, NULL);
  else
    config->ca_file = g_canonicalize_filename (value, folder);
  if (relay_config_check_ca_file (config->ca_file, error))
    return TRUE;
  g_clear_pointer (&config->ca_file, g_free);
  return FALSE;
}

/* Takes `text`. */
static void
warn (GStrvBuilder *warnings, char *text)
{
  g_autofree char *path = relay_config_get_path ();
  g_autofree char *name = g_filename_display_name (path);
  g_autofree char *warning = g_strdup_printf ("%s: %s", name, text);

  g_strv_builder_add (warnings, warning);
  g_free (text);
}

static gboolean
read_key (RelayConfig *config, const char *key, const char *value, GStrvBuilder *warnings,
          GError **error)
{
  static const struct {
    const char *key;
    gboolean (*read) (RelayConfig *config, const char *value, GError **error);
  } readers[] = {
      {"credential-store", read_credential_store},
      {"ca-file", read_ca_file},
      {"keep-alive", read_keep_alive},
  };

  for (guint i = 0; i < G_N_ELEMENTS (readers); i++)
    if (g_ascii_strcasecmp (key, readers[i].key) == 0)
      return readers[i].read (config, value, error);

  warn (warnings,
        g_strdup_printf (
            _ ("The key “%s” is unknown. Use credential-store, ca-file or keep-alive."), key));
  return TRUE;
}

static void
read_groups (RelayConfig *config, GKeyFile *file, GStrvBuilder *warnings, GString *errors)
{
  g_auto (GStrv) groups = g_key_file_get_groups (file, NULL);

  for (char **group = groups; *group != NULL; group++) {
    g_auto (GStrv) keys = g_key_file_get_keys (file, *group, NULL, NULL);

    if (g_ascii_strcasecmp (*group, GROUP) != 0) {
      warn (warnings, g_strdup_printf (_ ("The group [%s] is unknown. Use [daemon]."), *group));
      continue;
    }
    for (char **key = keys; *key != NULL; key++) {
      g_autofree char *value = g_key_file_get_value (file, *group, *key, NULL);
      g_autoptr (GError) error = NULL;

      read_key (config, *key, g_strstrip (value), warnings, &error);
      if (error != NULL)
        g_string_append_printf (errors, " %s", error->message);
    }
  }
}

static gboolean
parse_file (GKeyFile *file, const char *path, GError **error)
{
  g_autofree char *contents = NULL;
  gsize length = 0;
  gsize start = 0;

  if (!g_file_get_contents (path, &contents, &length, error))
    return FALSE;
  if (!g_utf8_validate_len (contents, length, NULL)) {
    g_set_error_literal (error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_UNKNOWN_ENCODING,
                         _ ("The file must be saved as UTF-8."));
    return FALSE;
  }
  if (g_str_has_prefix (contents, BYTE_ORDER_MARK))
    start = strlen (BYTE_ORDER_MARK);
  /* With bare CRs, a comment at the top would swallow the whole file. */
  g_strdelimit (contents, "\r", '\n');

  /* Without this flag, GKeyFile would drop "key[xx]" lines in silence. */
  return g_key_file_load_from_data (file, contents + start, length - start,
                                    G_KEY_FILE_KEEP_TRANSLATIONS, error);
}

gboolean
relay_config_load (RelayConfig *config, GError **error)
{
  g_autofree char *path = relay_config_get_path ();
  g_autofree char *name = g_filename_display_name (path);
  g_autoptr (GStrvBuilder) warnings = g_strv_builder_new ();
  g_autoptr (GString) errors = g_string_new (NULL);
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autoptr (GError) cause = NULL;

  *config = (RelayConfig){
      .credential_store = RELAY_CREDENTIAL_STORE_AUTO,
      .keep_alive = RELAY_DEFAULT_KEEP_ALIVE,
  };
  /* A dangling link is a file that the person meant to be read. */
  if (!g_file_test (path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK) ||
      parse_file (file, path, &cause)) {
    read_groups (config, file, warnings, errors);
  } else {
    config->credential_store = RELAY_CREDENTIAL_STORE_UNKNOWN;
    g_string_printf (errors, " %s %s",
                     _ ("credential-store, ca-file and keep-alive cannot be read."),
                     cause->message);
  }
  config->warnings = g_strv_builder_end (warnings);
  if (errors->len > 0)
    g_set_error (error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_INVALID_VALUE, "%s:%s", name,
                 errors->str);
  return errors->len == 0;
}

void
relay_config_clear (RelayConfig *config)
{
  g_clear_pointer (&config->ca_file, g_free);
  g_clear_pointer (&config->warnings, g_strfreev);
}
