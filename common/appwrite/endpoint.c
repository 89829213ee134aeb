/* Gives each broker one spelling, since its URL is part of what identifies an account. */
#include "config.h"

#include "appwrite/endpoint.h"

#include "push-relay-error.h"

#include <gio/gio.h>
#include <glib/gi18n-lib.h>
#include <string.h>

#define MAX_URL_LENGTH 2048

typedef struct {
  const char *name;
  const char *api_name; /* (nullable): the scheme of the API endpoints that lead to this one */
  guint16 default_port;
  gboolean secure;
} Scheme;

typedef enum {
  FORM_PUSH_URL,
  FORM_PUSH_URL_WITH_SLASH,
  FORM_PUSH_URL_OF_ENDPOINT,
  FORM_ENDPOINT,
} Form;

static const Scheme schemes[] = {
    {"ws", "http", 80, FALSE},
    {"wss", "https", 443, TRUE},
    {"mqtt", NULL, 1883, FALSE},
    {"mqtts", NULL, 8883, TRUE},
};

static const Scheme *
find_scheme (const char *url, gboolean of_api)
{
  /* Not g_uri_peek_scheme(), which keeps each scheme that it has ever seen. */
  g_autofree char *name = g_uri_parse_scheme (url);

  for (gsize i = 0; name && i < G_N_ELEMENTS (schemes); i++) {
    const char *known = of_api ? schemes[i].api_name : schemes[i].name;

    if (known && g_ascii_strcasecmp (name, known) == 0)
      return &schemes[i];
  }
  return NULL;
}

static char *
refuse (GError **error, const char *message)
{
  g_set_error_literal (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT, message);
  return NULL;
}

static gboolean
has_space_or_control (const char *text)
{
  for (const char *at = text; *at; at++) {
    if (*at == ' ' || g_ascii_iscntrl (*at))
      return TRUE;
  }
  return FALSE;
}

/* NULL for what is neither a name nor an address. GUri has turned an international name to ASCII.
 */
static char *
normalize_host (const char *host)
{
  if (!host || *host == '\0' || *host == '.' || strstr (host, ".."))
    return NULL;

  if (host[strspn (host, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-._")] == '\0')
    return g_ascii_strdown (host, -1);

  g_autoptr (GInetAddress) address = g_inet_address_new_from_string (host);
  return address ? g_inet_address_to_string (address) : NULL;
}

static char *
join (const Scheme *scheme, const char *host, GUri *uri, Form form)
{
  int port = g_uri_get_port (uri) == scheme->default_port ? -1 : g_uri_get_port (uri);

  /* Without HTTP, nothing after the port reaches the broker. */
  if (!scheme->api_name)
    return g_uri_join (G_URI_FLAGS_ENCODED, scheme->name, NULL, host, port, "", NULL, NULL);

  g_autofree char *path = g_strdup (g_uri_get_path (uri));
  for (gsize end = strlen (path);
       form != FORM_PUSH_URL_WITH_SLASH && end > 0 && path[end - 1] == '/'; end--)
    path[end - 1] = '\0';
  if (form == FORM_ENDPOINT)
    return g_uri_join (G_URI_FLAGS_ENCODED, scheme->api_name, NULL, host, port, path, NULL, NULL);
  return g_uri_join (G_URI_FLAGS_ENCODED, scheme->name, NULL, host, port, path,
                     g_uri_get_query (uri), NULL);
}

/* No message quotes the text: where it does not parse, there is no telling which part is secret. */
static char *
normalize (const char *text, Form form, GError **error)
{
  gboolean of_api = form == FORM_ENDPOINT || form == FORM_PUSH_URL_OF_ENDPOINT;
  g_autofree char *pasted = g_strstrip (g_strdup (text));
  const Scheme *scheme = find_scheme (pasted, of_api);
  g_autoptr (GUri) uri = NULL;

  if (!scheme && of_api)
    return refuse (
        error,
        _ ("The endpoint must start with https:// or http://, as in "
           "https://fra.cloud.appwrite.io/v1. Give a broker's own URL as the push endpoint."));
  if (!scheme)
    return refuse (error, _ ("The push endpoint must start with wss://, ws://, mqtts:// or "
                             "mqtt://, as in wss://example.org:8084."));

  if (strlen (pasted) <= MAX_URL_LENGTH && g_utf8_validate (pasted, -1, NULL) &&
      !has_space_or_control (pasted))
    uri = g_uri_parse (pasted, G_URI_FLAGS_ENCODED, NULL);
  g_autofree char *host = uri ? normalize_host (g_uri_get_host (uri)) : NULL;
  if (!host || g_uri_get_port (uri) == 0)
    return refuse (
        error,
        _ ("The endpoint is not a valid URL. Check its host and port, and that it has no spaces."));
  if (g_uri_get_userinfo (uri))
    return refuse (
        error, _ ("The endpoint must not contain a user name or password. Give them separately."));

  if (form != FORM_PUSH_URL_OF_ENDPOINT)
    return join (scheme, host, uri, form);
  if (g_hostname_is_ip_address (host))
    return refuse (error, _ ("The broker's URL cannot be derived from an IP address. Give the push "
                             "endpoint, which for a self-hosted Appwrite is wss://HOST:8084."));
  g_autofree char *push_host = g_strconcat ("push.", host, NULL);
  return join (scheme, push_host, uri, form);
}

char *
appwrite_push_url_normalize (const char *text, GError **error)
{
  return normalize (text, FORM_PUSH_URL, error);
}

char *
appwrite_push_url_keep_slash (const char *text, GError **error)
{
  return normalize (text, FORM_PUSH_URL_WITH_SLASH, error);
}

char *
appwrite_endpoint_normalize (const char *text, GError **error)
{
  return normalize (text, FORM_ENDPOINT, error);
}

char *
appwrite_push_url_from_endpoint (const char *text, GError **error)
{
  return normalize (text, FORM_PUSH_URL_OF_ENDPOINT, error);
}

gboolean
appwrite_push_url_is_secure (const char *url)
{
  const Scheme *scheme = find_scheme (url, FALSE);

  return scheme && scheme->secure;
}

guint16
appwrite_push_url_get_default_port (const char *url)
{
  const Scheme *scheme = find_scheme (url, FALSE);

  return scheme ? scheme->default_port : 0;
}
