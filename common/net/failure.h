/* Puts a failure of the network in words: its cause, and the cure for that cause. */
#pragma once

#include <gio/gio.h>

/* The faults that another trust anchor may cure. One of the same name but with another key, as a
 * self-signed certificate that was made anew has, gives the generic one. */
#define RELAY_UNTRUSTED_ISSUER (G_TLS_CERTIFICATE_UNKNOWN_CA | G_TLS_CERTIFICATE_GENERIC_ERROR)

/* `proxy` (nullable) is the one that the attempt went through. */
char *relay_reason_for_connecting (const GError *error, const char *proxy);

/* `ca_file` and `config_problem` may be NULL. */
char *relay_reason_for_certificate (GTlsCertificate *certificate, const char *host,
                                    GTlsCertificateFlags faults, const char *ca_file,
                                    const char *config_problem);

/* `error` is NULL when the peer just hung up. */
char *relay_reason_for_loss (const GError *error);

/* The answer to a WebSocket handshake was this status, and not 101. */
char *relay_reason_for_http_status (guint status);

/* Whether such an answer tells of the server's state, and not of the request. */
gboolean relay_http_status_is_outage (guint status);
