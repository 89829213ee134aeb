/* The addresses at which an Appwrite server usually has its broker. */
#pragma once

#include <glib.h>

/* The normalised push URLs for an http or https API endpoint, most likely first: the one that the
 * SDKs derive (not for an IP address), then those of a self-hosted server, which all use TLS.
 * Appwrite Cloud has only the first. Empty if `endpoint` is no such URL. */
GStrv doctor_list_broker_urls (const char *endpoint);

/* If `url` was derived from the endpoint of a self-hosted server: where its broker likely is. */
char *doctor_guess_self_hosted_url (const char *url);
