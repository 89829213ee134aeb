/* Self-signed certificates for test servers. */
#pragma once

#include <gio/gio.h>

typedef struct {
  GTlsCertificate *tls; /* with its key */
  char *file;           /* for ca-file */
} Certificate;

/* `name` is a subjectAltName such as "IP:127.0.0.1". It expires `days` from now. */
Certificate *certificate_new (const char *name, int days);
void certificate_free (Certificate *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Certificate, certificate_free)
