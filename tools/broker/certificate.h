/* The self-signed certificate with which the broker serves TLS. */
#pragma once

#include "folder.h"

#include <gio/gio.h>

#define BROKER_CERTIFICATE_FILE "certificate.pem"

/* The folder's certificate, made anew unless it is still good for this address. */
GTlsCertificate *broker_certificate_load (const BrokerFolder *folder, const char *address,
                                          GError **error);
